import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pytest
from test_cli import objects, run
from test_identity import book

from humdex import (
    InputError,
    Melody,
    Method,
    Scores,
    UsageError,
    evaluate,
    get_method,
    methods,
    pitch,
    register_method,
)
from humdex.evaluation import Task, mean_reciprocal_rank, rank_of, top_rate
from humdex.evaluation.metrics import paired_difference
from humdex.formats import write_melody
from humdex.library.ingest import analysis


@dataclass(frozen=True)
class Opening(Method):
    """A researcher's own method: how alike the first notes are."""

    name = "opening"
    frames: int = 300
    weight: float | None = 1.0
    order: Literal["near", "far"] = "near"
    signed: bool = False

    def encode(self, melody):
        return {"opening": np.nan_to_num(melody.pitch[None, : self.frames])}

    def compare(self, query, corpus, *, from_start=False):
        ours = self.encode(query)["opening"]
        return Scores(
            np.array([-self.weight * abs(line - ours).mean() for line in corpus["opening"]])
        )


@pytest.fixture
def registered(monkeypatch):
    monkeypatch.setattr(methods, "_methods", dict(methods._methods))
    register_method(Opening)


def write_task(music, songs, queries):
    """Both are pairs of a tune's number and its song."""
    for name, suffix, pairs in [("songs", "mid", songs), ("queries", "f0", queries)]:
        rows = [f"{music.write(f'{n}.{suffix}', n).name},{song}" for n, song in pairs]
        (music.folder / f"{name}.csv").write_text("\n".join(["path,song", *rows]))
    return music.folder


def test_a_column_is_chosen_in_any_letter_case(music):
    folder = write_task(music, [(0, "a"), (1, "b")], [(0, "a"), (1, "b")])
    assert [row.song for row in Task.read(folder).subset(where={"Song": "b"}).queries] == ["b"]


def test_ties_count_against_us():
    scores = np.array([3.0, 2, 2, 2, -np.inf])
    assert [rank_of(scores, np.arange(5) == i) for i in range(5)] == [1, 4, 4, 4, None]
    assert rank_of(scores, np.array([False, True, True, False, False])) == 3


def test_figures_and_intervals():
    ranks = [1] * 8 + [4, None]
    assert top_rate(ranks, 3) == pytest.approx((0.8, 0.4902, 0.9433), abs=1e-4)
    assert mean_reciprocal_rank(ranks).value == pytest.approx(0.825)
    halves = mean_reciprocal_rank([1, None] * 200)
    assert halves == pytest.approx((0.5, 0.451, 0.549), abs=0.006)


def test_options_given_as_text_take_their_fields_types(registered):
    method = get_method("opening", frames="20", weight="None", order="FAR", signed="yes")
    assert method == Opening(20, None, "far", True)
    assert get_method("opening", weight="0.5", frames=7) == Opening(7, 0.5)
    for options, message in [
        ({"frames": "2.5"}, "whole number"),
        ({"order": "x"}, "near or far"),
        ({"size": "1"}, "it has frames"),
    ]:
        with pytest.raises(UsageError, match=message):
            get_method("opening", **options)
    with pytest.raises(UsageError, match=r"choose from hum, .*opening"):
        get_method("other")


def test_a_registered_method_is_evaluated(registered, music, library):
    task = write_task(music, [(n, f"s{n}") for n in range(5)], [(0, "s0"), (1, "s1"), (2, "s3")])
    evaluation = evaluate(task, method="opening", threads=1)
    assert evaluation.ranks[:2] == [1, 1]
    assert (evaluation.ranks[2] > 1, evaluation.results[2].best) == (True, "s2")
    assert evaluation.top(1).value == pytest.approx(2 / 3)
    assert evaluate(task, method=Opening(weight=0)).ranks == [5, 5, 5]
    assert library.tunes() == []


def test_songs_or_recordings_are_counted(music):
    task = write_task(music, [(0, "a"), (1, "a"), (2, "b"), (3, "b"), (4, "b")], [(0, "a")])
    tied = Opening(weight=0)
    assert evaluate(task, method=tied, threads=1).ranks == [2]
    assert evaluate(task, method=tied, count="recordings").ranks == [4]


def test_failed_queries_are_misses(music):
    task = write_task(music, [(0, "a"), (1, "b")], [(0, "a"), (1, "b"), (2, "absent")])
    hum = music.hum(1)
    write_melody(type(hum)(hum.pitch[:50], hum.hop), task / "1.f0")
    evaluation = evaluate(task, threads=1)
    assert evaluation.ranks == [1, None, None]
    assert evaluation.top(10).value == evaluation.mrr.value == pytest.approx(1 / 3)
    assert len(evaluation.failed) == 2


def test_a_song_may_be_listed_with_a_copy(music):
    task = write_task(music, [(0, "a"), (1, "b")], [(0, "a"), (1, "b")])
    with (task / "songs.csv").open("a") as listing:
        listing.writelines(f"\n{music.write(f'z{n}.mid', n)},{song}" for n, song in enumerate("ab"))
    assert evaluate(task, threads=1).ranks == [1, 1]


def test_the_cached_library_follows_the_list(music):
    for songs in [[(0, "a"), (1, "b")], [(1, "c"), (2, "d")]]:
        with Task.read(write_task(music, songs, songs)).open_library(workers=0) as library:
            assert [tune.song for tune in library.tunes()] == [song for _, song in songs]


def test_rows_may_name_folders_and_tunes_and_are_analysed_once(music, tmp_path):
    def opened(*rows):
        (tmp_path / "songs.csv").write_text("\n".join(["path,song", *rows]))
        events = []
        with Task.read(tmp_path).open_library(workers=0, progress=events.append) as library:
            names = {Path(tune.source).name: tune.song for tune in library.tunes()}
        return names, events

    (tmp_path / "queries.csv").write_text("path,song\nq.f0,a")
    (tmp_path / "book.abc").write_text(book(1, 2, 3))
    gone, _ = music.write("0.mid", 0), music.write("1.mid", 1)
    opened("music,a", "book.abc,b")
    gone.unlink()
    names = {"1.mid": "a", "book.abc#2": "c"}
    assert opened("music,a", "book.abc#2,c")[0] == names
    assert opened("music,a", "book.abc#2,c") == (names, [])


def test_a_song_that_cannot_be_read_is_logged(music, caplog):
    task = write_task(music, [(0, "a"), (1, "b")], [(0, "a")])
    (task / "1.mid").write_text("lost")
    Task.read(task).open_library(workers=0).close()
    assert "1.mid: text, not MIDI" in caplog.text


def test_accents_may_be_written_either_way(music):
    task = Task.read(write_task(music, [(0, "é")], [(0, "e\u0301"), (1, "b")]))
    assert [row.song for row in task.subset(where={"song": "e\u0301"}).queries] == ["é"]


def test_ones_own_extractor_runs_again_whatever_it_depends_on(music, monkeypatch):
    monkeypatch.setattr(pitch, "_registered", {})
    name = pitch.register_extractor(lambda _: Melody(np.full(300, level), 0.01))
    music.write("a.wav", 0)
    for file in ("songs.csv", "queries.csv"):
        (music.folder / file).write_text("path,song\na.wav,a")
    for level in (60.0, 62.0):
        with Task.read(music.folder).open_library(extractor=name, workers=0) as library:
            assert library.lines(library.tunes()[0].id)[0].pitch[0] == level


def test_tasks_share_the_analysis_of_a_recording(music, tmp_path, monkeypatch):
    recording = music.write("a.wav", 0)
    for song in ("first", "second"):
        (tmp_path / song).mkdir()
        for name in ("songs.csv", "queries.csv"):
            (tmp_path / song / name).write_text(f"path,song\n{recording},{song}\n")
        with Task.read(tmp_path / song).open_library(extractor="voice", workers=0) as library:
            assert library.search(music.hum(0))[0].song == song
        monkeypatch.setattr(analysis.formats, "read", None)


def test_a_task_must_label_everything(music):
    with pytest.raises(UsageError, match=r"no songs\.csv"):
        Task.read(music.folder)
    with pytest.raises(InputError, match=r"1\.mid has no song"):
        Task.read(write_task(music, [(0, "a"), (1, "")], [(0, "a")]))


def test_the_paired_test_counts_songs_and_not_queries():
    songs = [song for song in "abcde" for _ in range(40)]
    ahead = paired_difference(np.ones(200), np.zeros(200), songs)
    assert ahead == (1, 1, 1, 2 / 2**5)
    assert paired_difference(np.ones(200), np.zeros(200)).p < 0.001
    assert paired_difference(np.ones(200), np.ones(200), songs) == (0, 0, 0, 1)


def test_equal_methods_differ_significantly_one_time_in_twenty():
    random, songs = np.random.default_rng(0), [str(n // 10) for n in range(120)]
    rates = random.uniform(size=(600, 2, 12)).repeat(10, axis=2)  # a song's hums fail together
    tests = [paired_difference(*(random.uniform(size=(2, 120)) < r), songs) for r in rates]
    assert 0.015 < np.mean([test.p <= 0.05 for test in tests]) < 0.09


MINE = """
from dataclasses import dataclass
import numpy as np
from humdex import Melody, Method, Scores

@dataclass(frozen=True)
class Flat(Method):
    name = "flat"
    level: float = 0
    def encode(self, melody):
        return {"x": np.zeros(1)}
    def compare(self, query, corpus, *, from_start=False):
        return Scores(np.full(len(corpus["x"]), self.level))

class Steady:
    def extract(self, audio):
        return Melody(np.full(300, 60.0), 0.01)
"""


@pytest.fixture
def mine(tmp_path, monkeypatch):
    """A module of the researcher's, in the current folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(pitch, "_registered", {})
    (path := tmp_path / "mine.py").write_text(MINE)
    yield path
    sys.modules.pop("mine", None)


def test_eval_compares_ones_own_method_with_the_first(music, mine):
    pairs = [(n, f"song {n}") for n in range(6)]
    task, both = write_task(music, pairs, pairs), ("--method", "pls", "--method", "mine:Flat")
    ours, theirs = objects(run("eval", task, *both, "--option", "level=2", "--json", "-j", 1))
    assert (ours["method"], ours["top1"], theirs["method"]) == ("pls", 1, "mine:Flat")
    assert theirs["against"]["top1"] == {"value": -1, "low": -1, "high": -1, "p": 2 / 2**6}
    assert "against pls: -1.000" in run("eval", task, *both, "--ranks", "ranks.csv").stdout
    assert Path("ranks.csv").read_text().count(",mine:Flat\n") == 6
    for wrong in (["mine:Lost"], ["mine:Steady"], ["nowhere:Flat"], ["pls", "--option", "level=2"]):
        run("eval", task, "--method", *wrong, code=2)


def test_ones_own_extractor_runs_in_workers_and_again_after_an_edit(library, music, mine):
    def add():
        run("add", music.folder, "--extractor", "mine:Steady", "-j", 1)
        return library.lines(library.tunes()[0].id)[0].pitch[0]

    music.write("a.wav", 1)
    assert add() == 60
    mine.write_text(MINE.replace("60.0", "62.25"))
    del sys.modules["mine"]
    assert add() == 62.25


def lay_out(music, files):
    for name, content in files.items():
        if isinstance(content, int):
            music.write(f"{name}.mid", content).rename(music.folder / name)
        else:
            (music.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (music.folder / name).write_bytes(content.encode("gb18030"))


MTG = "Song ID,Title,Artist,Original Artist,Canonical,Class label\r\n"
CORPORA = {
    "mir-qbsh": {
        **{f"c/MIR-QBSH-corpus/midiFile/0000{n}.mid": n for n in (1, 2)},
        **{f"c/MIR-QBSH-corpus/waveFile/year2003/person00001/0000{n}.wav": n for n in (1, 2, 3)},
    },
    "ioacas": {
        **{f"c/IOACAS_pt1/midfile/0000{n}.mid": n for n in (1, 2)},
        **{f"c/IOACAS_pt1/wavfile/001_00{n}.wav": n for n in (1, 2)},
        "c/IOACAS_pt1/query.list": "".join(
            f"wavfile\\001_00{n}.wav\t0000{n}\t小河\r\n" for n in (1, 2, 3)
        ),
    },
    "mtg-qbh": {
        **{f"c/audio/q{n}.wav": n for n in (1, 2, 3)},
        **{"own/11 cover.mid": 9, "own/12.mid": 1, "own/20.mid": 2, "own/20.jpg": "a cover"},
        "c/metadata/Collection_Full.csv": MTG
        + '11,"A, b",X,Y,,00001\r\n12,A,Y,Y,YES,00001\r\n20,B,Z,Z,YES,00002\r\n30,C,Z,Z,YES,3\r\n',
        "c/metadata/Queries.csv": "Filename,Query ID,Song ID,Original artist,Class label\r\n"
        "q1.wav,q1,12,Y,00001\r\nq2.wav,q2,20,Z,00002\r\nq3.wav,q3,30,Z,3\r\n",
    },
}


@pytest.mark.parametrize("name", CORPORA)
def test_a_published_corpus_becomes_a_task(name, music, monkeypatch):
    lay_out(music, CORPORA[name] | {"more/book.abc": book(7, 8), "more/read me.txt": "no music"})
    monkeypatch.chdir(music.folder)
    made = ("task", name, "c", "--distractors", "more", *["--songs", "own"] * (name == "mtg-qbh"))
    for _ in range(2):
        result = run(*made)
        assert (result.stdout, "song: 1, such as" in result.stderr) == (
            "2 queries, 4 songs\n",
            True,
        )
    evaluation = evaluate("c", method="pls", threads=0)
    assert (evaluation.songs, evaluation.ranks) == (["00001", "00002"], [1, 1])
    assert evaluation.candidates == 4
    assert Task.read("c").songs[0].path.stem in ("00001", "12")
    Path("c/songs.csv").write_text("path,song\nedited.mid,a")
    run(*made, code=2)
    run("task", name, "more", *made[5:], code=1)
