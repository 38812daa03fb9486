"""Pictures of melodies and timelines."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from humdex.cli.arguments import check_folder_of
from humdex.cli.printing import clock, full_title
from humdex.errors import UsageError
from humdex.formats import printable
from humdex.library import Match
from humdex.library.search.presenting import Overlay
from humdex.melody import Floats, Melody

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from humdex.library.similar import Timeline

NOTE_NAMES = ("C", "C♯", "D", "E♭", "E", "F", "F♯", "G", "A♭", "A", "B♭", "B")
SONG_COLOUR, QUERY_COLOUR = "#9db4cc", "#d1495b"
MOST_ROWS = 150  # that a timeline grows for


def check_picture_name(path: Path) -> None:
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise UsageError(f"cannot draw to {path}: use .png, .svg or .pdf")
    check_folder_of(path)


def plot_melody(melody: Melody, title: str, path: Path) -> None:
    with _pitch_axes(title, path) as axes:
        axes.plot(melody.times, _without_leaps(melody.pitch), color=QUERY_COLOUR)


def plot_match(query: Melody, line: Melody, match: Match, path: Path) -> None:
    overlay = Overlay.of(query, line, match)
    song, sung = _without_leaps(overlay.song), _without_leaps(overlay.query)
    with _pitch_axes(match.title, path) as axes:
        axes.plot(overlay.song_times, song, SONG_COLOUR, lw=7, solid_capstyle="butt", label="song")
        label = f"query, moved by {-overlay.shift:+.1f} semitones"
        axes.plot(overlay.query_times, sung, QUERY_COLOUR, label=label)
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False)


def plot_timeline(found: "Timeline", title: str, path: Path) -> None:
    """A row for each tune, in the order in which they are first played."""
    names = {match.group: full_title(match.title, match.artist) for match in reversed(found)}
    with _axes(title, path, height=1.2 + 0.22 * min(max(len(names), 3), MOST_ROWS)) as axes:
        for match in found:
            start, end = match.query_start or 0, match.query_end or 0
            alpha = match.group_confidence
            axes.barh(match.group, end - start, left=start, color=QUERY_COLOUR, alpha=alpha)
        labels = [printable(name)[:48] for name in names.values()]
        axes.set_yticks(list(names), labels, parse_math=False, fontsize=8)
        axes.set(xlim=(0, max(found.duration, 1)), ylim=(len(names) + 0.6, 0.4), xlabel="minutes")
        axes.xaxis.set_major_formatter(lambda seconds, _: clock(seconds))


def _without_leaps(pitch: Floats) -> Floats:
    """A line is not drawn from one note to the next."""
    return np.where(np.abs(np.diff(pitch, prepend=pitch[:1])) >= 1, np.float32("nan"), pitch)


@contextmanager
def _pitch_axes(title: str, path: Path) -> Iterator["Axes"]:
    from matplotlib.ticker import MaxNLocator

    with _axes(title, path, height=4) as axes:
        axes.set_xlabel("seconds")
        axes.yaxis.set_major_locator(MaxNLocator(14, integer=True))
        axes.yaxis.set_major_formatter(lambda pitch, _: _note_name(round(pitch)))
        yield axes


def _note_name(pitch: int) -> str:
    return f"{NOTE_NAMES[pitch % 12]}{pitch // 12 - 1}"


@contextmanager
def _axes(title: str, path: Path, *, height: float) -> Iterator["Axes"]:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, height), dpi=120, layout="constrained")
    axes = figure.add_subplot()
    axes.set_title(printable(title), loc="left", parse_math=False)
    axes.grid(alpha=0.25)
    yield axes
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(path)
