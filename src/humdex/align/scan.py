"""Subsequence DTW of one query against many sequences, in 16 keys at once, on bytes.

Steps are 1:1, 1:2 and 2:1, so a column (one frame of a sequence) depends only on the two before
it. As in Farrar's striped Smith-Waterman (2007), the query is cut into stripes that lie side by
side in a vector, here with 16 keys each, and its costs are looked up per symbol. Where one stripe
hands over to the next, a path may move to a neighbouring key.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from humdex.align.vectors import BYTE_LANES, load, shuffler, splat, store
from humdex.jit import kernel

Bytes = NDArray[np.uint8]
Indices = NDArray[np.int64]

KEYS = 16
STRIPES = BYTE_LANES // KEYS
CHUNK = 16
"""The best path is reported for each run of this many columns."""
CEILING = 255
"""Costs stop here."""

_LANE = np.arange(BYTE_LANES)
_next_stripe = shuffler(np.where(_LANE < KEYS, BYTE_LANES, _LANE - KEYS).tolist())
_key_above = shuffler((_LANE // KEYS * KEYS + (_LANE + 1) % KEYS).tolist())
_key_below = shuffler((_LANE // KEYS * KEYS + (_LANE - 1) % KEYS).tolist())


def scan(
    costs: Bytes,
    symbols: Bytes,
    entry: Bytes,
    starts: Indices,
    ends: Indices,
    *,
    warp: int,
    drift: int,
) -> tuple[Bytes, Bytes, Indices]:
    """Align the whole query with any stretch of each sequence `symbols[starts[i]:ends[i]]`.

    `costs[symbol, row, key]` is the cost of matching a row of the query; the rows number a
    multiple of `STRIPES`, and at least twice that. `entry[symbol]` is the cost of starting on a
    symbol, `warp` that of a step other than 1:1, and `drift` that of a change of key.

    Returns the cost and final key of the best path that ends in each chunk, and offsets such that
    sequence `i` owns the chunks from `offsets[i]` up to `offsets[i + 1]`.
    """
    kinds, rows, keys = costs.shape
    if keys != KEYS or rows % STRIPES or rows < 2 * STRIPES or len(entry) != kinds:
        raise ValueError(f"costs of shape {costs.shape} do not fit the scan")
    striped = aligned_bytes(costs.size).reshape(kinds, -1, STRIPES, KEYS)
    striped[:] = costs.reshape(kinds, STRIPES, -1, KEYS).swapaxes(1, 2)
    offsets = np.concatenate([[0], np.cumsum(-((starts - ends) // CHUNK))])
    best, key = np.empty((2, offsets[-1]), dtype=np.uint8)
    state = aligned_bytes(2 * rows * KEYS + BYTE_LANES)
    _scan(striped.ravel(), symbols, entry, starts, ends, warp, drift, state, best, key)
    return best, key, offsets


def to_bytes(costs: NDArray[np.floating[Any]], unit: float) -> Bytes:
    """At `unit` steps of a byte for a cost of 1."""
    return _to_bytes(costs.astype(np.float32, copy=False).ravel(), float(unit)).reshape(costs.shape)


@kernel
def _to_bytes(costs: NDArray[np.float32], unit: float) -> Bytes:
    steps = np.empty(len(costs), dtype=np.uint8)
    for n in range(len(costs)):
        steps[n] = min(max(np.rint(costs[n] * np.float32(unit)), 0), CEILING)
    return steps


def aligned_bytes(size: int) -> Bytes:
    """A load that straddles two cache lines takes twice as long."""
    spare = np.empty(size + BYTE_LANES, dtype=np.uint8)
    return spare[-spare.ctypes.data % BYTE_LANES :][:size]


@kernel
def _scan(
    costs: Bytes,
    symbols: Bytes,
    entry: Bytes,
    starts: Indices,
    ends: Indices,
    warp_cost: int,
    drift_cost: int,
    state: Bytes,
    best: Bytes,
    key: Bytes,
) -> None:
    rows = len(costs) // len(entry) // BYTE_LANES
    last = rows - 1
    warp, drift, closed = splat(state, warp_cost), splat(state, drift_cost), splat(state, CEILING)
    chunk = 0
    for sequence in range(len(starts)):
        state[:] = CEILING
        newer, older = 0, rows
        handed = closed
        for first in range(starts[sequence], ends[sequence], CHUNK):
            lowest = closed
            for column in range(first, min(first + CHUNK, ends[sequence])):
                symbol = min(symbols[column], len(entry) - 1)
                table = symbol * rows
                # What the row above each stripe's first holds, one and two columns back.
                two_back = handed
                edge = load(state, newer + last)
                moved = min(_key_above(edge, edge), _key_below(edge, edge)) + drift
                one_back = handed = _next_stripe(min(edge, moved), splat(state, entry[symbol]))
                straight = load(state, newer + last - 1) + load(costs, table + last)
                straight = _next_stripe(straight, closed)
                for row in range(rows):
                    cost = load(costs, table + row)
                    warped = min(two_back, straight) + (cost + warp)
                    straight = one_back + cost
                    one_back, two_back = load(state, newer + row), load(state, older + row)
                    store(state, older + row, min(straight, warped))
                newer, older = older, newer
                lowest = min(lowest, load(state, newer + last))
            store(state, 2 * rows, lowest)
            winner = (CEILING + 1) * KEYS
            for lane in range(KEYS):
                winner = min(winner, int(state[len(state) - KEYS + lane]) * KEYS + lane)
            best[chunk], key[chunk] = winner // KEYS, winner % KEYS
            chunk += 1
