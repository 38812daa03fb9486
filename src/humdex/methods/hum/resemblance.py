"""Whether two pieces share a melody: excerpts of one are searched for in the other."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from humdex.align.scan import Indices
from humdex.melody import Floats, Melody
from humdex.methods.base import Scores
from humdex.methods.hum.features import HOP, to_frames
from humdex.methods.hum.hits import Excerpt, Hits, excerpts, find_hits
from humdex.methods.hum.search import SEAM, TEMPOS, Search

WINDOW = 9.0  # seconds: a hum's, which the networks know best
SHORT_WINDOW = 5.0
FEW = 3  # windows, in a memo
CHANCE = -10.0  # the log-odds from which a further excerpt supports a piece
CARRIES_ON = -4.0  # and from which it widens the passage
SUPPORT = 3.0  # the weight of the root of all support, as a chance likeness repeats with the verses
WEIGHTS = (0.9, -4.64, 5.46)
"""Of `evidence`. `python -m training.resemblance` fits them."""


def spread_excerpts(lines: Sequence[Melody], *, most: int) -> list[Excerpt]:
    """Evenly over each line. Those after the first have half as many."""
    found = []
    for source, line in enumerate(lines):
        time = to_frames(line).time
        if not len(time):
            continue
        seconds, time = len(time) * HOP, np.append(time, time[-1] + HOP)
        count = max(1, round(seconds / WINDOW))
        spans = list(pairwise(_edges(time, count)))
        wanted = min(count, max(1, most // 2) if source else most)
        spans = [spans[n] for n in (2 * np.arange(wanted) + 1) * count // (2 * wanted)]
        # An excerpt must lie within its match, and another short take begins and ends elsewhere.
        if count <= FEW and seconds > 1.2 * SHORT_WINDOW and not source:
            edges = _edges(time, max(3, round(2 * seconds / SHORT_WINDOW)))
            spans += zip(edges[:-2], edges[2:], strict=True)
        found += excerpts(line, source, spans)
    return found


def search_widely(search: Search, queries: Sequence[Excerpt], *, count: int = 64) -> Hits:
    """At all tempos. Many excerpts share out the unusual ones."""
    usual, *others = TEMPOS[1]
    tempos = [(usual, other) for other in others] if len(queries) > 2 * len(others) else TEMPOS[1:]
    return find_hits(search, queries, tempos=tempos, count=count, rivals=False)


def weigh(hits: Hits, queries: Sequence[Excerpt], pieces: Indices) -> tuple[Scores, Indices]:
    """The log-odds that each line's piece shares a melody with the query, among 2,000 songs.

    `pieces` says which lines belong together; the one that matched best gets the score. Also
    returns the line of the query that each one matched.
    """
    table = np.full((7, len(pieces)), np.nan, np.float32)
    table[0], sources = -np.inf, np.zeros(len(pieces), np.int64)
    for own in by_piece(hits, pieces):
        table[:, own.line[0]] = np.dot(WEIGHTS, evidence(own, queries)), *_passage(own, queries)
        sources[own.line[0]] = queries[own.excerpt[0]].source
    return Scores(*table), sources


def by_piece(hits: Hits, pieces: Indices) -> Iterator[Hits]:
    """For each piece, its best hit by each excerpt, the best first."""
    order = np.lexsort((-hits.log_odds, pieces[hits.line]))
    starts = np.flatnonzero(np.diff(pieces[hits.line[order]], prepend=-1))
    for own in np.split(order, starts)[1:]:
        yield hits.take(own[np.sort(np.unique(hits.excerpt[own], return_index=True)[1])])


def evidence(hits: Hits, queries: Sequence[Excerpt]) -> tuple[float, float, float]:
    """The strength of one piece's hits, the log of the number of tries, and 1.

    Music that a better hit has used, in either piece, is no new support.
    """
    support = 0.0
    if len(hits.line) > 1:
        spans = np.array([(queries[n].start, queries[n].end) for n in hits.excerpt])
        fresh = (1 - _overlap(*spans.T)) * (1 - _overlap(hits.start, hits.end))
        support = (fresh * np.logaddexp(hits.log_odds - CHANCE, 0))[1:].sum()
    tries = max(sum(query.end - query.start for query in queries) / WINDOW, 1)
    return float(hits.log_odds[0] + SUPPORT * (np.sqrt(support + 1) - 1)), float(np.log(tries)), 1


def _overlap(start: Floats, end: Floats) -> Floats:
    """The largest share of each span that an earlier one covers."""
    shared = np.minimum(end[:, None], end) - np.maximum(start[:, None], start)
    return np.asarray(np.tril(shared / (end - start)[:, None], -1).max(axis=1))


def _passage(hits: Hits, queries: Sequence[Excerpt]) -> tuple[float, ...]:
    """The first hit, widened by those that carry on from it in both pieces, as `Scores` has it."""
    first = queries[hits.excerpt[0]]
    start, end, query_start, query_end = hits.start[0], hits.end[0], first.start, first.end
    likely: list[int] = np.flatnonzero(hits.log_odds > CARRIES_ON).tolist()
    own: list[Excerpt] = [queries[n] for n in hits.excerpt]
    for n in sorted(likely, key=lambda n: abs(own[n].start - first.start)):
        query = own[n]
        if query.start > first.start:
            if max(abs(query.start - query_end), abs(hits.start[n] - end)) < SEAM:
                end, query_end = hits.end[n], query.end
        elif max(abs(query.end - query_start), abs(hits.end[n] - start)) < SEAM:
            start, query_start = hits.start[n], query.start
    return start, end, hits.transposition[0], hits.tempo[0], query_start, query_end


def _edges(time: Floats, count: int) -> list[float]:
    return [float(time[n * (len(time) - 1) // count]) for n in range(count + 1)]
