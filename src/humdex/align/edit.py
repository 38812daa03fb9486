"""The whole of a query against the best part of a line, where symbols are equal or they are not."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from humdex.align.batches import (
    Alignments,
    Lines,
    Spans,
    blank_rows,
    deal,
    gather,
    narrowest,
    scatter,
)
from humdex.align.vectors import if_equal, if_less, load, splat, store
from humdex.errors import UsageError
from humdex.jit import kernel

SCALE = 4  # a cost in halves or quarters becomes a whole number


def subsequence_dtw(query: ArrayLike, lines: Lines, *, from_start: bool = False) -> Alignments:
    """Subsequence DTW (Müller 2007) on strings of small integers. The value is a distance.

    Steps are 1:1, 1:0 and 0:1, and a cell costs the edit distance between its two symbols: 0 or 1.
    """
    return _search(query, lines, None, from_start)


def edit_distance(
    query: ArrayLike, lines: Lines, *, repeat_cost: float = 1, from_start: bool = False
) -> Alignments:
    """The fewest substitutions, insertions and deletions that make the query occur in each line.

    Passing over a symbol that repeats the one before it costs `repeat_cost` instead of 1.
    """
    if not 0 <= repeat_cost <= 1:
        raise UsageError("repeat_cost must be between 0 and 1")
    return _search(query, lines, repeat_cost, from_start)


def _search(query: ArrayLike, lines: Lines, repeat: float | None, from_start: bool) -> Alignments:
    query = np.array(query, dtype=np.int16)
    spans = Spans.of(lines, np.int16)
    largest = max(SCALE * (2 * len(query) + 4), spans.length.max())
    costs = narrowest([SCALE, SCALE * (repeat or 0)], largest=largest)
    warp = repeat is None
    distance, end = _best_ends(query, spans, costs, warp, from_start)
    end = end.astype(np.int64)
    start = np.zeros_like(end)
    if not from_start:
        # To pass over any more symbols would cost more than to miss the whole query.
        longest = len(query) + int(len(query) / repeat) + 1 if repeat else None
        before = spans.backwards(end, limit=longest)
        _, length = _best_ends(query[::-1].copy(), before, costs, warp, True)
        start = end - length.astype(np.int64)
    return Alignments.of_whole_query(query, distance / SCALE, start, end)


@kernel
def _best_ends(
    query: NDArray[np.int16], spans: Spans, costs: NDArray[Any], warp: bool, anchored: bool
) -> NDArray[Any]:
    """Rows of the least cost and of where it first ends; infinite for an empty line or query."""
    results = np.zeros((2, len(spans.first)))
    results[0] = np.inf
    if len(query) == 0:
        return results
    zero, unit, repeat = splat(costs, 0), splat(costs, costs[0]), splat(costs, costs[1])
    # Dearer than missing every symbol of the query, yet too small to overflow.
    barred = splat(costs, costs[0] * (len(query) + 1))
    skip = np.full(len(query), costs[0])
    skip[1:][query[1:] == query[:-1]] = costs[1]
    found = blank_rows(2, costs)
    for batch in deal(spans, costs):
        tile, lengths = gather(spans, batch, 0, costs)
        column = blank_rows(len(query), costs)
        above = zero
        for i in range(len(query)):
            above = barred if warp else above + splat(costs, skip[i])
            store(column, i, above)
        best, end, entry = barred, zero, zero
        for j in range(len(tile)):
            symbol = load(tile, j)
            passing = if_equal(symbol, load(tile, j - 1), repeat, unit) if j else unit
            diagonal = entry
            if anchored:
                entry = barred if warp else min(entry + passing, barred)
            above = entry
            for i in range(len(query)):
                left = load(column, i)
                cost = if_equal(symbol, splat(costs, query[i]), zero, unit)
                if warp:
                    above = min(min(min(diagonal, left), barred), above) + cost
                else:
                    above = min(min(diagonal + cost, left + passing), above + splat(costs, skip[i]))
                store(column, i, above)
                diagonal = left
            above = if_less(splat(costs, j), load(lengths, 0), above, barred)
            end, best = if_less(above, best, splat(costs, j + 1), end), min(above, best)
        store(found, 0, best)
        store(found, 1, end)
        scatter(found, batch, results)
    return results
