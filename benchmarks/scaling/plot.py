"""Time, memory and accuracy against the number of songs."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks.scaling.searching import Figures


def draw(grown: list[Figures], lakh: Figures, path: Path) -> None:
    """Lines for the grown libraries, and a star for Lakh as it is."""
    panels = {
        "ms for a 10 s hum": {
            "95th percentile": lambda x: np.quantile(x.milliseconds, 0.95),
            "median": lambda x: np.median(x.milliseconds),
        },
        "MB resident": {"peak": lambda x: x.megabytes},
        "top-10": {task: lambda x, task=task: x.top10[task] for task in lakh.top10},
    }
    figure = Figure(figsize=(11, 3.2), layout="constrained")
    for axes, (title, curves) in zip(figure.subplots(1, 3), panels.items(), strict=True):
        for label, value in curves.items():
            (line,) = axes.plot(
                [x.songs for x in grown], list(map(value, grown)), "o-", label=label
            )
            axes.plot(lakh.songs, value(lakh), "*", color=line.get_color(), markersize=11)
        axes.set(title=title, xscale="log", xlabel="songs (star: Lakh)")
        axes.set_ylim(*((0.5, 1) if title == "top-10" else (0, None)))
        axes.grid(alpha=0.3)
        axes.legend()
    figure.savefig(path, dpi=90)
