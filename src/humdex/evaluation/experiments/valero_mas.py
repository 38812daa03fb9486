"""The experiment of Valero-Mas, Salamon and Gómez."""

from collections import defaultdict
from itertools import product
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from humdex.evaluation.experiments import report
from humdex.evaluation.experiments.grid import Experiment, Grid, Outcome
from humdex.evaluation.experiments.plots import plot_stages
from humdex.evaluation.metrics import Songs, paired_difference
from humdex.evaluation.running import read_queries
from humdex.melody import Melody
from humdex.methods import Method, get_method
from humdex.methods.papers.strings import WEIGHTS

SEGMENTS = (0.3, 0.5, 0.8, 1.0, 2.0)
ALPHABETS = (3, 4, 6, 8, 12, 16, 20)
FILTERS = (25, 50, 75, 100)
APPROACHES = {
    "sax": "SAX",
    "paa-st": "PAA-ST",
    "pc-st": "PC-ST",
    "random": "Random",
    "qmax": "Histograms",
    "pc-qmax": "PC histograms",
}
PAPER = {"Histograms": 0.45, "PC-ST": 0.09, "SAX": 0.05, "PAA-ST": 0.04, "Random": 0.014}
"""MRR on the paper's 481 canonical songs, with Smith-Waterman where there is a choice."""
SWEPT = ("segment", "alphabet", "smoothing", "glitch", "frames")


def methods() -> list[Method]:
    """Those that share a coding are together, so that it is made once."""
    changes: list[dict[str, Any]] = [
        *(
            {"smoothing": smoothing, "glitch": glitch}
            for smoothing, glitch in product(*[FILTERS] * 2)
        ),
        {"segmentation": "onsets"},
    ]
    codings: list[tuple[str, dict[str, Any]]] = [
        *(("sax", {"segment": s, "alphabet": a}) for s, a in product(SEGMENTS, ALPHABETS)),
        *(("paa-st", {"segment": segment}) for segment in SEGMENTS),
        *(("pc-st", options) for options in changes),
    ]
    grid = []
    for name, options in codings:
        grid += [get_method(f"{name}-sw", weights=weights, **options) for weights in WEIGHTS]
        grid.append(get_method(f"{name}-sdtw", **options))
    grid += [get_method("random"), *(get_method("qmax", frames=frames) for frames in (150, 75))]
    return grid + [get_method("pc-qmax", **options) for options in changes]


def write(grid: Grid, outcomes: list[Outcome], folder: Path) -> list[str]:
    rows: dict[tuple[str, str, str], list[Outcome]] = defaultdict(list)
    for outcome in outcomes:
        approach, alignment = _labels(outcome.method)
        rows[approach, report.view(outcome), alignment].append(outcome)
    order = list(dict.fromkeys(key[0] for key in rows))
    table = []
    for key in sorted(rows, key=lambda key: (order.index(key[0]), key[1])):
        best = max(rows[key], key=lambda outcome: outcome.mrr)
        swept = [name for name in SWEPT if hasattr(best.method, name) and "onsets" not in key[0]]
        table.append([*key, *report.figures(best), report.options(best.method, swept)])
    header = ["Approach", "Collection", "Alignment", *report.FIGURES, "Best setting"]
    paragraphs = [
        "## Table 3",
        "As in the paper, a row is the best of its abstraction's settings on these same queries, "
        "which flatters the abstractions that have many.",
        report.table(header, table),
        *_order(outcomes),
    ]
    if grid.has_covers:
        paragraphs += _covers(outcomes, [row.song for row in grid.task.queries])
    melodies = (read_queries([row], extractor=grid.extractors[1])[0] for row in grid.task.queries)
    if example := next((melody for melody in melodies if isinstance(melody, Melody)), None):
        paragraphs.append("## Figures 4-6: the stages of each abstraction, on the first query")
        paragraphs += [f"![{path.stem}]({path.name})" for path in plot_stages(example, folder)]
    return paragraphs


def _labels(method: Method) -> tuple[str, str]:
    approach = APPROACHES[method.name.removesuffix("-sw").removesuffix("-sdtw")]
    if getattr(method, "segmentation", None) == "onsets":
        approach += ", onsets"
    if weights := getattr(method, "weights", None):
        return approach, f"SW {weights}"
    return approach, {"sdtw": "S-DTW ED", "qmax": "Qmax"}.get(method.name.split("-")[-1], "")


def _by_approach(outcomes: list[Outcome], view: str) -> dict[str, list[Outcome]]:
    """Without S-DTW, which the paper's conclusions leave out."""
    groups = defaultdict(list)
    for outcome in outcomes:
        if report.view(outcome) == view and not outcome.method.name.endswith("sdtw"):
            groups[_labels(outcome.method)[0]].append(outcome)
    return groups


def _order(outcomes: list[Outcome]) -> list[str]:
    groups = _by_approach(outcomes, "Canonical")
    mrrs = {name: [outcome.mrr for outcome in group] for name, group in groups.items()}
    ranked = sorted(mrrs, key=lambda name: -max(mrrs[name]))
    rows = [
        [name, str(PAPER.get(name, "")), *(f"{f(mrrs[name]):.3f}" for f in (max, median))]
        for name in ranked
    ]
    ours = [name for name in ranked if name in PAPER]
    verdict = "holds" if ours == list(PAPER) else f"does not hold: here it is {' > '.join(ours)}"
    return [
        "## The order of the approaches",
        report.table(["Approach", "Paper's MRR", "Best setting", "Median setting"], rows),
        f"By the best setting, the paper's order, {' > '.join(PAPER)}, {verdict}.",
    ]


def _covers(outcomes: list[Outcome], asked: Songs) -> list[str]:
    views = ("Canonical", "Complete, songs", "Complete, recordings")
    groups = [_by_approach(outcomes, view) for view in views]
    rows = []
    for name in groups[0]:
        alone, songs, recordings = (
            np.mean([outcome.reciprocals for outcome in group[name]], axis=0) for group in groups
        )
        gain = paired_difference(recordings, alone, asked)
        means = (f"{reciprocals.mean():.3f}" for reciprocals in (alone, songs, recordings))
        rows.append([name, *means, str(gain)])
    return [
        "## Do covers help?",
        "MRR, averaged over each approach's settings. The gain is in ranks among recordings, as "
        "the paper counts, with its 95% interval by song. Versions help even a random ranking if "
        "the songs asked for have more of them than the others: compare with that row.",
        report.table(["Approach", *views, "Gain"], rows),
    ]


EXPERIMENT = Experiment(
    "Valero-Mas, Salamon and Gómez: pitch quantisation and note segmentation",
    song_extractor="melodia",
    query_extractor="melodia",
    methods=methods,
    forms=lambda task: {"as given": task.queries},
    write=write,
)
