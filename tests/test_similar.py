"""Whole pieces as queries: `similar`, its sets, and `timeline`."""

import json
from pathlib import Path

import numpy as np
import pytest
from test_cli import run

from humdex import Library, Melody, Notes
from humdex.errors import InputError
from humdex.formats import write_melody
from humdex.formats.audio.cue_sheets import read_cue_sheet
from humdex.formats.synthesis import synthesise
from humdex.formats.tables import ListRow
from humdex.library.search.several import holds_several_songs
from humdex.library.similar import (
    find_sets,
    find_similar,
    find_timeline,
    write_song_list,
)
from humdex.library.similar import timeline as sections
from humdex.methods.hum import versions


def medley(music, *parts, key=0, tempo=1.0):
    """Of tunes by their numbers, and pauses in seconds. Also gives each tune's start and end."""
    rows, spans, now = [], [], 0.0
    for part in parts:
        if isinstance(part, float):
            now += part
            continue
        notes = music.melody(part).notes.stretched(1 / tempo)
        rows.append([notes.start + now, notes.end + now, notes.pitch + key])
        spans.append((now, now := now + notes.duration))
    return Melody.from_notes(Notes(*np.hstack(rows))), spans


@pytest.fixture
def covers(library, music):
    """Eight tunes, two covers of the third, and one of the fifth."""
    for name, parts, key, tempo in [("a", [2], 3, 1.1), ("b", [50, 2], -2, 0.9), ("c", [4], 1, 1)]:
        write_melody(medley(music, *parts, key=key, tempo=tempo)[0], music.folder / f"{name}.mid")
    music.fill(8)
    library.add(music.folder, workers=0)
    return library


def titles(sets):
    return [sorted(tune.title for tune in found.tunes) for found in sets]


def test_covers_do_not_compete_and_the_song_is_left_out(covers, music):
    for piece in ("tune002", music.folder / "tune002.mid"):
        found = find_similar(covers, piece)
        assert {match.title for match in found[:2]} == {"a", "b"}
        assert "tune002" not in [match.title for match in found]
        assert found[1].confidence > 0.9 > 0.1 > found[2].confidence
        assert (found.verdict, found.tune.title) == ("sure", "tune002")
    late = next(match for match in found if match.title == "b")
    offset = music.melody(50).duration
    assert (late.transposition, late.tempo) == pytest.approx((2, 1 / 0.9), abs=0.1)
    expected = [(offset + time) / 0.9 for time in (late.query_start, late.query_end)]
    assert [late.start, late.end] == pytest.approx(expected, abs=1)
    assert found.passage(late).duration > 12


def test_a_tune_without_versions_resembles_nothing(covers, music):
    assert find_similar(covers, "tune005").verdict == "not in this library"
    assert find_similar(covers, music.hum(5))[0].title == "tune005"


def test_a_library_of_one_song(library, music):
    library.add(music.fill(1), workers=0)
    assert find_similar(library, "tune000") == find_sets(library) == []


@pytest.mark.parametrize(
    ("piece", "cause"),
    [
        ("tune", "name one, such as"),
        ("", "no such file"),
        ("x" * 500, "no such file"),
        (Melody(np.full(500, np.nan), 0.01), "no melody"),
        (Melody(np.full(900, 60), 0.01), "too few notes"),
    ],
    ids=range(5),
)
def test_what_cannot_be_compared_is_refused(covers, piece, cause):
    with pytest.raises(InputError, match=cause):
        find_similar(covers, piece)


def test_similar_as_a_command(covers, tmp_path):
    picture = tmp_path / "shared.png"
    answer = json.loads(run("similar", "tune004", "--json", "--top", 2, "--plot", picture).stdout)
    assert [answer["query"], answer["verdict"], len(answer["matches"])] == ["tune004", "sure", 2]
    assert picture.read_bytes().startswith(b"\x89PNG")
    both = tmp_path / "both.m3u"
    assert run("similar", "tune004", "--m3u", both).stdout.split()[:3] == ["1.", "c", "99%"]
    files = [line for line in both.read_text().splitlines() if not line.startswith("#")]
    assert [Path(file).name for file in files[:2]] == ["tune004.mid", "c.mid"]
    assert json.loads(run("similar", "nothing", "--json", code=1).stdout)["matches"] == []


def test_sets_change_nothing_until_their_list_is_added(covers, tmp_path):
    listed = tmp_path / "sets.csv"
    rows = map(json.loads, run("similar", "--json", "--song-list", listed).stdout.splitlines())
    assert [len(row["songs"]) for row in rows] == [3, 2]
    assert titles(find_sets(covers)) == [["a", "b", "tune002"], ["c", "tune004"]]
    assert covers.count_songs() == 11
    run("similar", "--song-list", listed, code=2)
    covers.add(song_list=listed, workers=0)
    assert (covers.count_songs(), find_sets(covers)) == (8, [])


def test_a_song_list_names_the_tunes_of_a_book_and_keeps_labels(library, music, tmp_path):
    tunes = ["D2FA d2fd|cAGF GECE|DFAd BGEG|FDEC D4|" * 2, "G3B dBgd|e2ce dBAF|GABd egfa|gdBA G4|"]
    book = "".join(f"X:{n}\nT:Reel {n}\nK:D\n{tunes[n == 2]}\n\n" for n in (1, 2))
    (music.folder / "book.abc").write_text(book)
    (other := music.folder / "other.abc").write_text(f"X:1\nT:Other\nQ:110\nK:D\n{tunes[0]}\n")
    library.add(music.folder / "book.abc", ListRow(other, "mine", "Mine", extra={"by": "ear"}))
    assert find_similar(library, f"{music.folder}/book.abc#1")[0].title == "Mine"
    with pytest.raises(InputError, match="holds 2 songs"):
        find_similar(library, music.folder / "book.abc")
    write_song_list(library, find_sets(library), tmp_path / "sets.csv")
    library.add(song_list=tmp_path / "sets.csv", workers=0)
    kept = [(tune.title, tune.metadata) for tune in library.tunes("mine")]
    assert (kept, library.count_songs()) == ([("Reel 1", {}), ("Mine", {"by": "ear"})], 2)


def test_sets_go_on_where_they_stopped_and_follow_the_library(covers, music, monkeypatch):
    def stop(done, total):
        if done == 6:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        find_sets(covers, progress=stop)
    steps = []
    with Library() as again:
        assert len(find_sets(again, progress=lambda *step: steps.append(step))) == 2
    assert steps == [(done, 11) for done in range(7, 12)]

    write_melody(medley(music, 60, 6, key=2)[0], music.folder / "d.mid")
    covers.add(music.folder, workers=0)
    covers.remove(music.folder / "c.mid")
    expected = [["a", "b", "tune002"], ["d", "tune006"]]
    assert titles(find_sets(covers)) == expected
    with monkeypatch.context() as patch:
        patch.delattr(versions, "spread_excerpts")
        assert titles(find_sets(covers)) == expected
    next(covers.folder.glob("index/*/links.npz")).write_bytes(b"PK")
    assert titles(find_sets(covers)) == expected


@pytest.mark.parametrize("as_audio", [False, True])
def test_a_timeline_names_what_it_knows_and_finds_the_changes(covers, music, monkeypatch, as_audio):
    monkeypatch.setattr(sections, "SECTION", 45)
    melody, spans = medley(music, 1, 3, 70, 5, 12.0, 1, key=1)
    found = find_timeline(covers, (synthesise(melody, 8000), 8000) if as_audio else melody)
    assert [match.title for match in found] == ["tune001", "tune003", "tune005", "tune001"]
    assert [match.group for match in found] == [1, 2, 3, 1]
    heard = np.array([(match.query_start, match.query_end) for match in found])
    assert heard == pytest.approx(np.delete(spans, 2, axis=0), abs=3.5)
    assert found.duration == pytest.approx(melody.duration, abs=0.5)


@pytest.mark.parametrize("samples", [0, 100, 40_000])
def test_silence_has_an_empty_timeline(covers, samples):
    assert find_timeline(covers, (np.zeros(samples), 8000)) == []


def test_timeline_as_a_command(library, music, tmp_path):
    library.add(music.fill(3), workers=0)
    library.add_melody(music.melody(9), "nine", title='Say "when"\nINDEX 01 99:00:00', artist="Ø")
    melody, spans = medley(music, 1, 20.0, 9)
    write_melody(melody, session := tmp_path / "a session.mid")
    cue, picture = tmp_path / "out.cue", tmp_path / "out.png"
    lines = run("timeline", session, "--json", "--cue", cue, "--plot", picture).stdout.splitlines()
    assert [json.loads(line)["query_end"] for line in lines] == pytest.approx(
        [end for _, end in spans], abs=3
    )
    first, gap, last = read_cue_sheet(cue.read_text(encoding="utf-8"))["a session.mid"]
    assert [first.start, gap.start, last.start] == pytest.approx([*spans[0], spans[1][0]], abs=3)
    assert (first.tags["title"], last.tags["artist"]) == (["tune001"], ["Ø"])
    assert "title" not in gap.tags
    assert picture.read_bytes().startswith(b"\x89PNG")
    run("timeline", session, "--cue", session, code=2)
    run("timeline", session, "--cue", cue)
    cue.write_bytes(edited := cue.read_bytes().replace(b"tune001", b"The Butterfly"))
    run("timeline", session, "--cue", cue, code=2)
    assert cue.read_bytes() == edited


def test_a_search_knows_where_in_the_query_and_whether_it_holds_several(covers, music):
    melody, spans = medley(music, 1, 3)
    by_title = {match.title: match for match in covers.search(melody)}
    for title, span in zip(("tune001", "tune003"), spans, strict=True):
        match = by_title[title]
        assert (match.query_start, match.query_end) == pytest.approx(span, abs=1.5)
    assert holds_several_songs(covers.rank(melody))
    for parts in [(2, 2), (50, 2), (70, 1)]:
        assert not holds_several_songs(covers.rank(medley(music, *parts)[0]))
