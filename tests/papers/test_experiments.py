import csv
from dataclasses import dataclass, replace

import numpy as np
import pytest
from click.testing import CliRunner
from test_identity import book

from humdex import Melody, UsageError
from humdex.cli import humdex
from humdex.evaluation import evaluate
from humdex.evaluation.experiments import EXPERIMENTS, run_experiment, valero_mas
from humdex.evaluation.experiments.grid import Grid, Outcome
from humdex.formats import write_melody
from humdex.formats.synthesis import synthesise, wav_bytes
from humdex.methods import Method, Scores, get_method


@pytest.fixture
def task(music):
    """Four songs. The one asked for second is found only through its cover."""
    music.fill(5)
    rows = "".join(f"tune{number:03}.mid,{song}\n" for number, song in enumerate("abcdb"))
    (music.folder / "songs.csv").write_text("path,song\n" + rows)
    (music.folder / "queries.csv").write_text("path,song\nq0.pv,a\nq4.pv,b\n")
    for number in (0, 4):
        hum = music.hum(number)
        np.savetxt(music.folder / f"q{number}.pv", np.nan_to_num(hum.resample(0.032).pitch))
        (music.folder / f"q{number}.wav").write_bytes(wav_bytes(synthesise(hum, 8000), 8000))
    return music.folder


def results(folder):
    with (folder / "results.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_a_tie_counts_as_the_average_over_its_orders():
    outcome = Outcome(None, "", "", "songs", np.array([[1, 2, 1], [0, 0, 0]]))
    assert outcome.mrr == pytest.approx((1 / 2 + 1 / 3 + 1 / 4) / 3 / 2)
    assert [outcome.top(top) for top in (1, 2, 4)] == pytest.approx([0, 1 / 6, 1 / 2])
    assert (outcome.mrr_ties_last, outcome.failed) == (1 / 8, 1)


def test_the_first_grid_is_the_papers():
    names = [method.name for method in valero_mas.methods()]
    counts = [names.count(name) for name in ("sax-sw", "sax-sdtw", "paa-st-sw", "pc-st-sw")]
    assert counts == [5 * 7 * 4, 5 * 7, 5 * 4, (4 * 4 + 1) * 4]


def test_valero_mas_writes_table_3_and_agrees_with_eval(task, tmp_path, monkeypatch):
    monkeypatch.setattr(valero_mas, "SEGMENTS", (0.3,))
    monkeypatch.setattr(valero_mas, "ALPHABETS", (4,))
    monkeypatch.setattr(valero_mas, "FILTERS", (25,))
    report = run_experiment("valero-mas", task, tmp_path / "out", threads=1)
    found = {(o.method, o.collection, o.count): o for o in report.outcomes}
    qmax, random = get_method("qmax"), get_method("random")
    assert found[qmax, "complete", "songs"].mrr == 1 > found[qmax, "canonical", "songs"].mrr
    assert found[random, "canonical", "songs"].mrr == pytest.approx(25 / 48)
    assert found[random, "complete", "recordings"].top(1) == pytest.approx((1 + 2) / 5 / 2)
    weak = get_method("pc-st-sdtw", glitch=25)
    for count in ("songs", "recordings"):
        by_eval = evaluate(task, method=weak, count=count, extractor="melodia", threads=1).mrr
        assert found[weak, "complete", count].mrr_ties_last == pytest.approx(by_eval.value)
    assert len(results(tmp_path / "out")) == len(report.outcomes)
    for words in ("## Table 3", "SW T4", "S-DTW ED", "Do covers help?", "![pc-st](pc-st.png)"):
        assert words in report.text
    assert {path.stem for path in (tmp_path / "out").glob("*.png")} == {"sax", "paa-st", "pc-st"}


@dataclass(frozen=True)
class Longest(Method):
    name = "longest"

    def encode(self, melody):
        return {"pitch": melody.pitch}

    def compare(self, query, corpus, *, from_start=False):
        return Scores(1.0 * (corpus["pitch"].ends - corpus["pitch"].starts))


def test_yeh_fang_tries_both_inputs_and_redoes_only_what_changed(task, tmp_path, monkeypatch):
    monkeypatch.setattr("humdex.evaluation.experiments.yeh_fang.plot_hit_rates", lambda *_: None)
    monkeypatch.setattr("humdex.evaluation.experiments.grid._engine_stamp", list)
    ran, rank_all = [], Grid._rank_all
    monkeypatch.setattr(Grid, "_rank_all", lambda *args: ran.append(args[1:3]) or rank_all(*args))

    def run():
        ran.clear()
        return run_experiment("yeh-fang", task, tmp_path / "out", also=[Longest()], threads=1)

    first = run()
    assert len(ran) == 2 * 7
    assert "| longest " in first.text
    whole = [o for o in first.outcomes if o.collection == "complete" and o.method != Longest()]
    assert {(o.form, o.mrr) for o in whole} == {("WAV", 1), ("PV", 1)}
    assert run().text == first.text
    assert ran == [(Longest(), "WAV"), (Longest(), "PV")]
    np.savetxt(task / "q0.pv", np.zeros(100))
    assert "q0.pv" in run().problems[0]
    assert [form for _, form in ran] == ["WAV"] + ["PV"] * 7


def test_a_first_row_may_be_a_folder_unreadable_or_a_tune_of_a_book(music, tmp_path, monkeypatch):
    def canonical(*rows):
        (music.folder / "songs.csv").write_text("\n".join(["path,song", *rows]))
        return run_experiment("yeh-fang", music.folder, tmp_path / "out", threads=0).outcomes[0]

    only_ls = replace(
        EXPERIMENTS["yeh-fang"], methods=lambda: [get_method("ls")], write=lambda *_: []
    )
    monkeypatch.setitem(EXPERIMENTS, "yeh-fang", only_ls)
    music.write("folder/0.mid", 0)
    music.write("1.mid", 1)
    (music.folder / "book.abc").write_text(book(2, 3))
    (music.folder / "q.abc").write_text(book(2))
    (music.folder / "queries.csv").write_text("path,song\nfolder/0.mid,a\n1.mid,b\nq.abc,c")
    rows = ("folder,a", "lost.mid,b", "1.mid,b", "book.abc#1,c", "book.abc#2,d")
    assert canonical(*rows).reciprocals.tolist() == [1, 1, 1]
    (music.folder / "book.abc").write_text(book(3, 2))
    assert canonical(*rows).reciprocals[2] < 1


@pytest.mark.parametrize("name", ["report.md", "results.csv"])
def test_a_file_of_the_users_is_not_replaced(name, task):
    (task / name).write_text("my own")
    with pytest.raises(UsageError, match="not this experiment's"):
        run_experiment("yeh-fang", task, task)
    assert (task / name).read_text() == "my own"


def test_the_command(task, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_melody(Melody(np.full(30, 60), 0.01), task / "short.f0")
    (task / "queries.csv").write_text("path,song\nq0.pv,a\nshort.f0,b\n")
    done = CliRunner().invoke(humdex, ["experiment", "yeh-fang", str(task), "-j", "1"])
    assert done.exit_code == 1
    assert "short.f0: too short" in done.stderr
    assert "PLS LDP" in done.stdout
    assert {row["top10"] for row in results(tmp_path / "yeh-fang-music")} == {"0.5"}
    assert (tmp_path / "yeh-fang-music" / "subtask2-weightings.png").stat().st_size > 1000
    wrong = CliRunner().invoke(humdex, ["experiment", "nobody", str(task)])
    assert (wrong.exit_code, "valero-mas, yeh-fang" in wrong.stderr) == (2, True)
