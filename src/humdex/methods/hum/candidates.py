"""The scan in all keys, and the paths of the places that it likes best."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from humdex.align.scan import CEILING, CHUNK, KEYS, STRIPES, Bytes, Indices, scan, to_bytes
from humdex.align.warp import EXIT, PAD, PITCH, SLACK, WEIGHT, warp
from humdex.jit import kernel
from humdex.melody import Floats
from humdex.methods.base import Packed
from humdex.methods.hum.encoding import CLASSES, COLUMN_FRAMES, HELD, REST, ROLES, scanned_frames
from humdex.methods.hum.frames import Frames
from humdex.methods.hum.places import Places

# Prices are in semitones of error in one column.
TOLERANCE = 0.3  # errors below this are free: the scan's keys are 0.75 apart
ERROR_CAP = 1.8
WARP = 0.3
DRIFT = 0.9
ENTRY = (4.5, 4.5, 4.0, 1.8, 0.0)  # by role
ENTRY_FROM_START = (14.0, 14.0, 14.0, 12.0, 0.0)
LONE_ONSET = 0.5  # in the song or the query, where the other has none
REST_WEIGHT = 0.3  # of a query's rest, against a note
FULL_SCALE = 0.95  # the mean error that fills a byte; the right song's is nearly always less
TRACE_PRICES = (2.0, 0.3, 0.5, 0.35, 0.06)  # as `warp` takes them

ODDS_WORTH = 0.35  # the error that the sketch's odds of 1 make up for
ENOUGH_PLACES = 50  # under the ceiling, or the scan is run again
PER_LINE = 3


@dataclass(frozen=True)
class Candidates:
    """Places in lines, the best first."""

    line: Indices
    key: Floats
    """The query less the line, in semitones modulo 12."""
    cost: Floats
    odds: Floats
    """The sketch's."""
    path: Indices
    """Per candidate, the line's column for each of `rows`."""
    rows: NDArray[np.float64]
    """Positions among the query's frames."""

    def __len__(self) -> int:
        return len(self.line)

    def __getitem__(self, which: slice | Indices) -> "Candidates":
        key, cost, odds = (column[which] for column in (self.key, self.cost, self.odds))
        return Candidates(self.line[which], key, cost, odds, self.path[which], self.rows)


def find_candidates(
    query: Frames,
    symbols: Packed,
    places: Places | None = None,
    *,
    traced: int = 500,
    tempo: float = 1.0,
    from_start: bool = False,
) -> Candidates:
    """The likeliest matches in those places, or anywhere.

    The scan's best are `traced` back to their start.
    `tempo` is the query's expected speed over the song's; it may be wrong by half as much again.
    """
    kept = scanned_frames(query)
    rows = STRIPES * max(2, round(len(kept) * tempo / COLUMN_FRAMES / STRIPES))
    picked = kept[np.linspace(0, len(kept) - 1, rows * COLUMN_FRAMES).round().astype(np.int64)]
    picked = picked.reshape(rows, COLUMN_FRAMES)
    pitch, weight = query.pitch[picked], frame_weights(query)[picked]
    weight /= weight.mean()
    entry = np.repeat(ENTRY_FROM_START if from_start else ENTRY, CLASSES).astype(np.float32)
    table = _cost_table(pitch, weight, query.onset[picked].max(axis=1))

    if places is None:
        lengths = symbols.ends - symbols.starts
        places = Places(np.arange(len(lengths)), 0 * lengths, lengths, np.zeros(len(lengths), "f4"))
    origin = symbols.starts[places.line]
    starts, ends = origin + places.start, origin + places.end
    # Where few places are as good as the usual scale can tell, measure with a coarser one.
    for full_scale in (FULL_SCALE, ERROR_CAP + WARP + LONE_ONSET):
        unit = CEILING / (rows * full_scale)
        cost, key, offsets = scan(
            *(to_bytes(table * unit), symbols.data, to_bytes(entry * unit), starts, ends),
            warp=max(1, round(WARP * unit)),
            drift=max(1, round(DRIFT * unit)),
        )
        place, chunk = _best_chunks(cost, key, offsets)
        if len(np.unique(place[cost[chunk] < CEILING])) >= min(len(starts) / 4, ENOUGH_PLACES):
            break
    scanned, odds = cost[chunk] / np.float32(unit), places.odds[place]
    best = np.argsort(scanned - ODDS_WORTH * odds, kind="stable")[:traced]
    place, chunk, scanned, odds = place[best], chunk[best], scanned[best], odds[best]
    line, last = places.line[place], places.start[place] + (chunk - offsets[place] + 1) * CHUNK

    backwards = np.zeros((3, rows), dtype=np.float32)
    backwards[PITCH] = pitch[np.arange(rows), weight.argmax(axis=1)][::-1]
    backwards[WEIGHT] = weight.mean(axis=1)[::-1]
    keys = key[chunk] * np.float32(12 / KEYS)
    costs, path = _trace(
        backwards, symbols.data, symbols.starts[line], symbols.ends[line], last, keys, entry
    )
    # The two passes err in different ways, so their mean ranks better than either.
    costs = (costs + scanned) / 2
    found = Candidates(line, keys, costs / rows, odds, path, picked.mean(axis=1))
    return found[_distinct(np.argsort(costs - ODDS_WORTH * odds, kind="stable"), line, path)]


def frame_weights(query: Frames) -> Floats:
    return np.float32(REST_WEIGHT) + np.float32(1 - REST_WEIGHT) * query.voicing


def _cost_table(pitch: Floats, weight: Floats, onset: Floats) -> Floats:
    """By a song's symbol, the query's row and the key."""
    grid = 48  # quarter semitones, on which both the classes and the keys lie
    error = np.abs((pitch - np.arange(grid, dtype=np.float32)[:, None, None] / 4 + 6) % 12 - 6)
    cost = ((error.clip(TOLERANCE, ERROR_CAP) - TOLERANCE) * weight).mean(axis=2)
    sung = np.arange(CLASSES)[:, None] * (grid // CLASSES) + np.arange(KEYS) * (grid // KEYS)
    near = np.convolve(onset, (0.7, 1, 0.7), "same").clip(max=1)
    by_role = np.empty((len(ROLES), len(onset)), dtype=np.float32)
    by_role[:] = LONE_ONSET * (1 - near)
    by_role[[HELD, REST]] = LONE_ONSET * onset
    table = cost[sung % grid].transpose(0, 2, 1) + by_role[:, None, :, None]
    return np.asarray(table.reshape(-1, len(onset), KEYS))


@kernel
def _best_chunks(cost: Bytes, key: Bytes, offsets: Indices) -> tuple[Indices, Indices]:
    """The sequence and the number of the few cheapest chunks of each."""
    lines = len(offsets) - 1
    kept = np.full((lines, 2 * PER_LINE), -1)
    for line in range(lines):
        best = kept[line]
        for chunk in range(offsets[line], offsets[line + 1]):
            if best[-1] >= 0 and cost[chunk] >= cost[best[-1]]:
                continue
            # One match spills into the next chunk, in the same key.
            if chunk > offsets[line] and key[chunk - 1] == key[chunk]:  # noqa: SIM102
                if cost[chunk - 1] <= cost[chunk]:
                    continue
            if chunk + 1 < offsets[line + 1] and key[chunk + 1] == key[chunk]:  # noqa: SIM102
                if cost[chunk + 1] < cost[chunk]:
                    continue
            place = len(best) - 1
            while place and (best[place - 1] < 0 or cost[best[place - 1]] > cost[chunk]):
                best[place] = best[place - 1]
                place -= 1
            best[place] = chunk
        for place in range(len(best)):
            if best[place] < 0:
                break
            if place and cost[best[place]] == cost[best[place - 1]]:
                best[place - 1] = -1  # an exact repeat; one of them will do
    used = np.flatnonzero(kept >= 0)
    return used // kept.shape[1], kept.ravel()[used]


@kernel
def _trace(
    backwards: Floats,
    symbols: Bytes,
    starts: Indices,
    ends: Indices,
    last: Indices,
    keys: Floats,
    entry: Floats,
) -> tuple[Floats, Indices]:
    """Align the reversed query from near column `last` of each line back to its start."""
    rows = backwards.shape[1]
    low, high = np.empty(rows, dtype=np.int64), np.empty(rows, dtype=np.int64)
    path = np.empty(rows, dtype=np.int64)
    costs = np.empty(len(starts), dtype=np.float32)
    paths = np.empty((len(starts), rows), dtype=np.int64)
    for n in range(len(starts)):
        top = min(last[n] + CHUNK // 2, ends[n] - starts[n]) - 1
        count = min(top + 1, 2 * CHUNK + rows * 11 // 5)
        song = np.zeros((4, PAD + count), dtype=np.float32)
        for column in range(count):
            symbol = min(symbols[starts[n] + top - column], len(entry) - 1)
            song[PITCH, PAD + column] = symbol % CLASSES * (12 / CLASSES)
            song[SLACK, PAD + column] = 0.7 * (symbol // CLASSES == REST)
            song[EXIT, PAD + column] = entry[symbol]
        # A cone, for 0.4 to 2.2 columns a row. It is cut short where the line begins.
        lowest = PAD + count
        for row in range(rows - 1, -1, -1):
            width = (2 * CHUNK + row * 9 // 5) // 16 * 16  # whole vectors
            high[row] = PAD + min(row * 2 // 5 + width, count)
            low[row] = lowest = max(min(high[row] - width, lowest), PAD)
        costs[n] = warp(backwards, song, low, high, keys[n], TRACE_PRICES, path)
        for row in range(rows):
            paths[n, rows - 1 - row] = top + PAD - path[row]
    return costs, paths


@kernel
def _distinct(order: Indices, line: Indices, path: Indices) -> Indices:
    """The candidates in `order`, without those that repeat a better one or crowd its line."""
    kept = 0
    for n in order:
        same_line, repeated = 0, False
        for other in order[:kept]:
            if line[other] == line[n]:
                same_line += 1
                repeated |= (
                    abs(path[other, 0] - path[n, 0]) + abs(path[other, -1] - path[n, -1]) < 6
                )
        if same_line < PER_LINE and not repeated:
            order[kept] = n
            kept += 1
    return order[:kept]
