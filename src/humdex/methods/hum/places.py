"""Where a query may lie, by the songs' sketches: the only step that reads a whole library."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from humdex.align.codes import CHUNK
from humdex.align.profile import ROWS, best_paths
from humdex.align.scan import CEILING, Bytes, Indices, to_bytes
from humdex.jit import kernel
from humdex.melody import Floats
from humdex.methods.base import Corpus, Packed
from humdex.methods.hum import sketch
from humdex.methods.hum.encoding import columns_of
from humdex.methods.hum.frames import Frames
from humdex.methods.shards import map_lines

# Odds are sums over a query's codes. Neighbours hear the same notes, so they count them often.
LOWEST_ODDS = -20.0
ODDS_PER_ROW = 2.6  # a clean hum reaches more, and so the ceiling; a false match does not
WORST_BYTE = 4.0  # the most that one byte of a code may cost
WARP = 1.0

KEPT_CODES = 1_500_000  # 4,000 whole songs, which a look reads in 3 ms
SMALL_CODES = 170_000  # 2,000 folk tunes
GROWTH = 0.15  # 100,000 whole songs get a little over twice the places
RARITY = 100
CHANCE_PER_ROW = (0.7, 1.4)  # its usual range, for a library that is too small to tell
PER_LINE = 4
CHUNK_COLUMNS = CHUNK * sketch.STEP
SLOWEST = 1.6  # columns of the song for one of the query, that a place has room for
MARGIN = 8  # columns


class Places(NamedTuple):
    """Stretches of lines."""

    line: Indices
    start: Indices
    end: Indices
    """Columns of the line."""
    odds: Floats
    """Above those that one line in `RARITY` reaches by chance."""


@dataclass(frozen=True)
class Probe:
    """A query's profile at one tempo, on the scale of a byte."""

    gain: Bytes
    cost: Bytes
    unit: float
    """Steps of a byte for odds of 1."""
    start_reward: float
    columns: int
    """Of the whole query, of which the profile may be only the start."""

    @classmethod
    def of(cls, query: Frames, listener: Path, *, tempo: float, start_reward: float) -> "Probe":
        columns = columns_of(query, tempo=tempo)
        profile = sketch.profile(columns, listener, most=ROWS)
        unit = CEILING / (ODDS_PER_ROW * len(profile.gain) - LOWEST_ODDS)
        gain, cost = (
            to_bytes(profile.gain * unit),
            to_bytes(profile.cost.clip(0, WORST_BYTE) * unit),
        )
        return cls(gain, cost, unit, start_reward, columns.shape[1])

    def scores(self, sketches: Packed) -> tuple[Bytes, Indices]:
        """As `best_paths` gives them."""
        return best_paths(
            *(self.gain, self.cost, sketches.data, sketches.starts, sketches.ends),
            opening=round(-LOWEST_ODDS * self.unit),
            warp=round(WARP * self.unit),
        )

    @property
    def opening(self) -> tuple[int, int, int]:
        """The chunks in which a match from a line's start would end, and what it earns."""
        chunks = len(self.gain) * sketch.ROW / CHUNK_COLUMNS
        return int(chunks * 0.75), int(chunks * 1.4) + 1, round(self.start_reward * self.unit)

    def odds(self, scores: Bytes | Floats) -> Floats:
        return np.asarray(scores / np.float32(self.unit) + np.float32(LOWEST_ODDS), np.float32)


def sift(probe: Probe, sketches: Packed) -> Floats:
    """Each line's best score, as a share of the scale; -inf if it is empty."""
    return np.concatenate(map_lines(partial(_sift_run, probe), sketches))


def best_lines(shares: Floats, sketches: Packed) -> Indices:
    """As many as further looks can afford, in ascending order."""
    count = int(len(shares) * KEPT_CODES / max(_count_codes(sketches), 1))
    if count >= len(shares):
        return np.arange(len(shares))
    least = np.partition(shares, -1 - count)[-1 - count]
    tied = np.flatnonzero(shares == least)
    return np.union1d(above := np.flatnonzero(shares > least), tied[: count + 1 - len(above)])


def find_places(probe: Probe, corpus: Corpus, lines: Indices, count: int) -> Places:
    """The best places in those lines: `count` of them, or more in a large library.

    Lines that are no longer than so many places would be are given whole.
    """
    sketches, symbols = corpus["sketch"], corpus["symbols"]
    lengths = symbols.ends[lines] - symbols.starts[lines]
    chosen = Packed(sketches.data, sketches.starts[lines], sketches.ends[lines])
    scores, offsets = probe.scores(chosen)
    best = probe.odds(_best_of_lines(scores, offsets, (0, 0, 0)))
    chance = np.sort(best)[::-1][min(max(len(sketches) // RARITY, 2), len(best) // 2)]
    chance = np.float32(np.clip(chance, *np.multiply(CHANCE_PER_ROW, len(probe.gain))))

    count = round(count * max(_count_codes(sketches) / SMALL_CODES, 1) ** GROWTH)
    heard = len(probe.gain) * sketch.ROW
    before = MARGIN + round(SLOWEST * heard)
    after = CHUNK_COLUMNS + MARGIN + round(SLOWEST * max(probe.columns - heard, 0))
    if lengths.sum() <= count * (before + after):
        return Places(lines, 0 * lengths, lengths, best - chance)
    which, chunk = _best_chunks(scores, offsets, probe.opening, count)
    first = (chunk - offsets[which]) * CHUNK_COLUMNS
    end = np.minimum(first + after, lengths[which])
    start = (first - before).clip(0, end - 1)
    return Places(lines[which], start, end, probe.odds(scores[chunk]) - chance)


def _count_codes(sketches: Packed) -> int:
    return int(sketches.ends.sum() - sketches.starts.sum())


def _sift_run(probe: Probe, sketches: Packed) -> Floats:
    return _best_of_lines(*probe.scores(sketches), probe.opening) / np.float32(CEILING)


@kernel
def _rewarded(score: int, chunk: int, opening: tuple[int, int, int]) -> int:
    return score + opening[2] * (opening[0] <= chunk < opening[1])


@kernel
def _best_of_lines(scores: Bytes, offsets: Indices, opening: tuple[int, int, int]) -> Floats:
    best = np.full(len(offsets) - 1, -np.inf, dtype=np.float32)
    for line in range(len(best)):
        top = -1
        for chunk, score in enumerate(scores[offsets[line] : offsets[line + 1]]):
            top = max(top, _rewarded(score, chunk, opening))
        if top >= 0:
            best[line] = top
    return best


@kernel
def _best_chunks(
    scores: Bytes, offsets: Indices, opening: tuple[int, int, int], count: int
) -> tuple[Indices, Indices]:
    """The line and the number of the best chunks, with at most `PER_LINE` of any line."""
    lines = len(offsets) - 1
    kept, values = np.full((2, lines, PER_LINE), -1)
    for line in range(lines):
        for chunk in range(offsets[line], offsets[line + 1]):
            value, place = _rewarded(scores[chunk], chunk - offsets[line], opening), PER_LINE - 1
            if value > values[line, place]:
                while place and value > values[line, place - 1]:
                    kept[line, place] = kept[line, place - 1]
                    values[line, place] = values[line, place - 1]
                    place -= 1
                kept[line, place], values[line, place] = chunk, value
    # A counting sort, cut off after `count`.
    tally = np.bincount(values.ravel() + 1)
    tally[0] = 0
    slots = tally.sum() - np.cumsum(tally)
    found = np.empty((2, min(count, tally.sum())), dtype=np.int64)
    for n, value in enumerate(values.ravel() + 1):
        if value and slots[value] < count:
            found[0, slots[value]], found[1, slots[value]] = n // PER_LINE, kept.flat[n]
            slots[value] += 1
    return found[0], found[1]
