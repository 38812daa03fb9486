"""Versions of one tune in a whole library: a cheap form of `resemblance`, and clustering."""

import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from humdex.align.scan import Indices
from humdex.melody import Melody
from humdex.methods.hum import encoding
from humdex.methods.hum.hits import Excerpt, Hits, find_hits
from humdex.methods.hum.resemblance import search_widely, spread_excerpts, weigh
from humdex.methods.hum.search import Search

VERSION = 2  # rises with any change to the links that are found, here or in `resemblance`
LARGE = 1_000_000  # codes: 2,500 pop songs
EXCERPTS = 12
GLANCED = 5
PROMISING = 0.0  # log-odds
LINKED = 8.0  # far above even odds, since one wrong link makes many wrong pairs
DENSITY = 0.25  # the share of the pairs between two sets that must be linked


def find_versions(
    search: Search, lines: Sequence[Melody], among: Indices, pieces: Indices
) -> dict[int, float]:
    """The pieces that may share a melody with `lines`, and the log-odds that they do.

    `among` are the library's lines that are searched, and `pieces` says which belong together.
    """
    if lines[0].notes is not None and search.codes > LARGE:
        queries = spread_excerpts(lines[:1], most=GLANCED)
        hits = _glance(search.among(among), queries, pieces)
    else:
        queries = spread_excerpts(lines, most=EXCERPTS)
        hits = search_widely(search.among(among), queries, count=24)
    scores, _ = weigh(hits, queries, pieces)
    likely = scores.score > 0
    return dict(zip(pieces[likely].tolist(), scores.score[likely].tolist(), strict=True))


def _glance(search: Search, queries: Sequence[Excerpt], pieces: Indices) -> Hits:
    """For scores, which have no errors of pitch: every other excerpt finds the few worth a look."""
    first = min(len(queries) // 2, 1)
    quick = replace(search, settings=replace(search.settings, segments=40))
    probed = find_hits(quick, queries[first::2], tempos=[(1.0,)], count=10, rivals=False)
    probed = probed.take(probed.log_odds > PROMISING)
    chosen = np.flatnonzero(np.isin(pieces, pieces[probed.line]))
    others, count = queries[1 - first :: 2], 2 * len(chosen)
    hits = find_hits(search.among(chosen), others, tempos=[(1.0,)], count=count, rivals=False)
    return Hits.joined(
        [
            probed._replace(excerpt=2 * probed.excerpt + first),
            hits._replace(excerpt=2 * hits.excerpt + 1 - first, line=chosen[hits.line]),
        ]
    )


def cluster(links: Mapping[tuple[int, int], float]) -> Iterator[tuple[int, int]]:
    """Pairs that join the pieces into sets, by average linkage from the surest link down.

    A medley is linked to several tunes, so one link alone cannot join two large sets.
    """
    sure = sorted((pair for pair in links if links[pair] > LINKED), key=lambda p: (-links[p], p))
    neighbours = defaultdict(set)
    for one, other in sure:
        neighbours[one].add(other)
        neighbours[other].add(one)
    sets = {piece: {piece} for piece in neighbours}
    for one, other in sure:
        a, b = sets[one], sets[other]
        if a is not b and sum(len(neighbours[piece] & b) for piece in a) > DENSITY * len(a) * len(
            b
        ):
            a |= b
            sets |= dict.fromkeys(b, a)
            yield one, other


def fingerprint(search: Search) -> str:
    """Names all that `find_versions` depends on."""
    networks = (zlib.crc32(path.read_bytes()) for path in (search.encoder, search.reranker))
    return f"{VERSION} {encoding.VERSION} {list(networks)} {search.settings}"
