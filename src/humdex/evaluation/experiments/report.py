"""Outcomes as CSV and Markdown."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from humdex.errors import UsageError
from humdex.evaluation.experiments.grid import Experiment, Grid, Outcome
from humdex.evaluation.running import TOPS
from humdex.formats.tables import write_csv
from humdex.methods import Method

FIGURES = ("MRR", *(f"Top-{top} %" for top in TOPS))
_COLUMNS = ("method", "options", "input", "collection", "count", "queries", "failed", "mrr")


@dataclass(frozen=True)
class Report:
    text: str
    """What report.md holds."""
    outcomes: list[Outcome]
    problems: list[str]
    """The queries that could not be used, each with its cause."""


def check_folder(experiment: Experiment, folder: Path) -> None:
    """Only an earlier report of the same experiment is replaced: the names are common ones."""
    starts = {"report.md": f"# {experiment.title}", "results.csv": ",".join(_COLUMNS)}
    for name, start in starts.items():
        path = folder / name
        if path.exists() and not start.encode().startswith(path.read_bytes()[: len(start)]):
            raise UsageError(f"{path} is not this experiment's: move it, or name another --output")


def write_report(
    experiment: Experiment, grid: Grid, outcomes: list[Outcome], others: list[Method], folder: Path
) -> Report:
    header = [*_COLUMNS, *(f"top{top}" for top in TOPS), "mrr_ties_last"]
    with (folder / "results.csv").open("w", encoding="utf-8", newline="") as stream:
        write_csv(stream, header, map(_csv_row, outcomes))
    paragraphs = [
        f"# {experiment.title}",
        f"Task {_code(grid.task.folder.name)}: {len(grid.task.queries):,} queries "
        f"({len(grid.problems)} unusable, counted as misses), {len(grid.songs):,} songs in "
        f"{len(grid.ids):,} versions. Where they are audio, songs are extracted by "
        "`{}` and queries by `{}`. ".format(*grid.extractors)
        + f"Queries match {'from the start of' if grid.from_start else 'anywhere in'} a song.",
        "A tie counts as the average over its orders. `humdex eval` puts the song last in a tie: "
        "that is `mrr_ties_last` in results.csv, which has every run.",
    ]
    papers = experiment.methods()
    paragraphs += experiment.write(grid, [o for o in outcomes if o.method in papers], folder)
    if others:
        rows = (
            [o.method.name, options(o.method), o.form, view(o), *figures(o)]
            for o in outcomes
            if o.method in others
        )
        columns = ["Method", "Options", "Input", "Collection", *FIGURES]
        paragraphs += ["## Other methods", table(columns, rows)]
    text = "\n\n".join(paragraphs) + "\n"
    (folder / "report.md").write_text(text, encoding="utf-8", errors="backslashreplace")
    return Report(text, outcomes, grid.problems)


def options(method: Method, names: Iterable[str] | None = None) -> str:
    """As `--option` takes them."""
    if names is None:
        names = [name for name, value in vars(method).items() if value is not None]
    return " ".join(f"{name}={getattr(method, name)}" for name in names)


def view(outcome: Outcome) -> str:
    if outcome.collection == "canonical":
        return "Canonical"
    return f"Complete, {outcome.count}"


def figures(outcome: Outcome) -> list[str]:
    return [f"{outcome.mrr:.4f}", *(f"{100 * outcome.top(top):.2f}" for top in TOPS)]


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Markdown, padded so that it also reads well in a terminal."""
    lines = [[cell.replace("|", r"\|") for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def _code(text: str) -> str:
    return f"`{' '.join(text.replace('`', ' ').split())}`"


def _csv_row(o: Outcome) -> list[object]:
    rates = (o.mrr, *map(o.top, TOPS), o.mrr_ties_last)
    names = [o.method.name, options(o.method), o.form, o.collection, o.count]
    return [*names, len(o.standings), o.failed, *(round(rate, 4) for rate in rates)]
