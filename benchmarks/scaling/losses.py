"""The hums that a search misses and a scan of every line, in every key, finds."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np

from benchmarks.retrieval import out_of_fold, song_names
from humdex import Library, Melody
from humdex.evaluation.metrics import rank_of
from humdex.formats.tables import ListRow
from humdex.library import Ranking
from humdex.methods.base import Corpus, Scores
from humdex.methods.hum import HumMethod
from humdex.methods.hum.habits import Habits
from humdex.methods.hum.places import Places, Probe, find_places
from humdex.methods.hum.search import Search

EVERY = 10**9  # places, which gives each line whole

Hums = list[tuple[ListRow, Melody]]


@dataclass(frozen=True)
class WiderSearch(Search):
    lines: tuple[int, ...] | None
    """To scan whole, beside the usual places; or None for all lines."""

    def places(self, probe: Probe, lines: np.ndarray, count: int) -> Places:
        whole = np.arange(len(self.corpus["sketch"])) if self.lines is None else self.lines
        everywhere = find_places(probe, self.corpus, np.union1d(lines, whole), EVERY)
        added = [column[np.isin(everywhere.line, whole)] for column in everywhere]
        usual = super().places(probe, lines, count)
        return Places._make(map(np.concatenate, zip(usual, added, strict=True)))


@dataclass(frozen=True)
class Wider(HumMethod):
    name: ClassVar[str] = "wider"
    lines: tuple[int, ...] | None = None

    def compare(self, query: Melody, corpus: Corpus, *, from_start: bool = False) -> Scores:
        networks = Path(self.network), Path(self.listener)
        return WiderSearch(corpus, *networks, Habits(), from_start, self.lines).run(query)


def count_losses(library: Library, hums: Hums) -> tuple[int, int]:
    """Out of fold, the hums whose song is in the top 10, and those that a full scan would add.

    A full scan takes many seconds. So it is run only if a scan of the hum's own song finds it.
    """
    first = library.rank(hums[0][1])
    names, snapshot = song_names(library, first), first.snapshot

    def finds(method: HumMethod, query: ListRow, hum: Melody) -> bool:
        ranking = Ranking.of(hum, snapshot, out_of_fold(method, query), from_start=False)
        return (rank_of(ranking.song_scores, names == query.song) or np.inf) <= 10

    found = lost = 0
    for query, hum in hums:
        if finds(HumMethod(), query, hum):
            found += 1
        else:
            own = tuple(snapshot.rows[(names == query.song)[first.songs]])
            lost += finds(Wider(lines=own), query, hum) and finds(Wider(), query, hum)
    return found, lost
