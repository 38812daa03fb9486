"""From whatever a caller has to the melody that is searched for."""

import math
import os
from collections import deque
from collections.abc import Iterator
from typing import IO

from numpy.typing import ArrayLike

from humdex import formats
from humdex.errors import InputError, LimitError, UsageError
from humdex.formats.audio import Recording
from humdex.formats.content import Audio, Piece, Score
from humdex.formats.limits import HIGHEST_PITCH
from humdex.formats.source import bytes_of
from humdex.library.ingest.analysis import lines_of
from humdex.library.paths import no_such_tune, split_tune_id
from humdex.melody import Floats, Melody
from humdex.pitch import QUERY_EXTRACTOR

Query = str | os.PathLike[str] | bytes | IO[bytes] | Melody | Audio | tuple[ArrayLike, float]
"""A path or a tune's id, a file's bytes or an open file, a melody, or samples with their rate."""

NO_MELODY = "no melody was heard, only silence or noise"
MONOTONOUS = "no melody was heard, only a tone or a few that repeat"
MIN_PITCH_SECONDS = 1.0
COUNTING_RATE = 8000
MAX_SECONDS = 600.0  # a whole song fits; the longest hums in public collections last 98 s


def read_melody(
    source: Query, *, extractor: str = QUERY_EXTRACTOR, limit: float = math.inf, name: str = ""
) -> Melody:
    """Extract a melody, without a library.

    Args:
        source: Anything that `Library.search` takes.
        extractor: For audio.
        limit: The most seconds to accept.
        name: The file name of bytes. A pitch track needs its extension.

    Returns:
        The likeliest line of the first tune, in semitones.

    Raises:
        InputError: It is unreadable, or has no melody.
        LimitError: It is longer than `limit`.

    Example:
        >>> read_melody("hum.wav").voiced_duration > 5
        True
    """
    content = read_content(source, name=name)
    if isinstance(content, Audio) and limit < math.inf:
        may_be_long = isinstance(content, Recording) and (content.duration or math.inf) > limit
        content = _Limited(content, limit)
        if may_be_long:  # decoding alone finds out several times sooner than tracking would
            deque(content.blocks(COUNTING_RATE), maxlen=0)
    lines = lines_of(content, extractor)
    if not lines:
        raise InputError(NO_MELODY)
    _check_duration(lines[0].duration, limit)
    return lines[0]


def read_content(source: Query, *, name: str = "") -> Audio | Score | Melody:
    """The first tune, or the one that an id such as `reels.abc#22` names."""
    if isinstance(source, Melody | Audio):
        return source
    if isinstance(source, tuple) and len(source) == 2:
        return formats.audio_from_array(*source)
    if isinstance(source, str | os.PathLike):
        path, number = split_tune_id(source)
        tunes = formats.read(path) if number is None else formats.read_tracks(path)
    elif given := bytes_of(source):
        tunes, number = formats.read_bytes(given.data, name or given.name), None
    else:
        raise UsageError(
            "a query is a path, a file's bytes, an open file, a Melody, or samples and their rate"
        )
    if number is None:
        return next(tune.content for tune in tunes if isinstance(tune, Piece))
    if not 0 < number <= len(tunes):
        raise InputError(no_such_tune(len(tunes)))
    if isinstance(tune := tunes[number - 1], Piece):
        return tune.content
    raise InputError(tune.reason)


def read_query(query: Query, *, extractor: str = QUERY_EXTRACTOR, name: str = "") -> Melody:
    """As `read_melody`, but refuses what is too short, too long or too plain to search for."""
    from humdex.methods.hum.information import has_melody  # only a search needs Numba

    melody = read_melody(query, extractor=extractor, limit=MAX_SECONDS, name=name)
    if not melody.voiced.any():
        raise InputError(NO_MELODY)
    if (melody.pitch > HIGHEST_PITCH).any():
        raise InputError("its pitch is too high to hear: for hertz, use Melody.from_hz")
    if melody.voiced_duration < MIN_PITCH_SECONDS:
        seconds = int(10 * melody.voiced_duration) / 10
        raise InputError(f"too short: only {seconds} s of melody was heard; hum for 5 s or more")
    if melody.notes is None and not has_melody(melody):
        raise InputError(MONOTONOUS)
    return melody


def _check_duration(seconds: float, limit: float) -> None:
    if seconds > limit:
        raise LimitError(
            f"longer than the limit of {limit / 60:g} minutes for a query; a timeline takes more"
        )


class _Limited(Audio):
    """Stops decoding at the limit."""

    def __init__(self, audio: Audio, limit: float) -> None:
        self._audio, self._limit = audio, limit

    def blocks(self, rate: int, *, stereo: bool = False) -> Iterator[Floats]:
        samples = 0
        for block in self._audio.blocks(rate, stereo=stereo):
            samples += len(block)
            _check_duration(samples / rate, self._limit)
            yield block
