"""Adding, browsing, playing and removing."""

import re
import threading

import numpy as np
from formats.samples import TUNE_ABC
from playwright.sync_api import expect
from server.conftest import add_cover, karaoke
from test_identity import book

from humdex.formats.synthesis import synthesise, wav_bytes

from .conftest import MARKUP, button, cut, file_of, go, press, wait_for_sound


def test_an_empty_library_is_filled_searched_and_emptied(library, page, music):
    library.remove(*library.tunes())
    go(page, "Add some music")
    expect(page.locator("#song-count")).to_have_text("No songs yet")
    library.add(own := music.write("a.mid", 0), song="a", title=MARKUP, artist=MARKUP)
    files = [("four.abc", TUNE_ABC), ("bad.mp3", b"<html>"), ("twin.mid", own.read_bytes())]
    page.set_input_files("#song-files", [file_of(*file) for file in files])
    told = f"2 files added, 1 skipped. twin.mid is a copy of “{MARKUP}”."
    expect(page.locator("#upload-status")).to_have_text(told)
    expect(page.locator("#skipped")).to_contain_text("a web page, not audio")
    names = page.locator("#songs .name")
    for text, found in [("twin", MARKUP), ("ways", "Four Ways")]:
        page.get_by_label("Find by title").fill(text)
        expect(names).to_have_text([found])
    assert page.locator("main img").count() == 0

    before = library.tunes()
    press(page, "Remove Four Ways")
    expect(page.locator("#song-count")).to_have_text("0 songs")
    assert library.songs() == ["a"]
    page.reload()
    page.get_by_text("1 removed in the last hour").click()
    press(page, "Put back")
    expect(names).to_have_count(2)
    assert (library.tunes(), all(tune.path.exists() for tune in before)) == (before, True)


def test_names_are_shown_as_they_are(library, page, music):
    page.set_input_files("#query-file", file_of("empty.wav", b""))
    expect(page.locator("#hum-status")).to_have_text("empty.wav: the file is empty.")
    library.add(music.write("a.mid", 0), song="AC/DC - T.N.T.")
    library.add(own := music.write("b.mid", 1))
    library.trash("AC/DC - T.N.T.")
    library.trash(own)
    go(page, "Library")
    expect(page.locator("#trash .name")).to_have_text(["b.mid", "AC/DC - T.N.T."])


def test_the_list_follows_an_add_and_show_more_repeats_nothing(library, page, music):
    def add(name, numbers):
        (path := music.folder / name).write_text(book(*numbers, titled=True))
        library.add(path)

    add("one.abc", range(100, 160))
    go(page, "Library")
    names = page.locator("#songs .name")
    expect(names).to_have_count(50)
    add("two.abc", range(10, 14))
    expect(page.locator("#song-count")).to_have_text("76 songs")
    press(page, "Show more")
    expect(names).to_have_text([versions[0].title for versions in library.page().songs])


def test_an_upload_outlasts_typing_and_a_cut_network(library, page, monkeypatch):
    add, halfway, go_on = library.add, threading.Event(), threading.Event()

    def pausing(*music, progress=None, **options):
        def report(event):
            progress(event)
            if event.done > event.total / 3 and not halfway.is_set():
                halfway.set()
                assert go_on.wait(60)

        return add(*music, progress=progress and report, **options)

    monkeypatch.setattr(library, "add", pausing)
    go(page, "Library")
    status = page.locator("#upload-status")
    files = [file_of(f"{n}.abc", book(n, titled=True)) for n in range(1000, 1210)]
    page.set_input_files("#song-files", files)
    expect(status).to_contain_text(re.compile(r"Adding: [1-9]\d+ of 210"))  # within a batch
    page.get_by_label("Find by title").press_sequentially("No. 12")
    assert not page.evaluate("dispatchEvent(new Event('beforeunload', { cancelable: true }))")
    mend = cut(page, "**/api/songs?upload=*")
    go_on.set()
    expect(status).to_contain_text("stopped with 10 files to go")
    mend()
    press(page, "Try again")
    expect(status).to_have_text("210 files added.")
    assert len({tune.path.parent for tune in library.tunes_in(library.folder)}) == 1

    cut(page, "**/api/songs?progress=*")
    page.set_input_files("#song-files", files[:3])
    expect(status).to_contain_text("stopped")
    press(page, "Leave out the rest")
    expect(status).to_have_text("0 files added, 3 left out.")
    page.set_input_files("#song-files", files[:3])
    expect(status).to_contain_text("stopped")
    page.on("dialog", lambda question: question.accept())
    page.reload()
    expect(status).to_contain_text("cut off with up to 3 files")


def test_each_song_of_a_dropped_folder_keeps_its_own_audio(library, page, music):
    for number in range(2):
        (folder := music.folder / f"song {number}").mkdir()
        for name, data in [*karaoke(number), ("cover.jpg", b"\xff\xd8\xff")]:
            (folder / name).write_bytes(data)
    go(page, "Library")
    data = {"items": [], "files": [str(music.folder)], "dragOperationsMask": 1}
    session = page.context.new_cdp_session(page)
    for kind in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": kind, "x": 600, "y": 200, "data": data})
    expect(page.locator("#upload-status")).to_have_text("4 files added, 2 passed over as no music.")
    scores = [tune for tune in library.tunes_in(library.folder) if tune.kind == "score"]
    sounds = [tune.recording.read_bytes() for tune in scores]
    assert sounds == [karaoke(number)[1][1] for number in range(2)]

    page.get_by_label("Find by words").fill("word1")
    go(page, "Karaoke 1")
    expect(page.locator("#words pre")).to_contain_text("word1")


def test_the_player_has_the_whole_song_and_says_what_it_plays(library, page, music):
    melody = music.melody(1)
    (path := music.folder / "Take.wav").write_bytes(wav_bytes(synthesise(melody, 8000), 8000))
    library.add(path, extractor="voice")
    go(page, "Library")
    status = page.locator("#player-status")
    press(page, "Play Greensleeves")
    wait_for_sound(page)
    expect(status).to_have_text("Only the melody, synthesised")
    press(page, "Play Take")
    wait_for_sound(page)
    expect(status).to_be_empty()
    assert np.isclose(page.evaluate("player.duration"), melody.duration, atol=0.1)
    page.evaluate("player.currentTime = 14.5")
    assert wait_for_sound(page) >= 14.5
    press(page, "Close the player")
    path.unlink()
    press(page, "Play Take")
    expect(status).to_contain_text("the recording is out of reach")


def test_a_songs_own_view_and_the_sets(library, page, music):
    (path := music.folder / "book.abc").write_text("L:1/4\n\n" + book(1, 2, titled=True))
    library.add(path, metadata={"shelf": MARKUP})
    add_cover(library)
    go(page, "Library")
    go(page, "No. 2")
    expect(page.locator("#tags")).to_contain_text(MARKUP)
    expect(page.locator("#versions .name")).to_have_text("book.abc#2")
    expect(page.get_by_role("img", name="The melody from 0:00")).to_be_visible()
    press(page, "Copy")
    expect(page.locator("#toast")).to_contain_text("Copied")
    copied = page.evaluate("navigator.clipboard.readText()")
    assert library.search(copied.encode())[0].title == "No. 2"
    assert "No. 1" not in copied

    go(page, "Library")
    go(page, "Songs that share a tune")
    expect(page.locator("#sets ul").first.locator(".name")).to_contain_text(["Cover", "Original"])
    go(page, "Cover")
    expect(page.locator("#similar h3").first).to_have_text("Original")
    button(page, "Remove Cover").click()
    expect(page.locator("#song-status")).to_contain_text("no longer in the library")
    press(page.locator("#toast"), "Undo")
    expect(page.locator("#song")).to_be_visible()
