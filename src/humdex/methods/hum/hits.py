"""Music that is too long or too mixed to be one query: short windows of it, and all they match."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from humdex.align.scan import Indices
from humdex.melody import Floats, Melody, Notes
from humdex.methods.hum.calibrate import ceiling
from humdex.methods.hum.features import HOP
from humdex.methods.hum.rerank import describe, rerank
from humdex.methods.hum.retrieve import SMALL_CODES
from humdex.methods.hum.search import Search, query_span
from humdex.methods.hum.windows import Window, cut_query
from humdex.parallel import map_steps

FEWEST_NOTES = 5
SHORTEST = 2.0  # seconds
USUAL_RANKS = 5, 50  # after alignment and after retrieval, of a match that is in doubt


class Excerpt(NamedTuple):
    """A window of one of the query's lines."""

    window: Window
    source: int
    """Which line."""
    start: float
    end: float
    """Seconds in it."""
    ceiling: float
    """The log-odds that its information allows."""


class Hits(NamedTuple):
    """Passages of the library that excerpts match. Each field has a row for each."""

    excerpt: Indices
    line: Indices
    log_odds: Floats
    start: Floats
    end: Floats
    transposition: Floats
    tempo: Floats

    @classmethod
    def joined(cls, parts: Iterable["Hits"]) -> "Hits":
        none = (*np.zeros((2, 0), np.int64), *np.zeros((5, 0), np.float32))
        return cls._make(map(np.concatenate, zip(none, *parts, strict=True)))

    def take(self, which: np.ndarray) -> "Hits":
        return Hits._make(field[which] for field in self)


def cut(melody: Melody, start: float, end: float) -> Melody:
    """Those seconds of a melody, on a clock that begins with them."""
    part = melody[round(start / melody.hop) : round(end / melody.hop)]
    if (notes := melody.notes) is None:
        return part
    notes = notes[(notes.end > start) & (notes.start < end)]
    starts, ends = (x.clip(start, end) - start for x in (notes.start, notes.end))
    return replace(part, notes=Notes(starts, ends, notes.pitch))


def excerpts(line: Melody, source: int, spans: Iterable[tuple[float, float]]) -> list[Excerpt]:
    """One for each span that holds enough to search for, or several if its notes are very quick."""
    found = []
    for start, end in spans:
        windows, bits = cut_query(cut(line, start, end))
        most = ceiling(bits)
        for window in windows:
            frames = window.frames
            if len(frames.note_starts) >= FEWEST_NOTES and len(frames) * HOP >= SHORTEST:
                first, last = (start + query_span(window)).tolist()
                found.append(Excerpt(replace(window, opens=False), source, first, last, most))
    return found


def find_hits(
    search: Search,
    queries: Sequence[Excerpt],
    *,
    tempos: Sequence[Sequence[float]],
    count: int,
    rivals: bool = True,
) -> Hits:
    """About `count` for each excerpt. They take turns at the lists of `tempos`.

    Without `rivals`, all hits are given one rank in a library of one size. Their log-odds then
    depend only on the two passages.
    """
    codes = search.codes if rivals else SMALL_CODES

    def hits_of(number: int) -> Hits:
        window = queries[number].window
        found = search.candidates(window, {}, tempos[number % len(tempos)], count)
        if not rivals:
            ranks = (np.full_like(found.rank, rank) for rank in USUAL_RANKS)
            found = found._replace(rank=next(ranks), retrieval_rank=next(ranks))
        shortlist = describe(window, found, search.corpus, search.priors, codes=codes)
        log_odds = rerank(shortlist, search.priors, search.reranker)
        # Each by itself, so that a better hit costs it nothing. Not quite flat, to keep the order.
        log_odds -= 0.9 * np.maximum(log_odds - queries[number].ceiling, 0)
        return Hits(np.full(len(log_odds), number), found.line, log_odds, *shortlist.passage)

    return Hits.joined(map_steps(hits_of, range(len(queries) if search.codes else 0)))
