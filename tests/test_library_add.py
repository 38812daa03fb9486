import os
import shutil
import sys

import av
import numpy as np
import pytest

from humdex import Library, Melody, UsageError
from humdex.formats.synthesis import synthesise
from humdex.formats.tables import ListRow
from humdex.library.ingest import analysis
from humdex.pitch import mix


@pytest.fixture
def reads(monkeypatch):
    """The names of the files that were parsed."""
    names, read = [], analysis.formats.read
    monkeypatch.setattr(analysis.formats, "read", lambda p: names.append(p.name) or read(p))
    return names


def add(library, *paths, **options):
    return library.add(*paths, workers=0, **options)


def songs(library):
    return {tune.path.name: tune.song for tune in library.tunes() if tune.path}


def write_flac(path, melody, **tags):
    samples = (synthesise(melody, 8000)[: 6 * 8000] * 32767).astype(np.int16)
    with av.open(str(path), "w") as container:
        container.metadata.update(tags)
        stream = container.add_stream("flac", rate=8000, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None], format="s16", layout="mono")
        frame.rate = 8000
        container.mux([*stream.encode(frame), *stream.encode(None)])


def test_a_second_add_reads_only_what_changed(library, music, reads):
    music.fill(4)
    assert str(add(library, music.folder)) == "4 added, 0 unchanged, 0 skipped"
    reads.clear()
    music.write("tune001.mid", 50)
    music.write("deeper/new.f0", 51)
    assert str(add(library, music.folder)) == "2 added, 3 unchanged, 0 skipped"
    assert sorted(reads) == ["new.f0", "tune001.mid"]
    assert len(library.tunes()) == 5
    assert library.search(music.hum(50))[0].title == "tune001"


def test_a_touched_file_is_not_analysed_again(library, music, reads):
    path = music.write("a.mid", 1)
    add(library, path)
    os.utime(path, (1, 1))
    assert add(library, path).counts == {"unchanged": 1}
    assert reads == ["a.mid"]


def test_a_moved_file_keeps_its_tune_label_and_hums(library, music, reads):
    first, second = music.fill(2)
    add(library, ListRow(first, "one"), second)
    hum = library.confirm(music.hum(1), second)
    ids = {tune.id for tune in library.tunes()}
    moved = music.folder.rename(music.folder.with_name("moved"))
    assert add(library, moved).counts == {"moved": 2}
    assert len(reads) == 2
    assert {tune.id for tune in library.tunes()} == ids
    assert songs(library) == {first.name: "one", second.name: str(moved / second.name)}
    assert library.tune(hum.id).song == str(moved / second.name)


def test_files_that_swap_names_swap_melodies(library, music, reads):
    first, second = music.fill(2)
    add(library, music.folder)
    data = first.read_bytes()
    first.write_bytes(second.read_bytes())
    second.write_bytes(data)
    add(library, music.folder)
    assert len(reads) == 2
    assert library.search(music.hum(0))[0].path == second


def test_copies_are_analysed_once_listed_twice_and_shown_once(library, music, reads):
    first, _ = music.fill(2)
    shutil.copy(first, music.folder / "z copy.mid")
    add(library, music.folder)
    shutil.copy(first, music.folder / "z later copy.mid")
    add(library, music.folder)
    assert len(reads) == 2
    assert len(library.tunes()) == 4
    assert [match.title for match in library.search(music.hum(0))] == ["tune000", "tune001"]
    first.unlink()
    assert library.prune() == 1
    assert library.search(music.hum(0))[0].title == "z copy"
    assert library.remove(str(music.folder / "z copy.mid")) == 1
    assert library.search(music.hum(0))[0].title == "z later copy"


def test_removing_a_song_takes_the_copies_that_it_stood_for(library, music):
    first = music.write("a.mid", 0)
    add(library, ListRow(first, "one"), shutil.copy(first, music.folder / "b.mid"))
    assert library.remove("one") == 2
    assert first.exists()


def test_copies_that_a_list_tells_apart_are_two_songs(library, music):
    add(library, [ListRow(music.write(f"{song}.mid", 0), song) for song in "ab"])
    assert sorted(match.song for match in library.search(music.hum(0))) == ["a", "b"]


def test_a_list_labels_verbatim_and_relabels(library, music, reads):
    music.fill(2)
    listing = music.folder / "songs.csv"
    listing.write_text("path,song,title\ntune000.mid,007,Bond\ntune001.mid,007,\n")
    add(library, song_list=listing)
    assert [(m.song, m.title) for m in library.search(music.hum(0))] == [("007", "Bond")]
    listing.write_text("path,song\ntune000.mid,007\ntune001.mid,008\n")
    assert add(library, song_list=listing).counts == {"unchanged": 1, "relabelled": 1}
    add(library, music.folder)
    assert songs(library) == {"tune000.mid": "007", "tune001.mid": "008"}
    assert reads.count("tune001.mid") == 1


def test_a_file_listed_as_two_songs_is_reported(library, music):
    path = music.write("a.mid", 0)
    report = add(library, ListRow(path, "x"), ListRow(path, "y"))
    assert "two songs" in report.problems[0].reason
    assert songs(library) == {"a.mid": "x"}


def test_only_real_tags_make_recordings_one_song(library, music):
    for name, hop in [("live.flac", 0.011), ("studio.flac", 0.01)]:
        melody = Melody(music.melody(0).pitch, hop)
        write_flac(music.folder / name, melody, title="Air", artist="Band")
    for number, name in enumerate(["x.flac", "y.flac"], start=2):
        tags = {"title": "Track 01", "artist": "Unknown Artist"}
        write_flac(music.folder / name, music.melody(number), **tags)
    add(library, music.folder, extractor="voice")
    assert songs(library) == {
        "live.flac": "Band - Air",
        "studio.flac": "Band - Air",
        "x.flac": str(music.folder / "x.flac"),
        "y.flac": str(music.folder / "y.flac"),
    }


def test_each_tune_of_a_book_is_a_song(library, music):
    book = music.folder / "book.abc"
    tune = "X:{}\nT:{}\nM:4/4\nL:1/4\nK:C\n{}|\n\n"
    bodies = [(1, "Up", "CDEF|GABc"), (2, "Rests", "z4|z4"), (3, "Down", "cBAG|FEDC")]
    book.write_text("".join(tune.format(*body) for body in bodies))
    report = add(library, book)
    assert [(t.song, t.title) for t in library.tunes()] == [
        (f"{book}#1", "Up"),
        (f"{book}#3", "Down"),
    ]
    assert [problem.number for problem in report.problems] == [2]
    assert library.problems() == report.problems
    assert library.remove(f"{book}#3") == 1
    add(library, book)
    assert len(library.tunes()) == 2


@pytest.mark.parametrize("order", [1, -1])
def test_ultrastar_notes_and_their_audio_are_one_song(library, music, order):
    audio = music.write("cafe\u0301.wav", 0)
    notes = music.folder / "song.txt"
    lines = [f": {4 * n} 3 {n % 7} la" for n in range(20)]
    head = ["#TITLE:Air", "#ARTIST:Band", "#MP3:Café.WAV", "#BPM:120,5", "#GAP:0"]
    notes.write_text("\n".join([*head, *lines, "E"]), encoding="utf-8")
    for path in [audio, notes][::order]:
        add(library, path, extractor="voice")
    assert [(t.song, t.recording) for t in library.tunes()] == [("Band - Air", audio)] * 2
    add(library, ListRow(audio, "label"))
    assert set(songs(library).values()) == {"label"}
    library.remove(audio)
    assert [(t.song, t.recording) for t in library.tunes()] == [("Band - Air", None)]


@pytest.mark.skipif(sys.platform != "linux", reason="needs links, pipes and any bytes in names")
def test_a_messy_folder(library, music):
    for number, name in enumerate([b"caf\xe9.mid", b"caf\xe8.mid", "歌/.38.MID".encode()]):
        music.write(os.fsdecode(name), number)
    for name in (".Trash-1000", "$Recycle.Bin", "#snapshot", "System Volume Information"):
        music.write(f"{name}/deleted.mid", 9)
    (music.folder / "歌" / "loop").symlink_to(music.folder)
    (music.folder / "nowhere").symlink_to("missing")
    os.mkfifo(music.folder / "pipe.mp3")
    (music.folder / "cover.jpg").write_bytes(b"\xff\xd8\xff\xe0\0\x10JFIF" + bytes(500))
    (music.folder / "all.m3u").write_text("#EXTM3U\na.mp3\n")
    report = add(library, music.folder, music.folder / "歌")
    assert report.ok
    assert str(report) == "3 added, 0 unchanged, 0 skipped"
    best = library.search(music.hum(0))[0]
    assert (best.title, best.path.exists()) == ("caf\\xe9", True)
    assert len(set(songs(library).values())) == 3
    assert library.remove(str(best.path)) == 1


def test_a_name_may_begin_with_a_tilde(library, music, monkeypatch):
    monkeypatch.chdir(music.write("~intro.mid", 0).parent)
    assert add(library, "~intro.mid").ok
    assert library.search("~intro.mid")[0].title == "~intro"
    assert library.remove("~intro.mid", "x" * 5000) == 1


@pytest.mark.parametrize("name", ["library", ".", "100% #1?"])
def test_a_library_inside_the_music_is_not_walked(music, reads, name):
    music.fill(1)
    with Library(music.folder / name) as library:
        add(library, music.folder)
        add(library, music.folder)
    assert reads == ["tune000.mid"]


def test_a_bad_file_is_named_and_not_retried_until_it_changes(library, music, reads):
    music.fill(1)
    bad = music.folder / "bad.mid"
    bad.write_bytes(b"MThd and no more")
    for _ in range(2):
        report = add(library, music.folder)
        assert [problem.path for problem in report.problems] == [bad]
        assert (report.indexed, report.ok) == (1, False)
    assert reads.count("bad.mid") == 1
    add(library, music.folder, retry=True)
    assert reads.count("bad.mid") == 2
    music.write("bad.mid", 5)
    assert add(library, music.folder).ok
    assert library.problems() == []


def test_a_failure_of_the_system_is_tried_again(library, music, monkeypatch):
    def refuse(path):
        raise PermissionError(13, "Permission denied")

    path = music.write("a.mid", 0)
    with monkeypatch.context() as patch:
        patch.setattr(analysis.formats, "read", refuse)
        assert add(library, path).problems[0].reason == "permission denied"
    assert add(library, path).counts == {"added": 1}


def test_a_file_that_turns_bad_keeps_its_tune(library, music):
    path = music.write("a.mid", 0)
    add(library, music.folder)
    path.write_bytes(bytes(100))
    assert add(library, music.folder).counts == {"skipped": 1}
    assert library.search(music.hum(0))[0].path == path


def test_indexing_nothing_is_no_success(library, music):
    assert not add(library, music.folder).ok
    (music.folder / "notes.txt").write_text("bought in 2004")
    assert not add(library, music.folder).ok
    assert add(library, music.folder / "notes.txt").counts == {"skipped": 1}
    with pytest.raises(UsageError):
        add(library, "")


@pytest.mark.parametrize("mount_point_stays", [True, False])
def test_an_unplugged_drive_loses_nothing(library, music, mount_point_stays):
    music.fill(3)
    add(library, music.folder)
    shutil.rmtree(music.folder)
    if mount_point_stays:
        music.folder.mkdir()
    assert not add(library, music.folder).ok
    assert library.prune() == 0
    assert library.search(music.hum(2))[0].title == "tune002"
    assert library.remove(music.folder) == 3


def test_a_copy_under_another_label_leaves_an_unplugged_song_alone(library, music):
    add(library, ListRow(music.write("drive/a.mid", 0), "first"))
    shutil.rmtree(music.folder / "drive")
    add(library, ListRow(music.write("b.mid", 0), "second"))
    assert songs(library) == {"a.mid": "first", "b.mid": "second"}


def test_remove_takes_whole_names_only(library, music, monkeypatch):
    add(library, [music.write(f"{name}/a.mid", n) for n, name in enumerate(["rock", "rock 2"])])
    monkeypatch.chdir(music.folder)
    assert library.remove("", "roc") == 0
    assert library.remove("rock") == 1
    assert [tune.path.parent.name for tune in library.tunes()] == ["rock 2"]


def test_old_melodies_stay_until_a_refresh(library, music, reads, monkeypatch):
    path = music.folder / "a.flac"
    write_flac(path, music.melody(0))
    add(library, path, shutil.copy(path, music.folder / "copy.flac"))
    ids = [tune.id for tune in library.tunes()]
    monkeypatch.setattr(mix, "VERSION", mix.VERSION + 1)
    monkeypatch.setattr(mix, "extract", lambda audio: [music.hum(7)])
    assert add(library, music.folder).counts == {"unchanged": 2}
    assert library.summary().outdated == 1
    assert add(library, music.folder, refresh=True).counts == {"refreshed": 2}
    assert (library.summary().outdated, len(reads)) == (0, 2)
    assert [tune.id for tune in library.tunes()] == ids
    np.testing.assert_allclose(library.lines(ids[1])[0].pitch, music.hum(7).pitch)


def test_another_extractor_replaces_only_recordings(library, music):
    music.write("a.mid", 0)
    write_flac(music.folder / "b.flac", music.melody(1))
    add(library, music.folder)
    assert add(library, music.folder, extractor="voice").counts == {"unchanged": 1, "refreshed": 1}
    assert add(library, music.folder).counts == {"unchanged": 2}
    assert sorted(name.split()[0] for name in library.summary().lines) == ["parts", "voice"]


def test_a_broken_installation_is_not_held_against_the_files(library, music, monkeypatch):
    music.fill(1)
    with monkeypatch.context() as broken:
        broken.setattr(analysis.formats, "read", None)
        assert add(library, music.folder).counts == {"skipped": 1}
    assert add(library, music.folder).counts == {"added": 1}


def test_a_changed_recording_keeps_its_extractor(library, music):
    for number, extractor in [(1, "voice"), (2, None)]:
        write_flac(music.folder / "a.flac", music.melody(number))
        assert add(library, music.folder, extractor=extractor).counts == {"added": 1}
    assert [name.split()[0] for name in library.summary().lines] == ["voice"]


def test_a_hum_does_not_pass_to_the_next_tune_of_a_book(library, music):
    tunes = [f"X:1\nT:{notes}\nK:C\n{notes * 9}|\n\n" for notes in ("CEG", "DAF", "BAG")]
    (book := music.folder / "book.abc").write_text("".join(tunes))
    add(library, book)
    hum = library.confirm(music.hum(0), "CEG")
    book.write_text("".join(tunes[1:]))
    add(library, book)
    assert [tune.title for tune in library.tunes(library.tune(hum.id).song)] == ["CEG"]
    assert library.search(music.hum(0))[0].title == "CEG"


def test_an_add_counts_deleted_files_and_not_moved_ones(library, music):
    deleted, moved, kept = music.fill(3)
    add(library, music.folder)
    deleted.unlink()
    moved.rename(music.folder / "renamed.mid")
    assert add(library, kept).missing == 0
    assert add(library, music.folder).missing == 1
    assert (library.prune(), add(library, music.folder).missing) == (1, 0)


def test_another_drive_in_the_same_place_loses_nothing(library, music):
    paths = music.fill(3)
    (music.folder / "desktop.ini").write_text("on every drive")
    add(library, music.folder)
    for path in paths:
        path.unlink()
    music.write("holiday.mid", 7)
    assert (library.prune(), library.absent_folders()) == (0, {music.folder: 3})


@pytest.mark.skipif(sys.platform != "linux", reason="needs names that differ only in spelling")
@pytest.mark.parametrize("name", ["Caf\xe9.mid", "cafe\u0301.mid"])
def test_another_spelling_of_a_name_is_the_same_file(library, music, name):
    add(library, path := music.write("caf\xe9.mid", 0))
    (respelled := music.folder / name).hardlink_to(path)  # as macOS shows any file
    assert add(library, respelled).counts == {"moved": 1}
    assert library.files() == [respelled]


def test_relocating_to_the_wrong_folder_changes_nothing(library, music, tmp_path):
    add(library, paths := music.fill(2))
    for old in (music.folder, ""):
        with pytest.raises(UsageError):
            library.relocate(old, tmp_path)
    assert library.files() == paths


def test_tidying_makes_no_library(library, tmp_path):
    assert (library.prune(), library.relocate("old", tmp_path), library.remove("a")) == (0, 0, 0)
    assert not library.folder.exists()


def test_slips_of_a_script_are_refused(library):
    with pytest.raises(UsageError, match="empty"):
        Library("")
    with pytest.raises(UsageError, match="list of queries"):
        library.search_many("hum.wav")
