"""Stage 2: subsequence DTW of the query with the candidate segments, in all keys."""

from typing import NamedTuple

import numpy as np

from humdex.align.scan import CEILING, CHUNK, KEYS, STRIPES, Bytes, Indices, scan, to_bytes
from humdex.align.warp import EXIT, PAD, PITCH, SLACK, WEIGHT, Penalties, warp
from humdex.jit import kernel
from humdex.melody import Floats
from humdex.methods.base import Corpus
from humdex.methods.hum.encoding import CLASSES, HELD, POSITIONS, REST
from humdex.methods.hum.features import COLUMN_FRAMES, HOP, Frames, thinned
from humdex.methods.hum.retrieve import Segments
from humdex.methods.hum.settings import SETTINGS

FREE = 1 - SETTINGS.rest_weight  # how much cheaper it is to linger on a song's rest, or skip it
_PER_LINE = SETTINGS.per_line


class Candidates(NamedTuple):
    """Coarse alignments with passages of lines. Each field has a row for each."""

    line: Indices
    key: Floats
    """The query less the line, in semitones modulo 12."""
    cost: Floats
    """Per column."""
    rank: Indices
    """Among those of its tempo, from 0."""
    retrieval_score: Floats
    retrieval_rank: Indices
    path: Indices
    """The line's column for each of the query's frames."""

    def take(self, which: Indices | slice) -> "Candidates":
        return Candidates._make(field[which] for field in self)


def align(
    query: Frames,
    corpus: Corpus,
    segments: Segments,
    *,
    count: int,
    pace: float = 1.0,
    start_log_odds: float = 0.0,
) -> Candidates:
    """The `count` likeliest matches in those segments, the best first.

    `pace` is the query's expected speed over the song's; it may be wrong by half as much again.
    """
    symbols, kept = corpus["symbols"], thinned(query)
    rows = STRIPES * max(2, round(len(kept) * pace / COLUMN_FRAMES / STRIPES))
    picked = kept[np.linspace(0, len(kept) - 1, rows * COLUMN_FRAMES).round().astype(np.int64)]
    picked = picked.reshape(rows, COLUMN_FRAMES)
    pitch, weight = query.pitch[picked], frame_weights(query)[picked]
    weight /= weight.mean()
    by_position = np.array([*[SETTINGS.mid_phrase] * 3, 0, -start_log_odds]) + start_log_odds
    entry = np.repeat(by_position, CLASSES).astype(np.float32)
    table = _cost_table(pitch, weight, query.onset[picked].max(axis=1))

    origin = symbols.starts[segments.line]
    starts, ends = origin + segments.start, origin + segments.end
    # The right song's mean error is nearly always under half the cap, so that fills a byte. If too
    # few segments are so good, a coarser scale tells the others apart.
    for full_scale in np.array([0.5, 1.4]) * SETTINGS.error_cap:
        unit = CEILING / (rows * full_scale)
        cost, key, offsets = scan(
            *(to_bytes(table, unit), symbols.data, to_bytes(entry, unit), starts, ends),
            warp=max(1, round(SETTINGS.warp * unit)),
            drift=max(1, round(SETTINGS.key_change * unit)),
        )
        segment, chunk = _best_chunks(cost, key, offsets, SETTINGS.per_line)
        if len(np.unique(segment[cost[chunk] < CEILING])) >= min(len(starts) / 4, count):
            break
    scanned, credit = cost[chunk] / np.float32(unit), SETTINGS.retrieval_weight * segments.score
    best = np.argsort(scanned - credit[segment], kind="stable")[: count * 8 // 5]  # some repeat
    segment, chunk, scanned = segment[best], chunk[best], scanned[best]
    line = segments.line[segment]
    last = segments.start[segment] + (chunk - offsets[segment] + 1) * CHUNK

    backwards = np.zeros((3, rows), dtype=np.float32)
    backwards[PITCH] = pitch[np.arange(rows), weight.argmax(axis=1)][::-1]
    backwards[WEIGHT] = weight.mean(axis=1)[::-1]
    keys = key[chunk] * np.float32(12 / KEYS)
    costs, path = _trace(
        *(backwards, symbols.data, symbols.starts[line], symbols.ends[line], last, keys, entry),
        penalties(HOP * COLUMN_FRAMES),
    )
    # The scan and the trace err in different ways, so their mean ranks better than either.
    costs = (costs + scanned) / 2
    order = distinct(np.argsort(costs - credit[segment], kind="stable"), line, path)[:count]
    row_of_frame = np.interp(np.arange(len(query)), picked.mean(axis=1), np.arange(rows))
    return Candidates(
        line[order],
        keys[order],
        costs[order] / rows,
        _ranks((costs - credit[segment])[order]),
        segments.score[segment[order]],
        _ranks(-segments.score)[segment[order]],
        path[order].take(np.rint(row_of_frame).astype(np.intp), axis=1),
    )


def _ranks(costs: Floats) -> Indices:
    """Places in a list, the best first. Equal neighbours share one, so that copies score alike."""
    return np.maximum.accumulate(np.arange(len(costs)) * (costs != np.roll(costs, 1)))


def penalties(seconds: float) -> Penalties:
    """For steps of so many seconds."""
    step = SETTINGS.warp
    again = step * seconds / (HOP * COLUMN_FRAMES)
    return Penalties(SETTINGS.error_cap, step, again, step, SETTINGS.key_drift * seconds)


def frame_weights(query: Frames) -> Floats:
    return np.float32(SETTINGS.rest_weight) + np.float32(FREE) * query.voicing


def _cost_table(pitch: Floats, weight: Floats, onset: Floats) -> Floats:
    """By a song's symbol, the query's row and the key."""
    grid = 48  # quarter semitones, on which both the classes and the keys lie
    # Frames first: a mean over the short last axis is slow.
    interval = pitch.T[:, None].copy() - np.arange(grid, dtype=np.float32)[:, None] / 4
    error = np.abs(interval - 12 * np.rint(interval / 12))
    excess = error.clip(SETTINGS.tolerance, SETTINGS.error_cap) - SETTINGS.tolerance
    cost = (excess * weight.T[:, None]).mean(axis=0)
    sung = np.arange(CLASSES)[:, None] * (grid // CLASSES) + np.arange(KEYS) * (grid // KEYS)
    near = np.convolve(onset, (0.7, 1, 0.7), "same").clip(max=1)
    by_position = np.empty((len(POSITIONS), len(onset)), dtype=np.float32)
    by_position[:] = SETTINGS.lone_onset * (1 - near)
    by_position[[HELD, REST]] = SETTINGS.lone_onset * onset
    by_class = np.ascontiguousarray(cost[sung % grid].transpose(0, 2, 1))
    table = by_class + np.repeat(by_position[:, None, :, None], KEYS, axis=3)
    return np.asarray(table.reshape(-1, len(onset), KEYS))


@kernel
def _best_chunks(cost: Bytes, key: Bytes, offsets: Indices, most: int) -> tuple[Indices, Indices]:
    """The sequence and the number of the few cheapest chunks of each."""
    lines = len(offsets) - 1
    kept = np.full((lines, most + 2), -1)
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
    penalties: Penalties,
) -> tuple[Floats, Indices]:
    """Align the reversed query from near column `last` of each line back to its start."""
    rows = backwards.shape[1]
    low, high = np.empty(rows, dtype=np.int64), np.empty(rows, dtype=np.int64)
    costs = np.empty(len(starts), dtype=np.float32)
    paths = np.empty((len(starts), rows), dtype=np.int64)
    for n in range(len(starts)):
        top = min(last[n] + CHUNK // 2, ends[n] - starts[n]) - 1
        count = min(top + 1, 2 * CHUNK + rows * 11 // 5)
        song = np.zeros((4, PAD + count), dtype=np.float32)
        for column in range(count):
            symbol = min(symbols[starts[n] + top - column], len(entry) - 1)
            song[PITCH, PAD + column] = symbol % CLASSES * (12 / CLASSES)
            song[SLACK, PAD + column] = FREE * (symbol // CLASSES == REST)
            song[EXIT, PAD + column] = entry[symbol]
        # A cone, for 0.4 to 2.2 columns a row. It is cut short where the line begins.
        lowest = PAD + count
        for row in range(rows - 1, -1, -1):
            width = (2 * CHUNK + row * 9 // 5) // 16 * 16  # whole vectors
            high[row] = PAD + min(row * 2 // 5 + width, count)
            low[row] = lowest = max(min(high[row] - width, lowest), PAD)
        costs[n], path = warp(backwards, song, low, high, keys[n], penalties)
        for row in range(rows):
            paths[n, rows - 1 - row] = top + PAD - path[row]
    return costs, paths


@kernel
def distinct(order: Indices, line: Indices, path: Indices) -> Indices:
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
        if same_line < _PER_LINE and not repeated:
            order[kept] = n
            kept += 1
    return order[:kept]
