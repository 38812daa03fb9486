"""Search, memory, accuracy and the verbs, from 100 songs to 100,000. Redraws docs/scaling.png.

Wall times: needs two idle cores, and the networks that section `retrieval` needs.
"""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Row
from benchmarks.scaling import libraries, plot, searching
from benchmarks.scaling.losses import count_losses
from benchmarks.scaling.verbs import time_endpoints, time_verbs

SEARCHED = (1000, 2000, 10_000, libraries.LARGEST)
VERBS = (100, 2000, libraries.LARGEST)
PLOT = Path(__file__).parents[2] / "docs" / "scaling.png"


def run(data: Path) -> Iterator[Row]:
    hums = searching.held_out_hums(data)
    wavs = searching.as_wavs(hums["ioacas"])
    measured = []
    for library in (*(libraries.grown(data, size) for size in SEARCHED), libraries.lakh(data)):
        with library:
            libraries.prepare(library)
            name = library.folder.name
            for step in ("reading", "indexing"):
                yield Row(f"{name}: {step}, CPU", library.setting(step), "s")
            yield Row(f"{name}: on disk", library.summary().bytes / 1e6, "MB")
            measured.append(figures := searching.time_searches(library, wavs))
            yield from figures.rows(name)
            for task, its_hums in hums.items():
                found, lost = count_losses(library, its_hums)
                figures.top10[task] = found / len(its_hums)
                yield Row(f"{name}: top-10 of {len(its_hums)} {task} hums", figures.top10[task], "")
                yield Row(f"{name}: {task} hums that only a full scan finds", lost, "")
    plot.draw(measured[:-1], measured[-1], PLOT)
    for size in VERBS:
        with libraries.grown(data, size) as library:
            libraries.prepare(library)
            yield from time_verbs(data, library)
            yield from time_endpoints(data, library)
