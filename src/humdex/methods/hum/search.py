"""The pipeline: retrieve, align, rerank and calibrate, with a second pass while in doubt."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from humdex.melody import Floats, Melody
from humdex.methods.base import Corpus, Packed, Scores
from humdex.methods.hum import calibrate
from humdex.methods.hum.align import Candidates, align, distinct
from humdex.methods.hum.embedding import QUERY_ENCODER
from humdex.methods.hum.features import HOP
from humdex.methods.hum.priors import Priors
from humdex.methods.hum.rerank import RERANKER, Shortlist, describe, rerank
from humdex.methods.hum.retrieve import Segments, count_codes, retrieve
from humdex.methods.hum.settings import SETTINGS, Settings
from humdex.methods.hum.windows import Window, cut_query
from humdex.parallel import map_steps

Table = NDArray[np.float32]
"""The fields of `Scores` as rows, with a column per line."""
Retrieved = dict[float, tuple[Segments, Floats]]
"""By tempo, what one window retrieved."""

# Half an octave apart, since an alignment strays that far; the likeliest first. Dance tunes are
# often written without a tempo, so a quick query may be several times as quick as its score.
TEMPOS = ((1.0,), (1.0, 1.41, 0.71, 2.0, 0.5))
QUICK_TEMPOS = ((1.0, 2.0), (1.0, 2.0, 4.0, 1.41, 2.83, 0.71))
UNRANKED = -25.0  # no line that made a shortlist has lower log-odds, and no other line higher
BATCH = 42  # candidates: a first pass's, or a few milliseconds of a thread's work
SEAM = 3.0  # seconds between one window's match and the next that still make one match


@dataclass(frozen=True)
class Search:
    corpus: Corpus
    priors: Priors = field(default_factory=Priors)
    encoder: Path = QUERY_ENCODER
    reranker: Path = RERANKER
    settings: Settings = SETTINGS

    @cached_property
    def codes(self) -> int:
        """The size of the library."""
        return count_codes(self.corpus)

    def among(self, lines: NDArray[np.int64]) -> "Search":
        """The same search of only those lines, numbered from 0. It never uses a cluster."""
        some = {name: Packed.take(array, lines) for name, array in self.corpus.items()}
        return replace(self, corpus=some)

    def run(self, query: Melody) -> Scores:
        tables, bits = self.tables(query)
        if not len(tables):
            return Scores(np.full(len(self.corpus["codes"]), -np.inf))
        return Scores(_calibrated(tables, bits), *_passages(tables))

    def tables(self, query: Melody) -> tuple[Table, float]:
        """A table for each of the query's windows, and its bits of information."""
        windows, bits = cut_query(query)
        jobs: list[tuple[Window, Retrieved]] = [(window, {}) for window in windows]
        tables = np.zeros((0, 0, 0), dtype=np.float32)
        for number in range(len(self.settings.shortlists) if windows else 0):
            tables = self._pass(jobs, number)
            if _calibrated(tables, np.inf).max() >= self.settings.settled:
                break
        return tables, bits

    def shortlist(self, window: Window, retrieved: Retrieved, *, number: int) -> Candidates:
        """The candidates of one pass. `retrieved` keeps what the next pass can use again."""
        tempos = (QUICK_TEMPOS if window.slowed > 1 else TEMPOS)[number]
        return self.candidates(window, retrieved, tempos, self.settings.shortlists[number])

    def candidates(
        self, window: Window, retrieved: Retrieved, tempos: Sequence[float], count: int
    ) -> Candidates:
        """About `count` aligned passages, shared out among the tempos by their priors."""
        shares = np.exp(
            -(self.priors.deviations(np.array(tempos, "f4")) ** 2) / 2 / window.slowed**4
        )
        counts = np.ceil(count * shares / shares.sum()).astype(int)
        start = self.priors.start_log_odds * window.opens
        earlier = retrieved[1.0][1] if retrieved else None

        def at_tempo(tempo: float, share: float, count: int) -> Candidates:
            query, pace = window.frames, tempo / window.slowed
            if tempo not in retrieved:
                retrieved[tempo] = retrieve(
                    *(query, self.corpus),
                    encoder=self.encoder,
                    pace=pace,
                    start_log_odds=start,
                    share=share,
                    earlier=earlier,
                    settings=self.settings,
                )
            segments, _ = retrieved[tempo]
            return align(query, self.corpus, segments, count=count, pace=pace, start_log_odds=start)

        jobs = list(zip(tempos, shares / shares.max(), counts, strict=True))
        found = map_steps(lambda job: at_tempo(*job), jobs)
        pooled = Candidates._make(map(np.concatenate, zip(*found, strict=True)))
        order = distinct(np.argsort(pooled.rank, kind="stable"), pooled.line, pooled.path)
        return pooled.take(order)

    def describe(self, window: Window, found: Candidates, *, number: int) -> Shortlist:
        return describe(
            window, found, self.corpus, self.priors, pass_number=number, codes=self.codes
        )

    def _pass(self, jobs: list[tuple[Window, Retrieved]], number: int) -> Table:
        return np.array(map_steps(lambda job: self._table(*job, number=number), jobs))

    def _table(self, window: Window, retrieved: Retrieved, *, number: int) -> Table:
        table = np.full((7, len(self.corpus["codes"])), np.nan, dtype=np.float32)
        if not self.codes:
            table[0] = -np.inf
            return table
        shortlist = self.shortlist(window, retrieved, number=number)
        # Lines that no shortlist holds keep the order of their retrieval.
        table[0] = UNRANKED - 1 + retrieved[1.0][1] / 1000

        def rerank_batch(first: int) -> Floats:
            some = shortlist.take(slice(first, first + BATCH))
            inputs = self.describe(window, some, number=number)
            return np.vstack([rerank(inputs, self.priors, self.reranker), inputs.passage])

        found = np.hstack(map_steps(rerank_batch, range(0, len(shortlist.line), BATCH)))
        log_odds, passage = found[0], found[1:]
        log_odds = np.maximum(log_odds, UNRANKED + 1 / (1 + np.abs(log_odds)))
        order = np.argsort(-log_odds, kind="stable")
        best = order[np.unique(shortlist.line[order], return_index=True)[1]]
        table[:5, shortlist.line[best]] = np.vstack([log_odds, passage])[:, best]
        table[5:, shortlist.line[best]] = query_span(window)[:, None]
        return table


def query_span(window: Window) -> Floats:
    """The seconds of the query at which a window starts and ends."""
    return np.asarray((window.frames.time[[0, -1]] + [0, HOP]) / window.slowed, np.float32)


def _calibrated(tables: Table, bits: float) -> Floats:
    return calibrate.calibrate(tables[:, 0], tables[:, 1], tables[:, 2], bits, calibrate.shipped())


def _passages(tables: Table) -> Table:
    """Per line, where its best window matched, widened by the neighbours that carry on from it."""
    if len(tables) == 1:
        return tables[0, 1:]
    best = tables[:, 0].argmax(axis=0)
    passages = np.take_along_axis(tables, best[None, None], axis=0)[0, 1:]
    start, end = passages[:2]
    starts, ends = passages[0::4], passages[1::4]  # in the line, and in the query
    for number, table in enumerate(tables):
        np.copyto(ends, table[2::4], where=(number > best) & (np.abs(table[1] - end) < SEAM))
    for number, table in reversed(list(enumerate(tables))):
        np.copyto(starts, table[1::4], where=(number < best) & (np.abs(table[2] - start) < SEAM))
    return passages
