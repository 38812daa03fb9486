"""Results, messages and progress."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from humdex.library import Event, Match

NEGLIGIBLE = 0.005  # it would be shown as 0%


def show(text: str) -> None:
    """One line of results. Tags and names in it cannot steer the terminal."""
    print(_printable(text))


def show_json(value: object) -> None:
    print(json.dumps(value, allow_nan=False))


def say(text: str) -> None:
    """One line of messages."""
    with suppress(OSError):  # that results cannot be written may be the message
        sys.stdout.flush()  # so that the two keep their order in one log
    print(_printable(text), file=sys.stderr)


def explain_waits() -> None:
    """Pass on what the engine logs, such as that it has to compile."""
    import logging

    class Saying(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            say(record.getMessage())

    logger = logging.getLogger("humdex")
    logger.setLevel(logging.INFO)
    logger.addHandler(Saying())


def _printable(text: str) -> str:
    if text.isprintable():
        return text
    from humdex.formats import printable

    return printable(text)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def clock(seconds: float) -> str:
    return "{}:{:02}".format(*divmod(max(0, round(seconds)), 60))


def full_title(title: str, artist: str | None) -> str:
    return f"{artist} - {title}" if artist else title


def title_width(matches: Iterable["Match"]) -> int:
    """Of their column. One long title does not push all rows aside."""
    return min(48, max((len(full_title(m.title, m.artist)) for m in matches), default=0))


def percent(probability: float) -> str:
    """Never 100%."""
    return f"{min(probability, 0.99):.0%}"


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function that takes the work done and its total. Draws only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True, soft_wrap=True)
    with Progress(
        console=console,
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        speed_estimate_period=600,
        refresh_per_second=4,
    ) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total or None)


@contextmanager
def adding_progress(*, verbose: bool = False) -> Iterator[Callable[["Event"], None]]:
    """A `progress` for `Library.add`, which also names what is skipped."""
    with progress_bar("Adding") as advance:

        def on_event(event: "Event") -> None:
            for problem in event.problems:
                say(f"skipped {problem}")
            if verbose and event.outcome not in ("skipped", "ignored"):
                show(f"{event.outcome} {event.path}")
                sys.stdout.flush()
            advance(event.done, event.total)

        yield on_event
