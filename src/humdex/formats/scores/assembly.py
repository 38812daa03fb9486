"""What every reader of notes does last."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from humdex.errors import InputError, LimitError
from humdex.formats.content import LyricLine, Part, Piece, Score, Unreadable
from humdex.formats.limits import (
    MAX_PARTS,
    MAX_SCORE_SECONDS,
    MAX_TUNES,
    check_count,
    check_duration,
    check_notes,
)
from humdex.melody import Notes

T = TypeVar("T")
Doubles = NDArray[np.float64]
Clock = Callable[[ArrayLike], Doubles]

DEFAULT_QUARTER = 0.5  # seconds: MIDI's 120 a minute, which notation programs share
# A stray event can lie days after the music. In a score longer than any song, a stretch in which
# no note starts or ends is cut to a length that no fermata reaches.
LONG_SCORE_SECONDS = 900
LONGEST_STILL_SECONDS = 20


class RawPart(NamedTuple):
    start: Doubles
    end: Doubles
    pitch: ArrayLike
    name: str = ""
    program: int | None = None
    velocity: float | None = None


def clock(tempos: Iterable[tuple[float, float]], default: float) -> Clock:
    """Position to seconds, from (position, seconds per unit). At one position the last wins."""
    changes = sorted({0.0: default, **dict(tempos)}.items())
    places, paces = np.array(changes, dtype=np.float64).T
    times = np.concatenate([[0], np.cumsum(np.diff(places) * paces[:-1])])

    def seconds(positions: ArrayLike) -> Doubles:
        if len(places) == 1:
            return np.asarray(np.multiply(positions, paces[0]))
        latest = np.searchsorted(places[1:], positions, side="right")
        return np.asarray(times[latest] + (positions - places[latest]) * paces[latest])

    return seconds


def make_piece(
    parts: Sequence[RawPart], syllables: ArrayLike, lyrics: Iterable[LyricLine]
) -> Piece:
    """From parts, none empty. Times are in seconds."""
    from humdex.formats.lyrics import tidy

    if not parts:
        raise InputError("no pitched notes")
    check_count(len(parts), MAX_PARTS, "parts")
    check_notes(sum(len(part.start) for part in parts))
    sung = np.asarray(syllables, dtype=np.float64)
    if max(part.end.max() for part in parts) > LONG_SCORE_SECONDS:
        old = np.unique(np.concatenate([[0], *(times for part in parts for times in part[:2])]))
        new = np.cumsum(np.diff(old, prepend=0).clip(max=LONGEST_STILL_SECONDS))
        check_duration(new[-1], MAX_SCORE_SECONDS)
        parts = [
            part._replace(
                start=new[old.searchsorted(part.start)], end=new[old.searchsorted(part.end)]
            )
            for part in parts
        ]
        sung = np.interp(sung, old, new)
        lyrics = (
            LyricLine(text, start and float(np.interp(start, old, new))) for text, start in lyrics
        )
    score = Score(
        tuple(Part(Notes(p.start, p.end, p.pitch), p.name, p.program, p.velocity) for p in parts),
        np.sort(sung).astype(np.float32) if len(sung) else None,
    )
    return Piece(score, lyrics=tidy(lyrics))


def read_each(tunes: Sequence[T], read_one: Callable[[T], Piece]) -> list[Piece | Unreadable]:
    """Read a file's tunes. One that fails keeps its place, so the others keep their numbers."""
    check_count(len(tunes), MAX_TUNES, "tunes")
    results: list[Piece | Unreadable] = []
    failures = []
    for tune in tunes:
        try:
            results.append(read_one(tune))
        except LimitError:
            raise  # or a file could spend a limit's worth of time on each of its tunes
        except InputError as error:
            failures.append(str(error))
            results.append(Unreadable(str(error)))
    if len(failures) == len(results):
        raise InputError(failures[0] if failures else "no tunes")
    return results
