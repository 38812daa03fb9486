"""The default method: retrieve, align, rerank and calibrate (docs/maintainers/matcher.md).

A score is the log-odds of the line against "none of these", in a library of 2,000 songs.
"""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from numpy.typing import NDArray

from humdex.errors import UsageError
from humdex.melody import Melody
from humdex.methods.base import Corpus, Encoded, Lesson, Method, Scores, pack
from humdex.methods.hum import calibrate, embedding, encoding
from humdex.methods.hum.priors import Priors
from humdex.methods.hum.settings import SETTINGS, Settings

if TYPE_CHECKING:
    from humdex.methods.hum.search import Search

CERTAIN_START = 0.998
NO_LIKENESS = -5.0  # log-odds: such a match is in no group, and its confirmation was a mistake


@dataclass(frozen=True)
class HumMethod(Method):
    name: ClassVar[str] = "hum"
    scanned: ClassVar[str | None] = "codes"
    settings: ClassVar[Settings] = SETTINGS

    start_share: float = Priors.start_share
    """The share of hums that begin where the song does."""
    tempo: float = Priors.tempo
    tempo_spread: float = Priors.tempo_spread
    """Mean and deviation of a hum's speed over its song's, as powers of two."""
    network: str = ""
    listener: str = ""
    """ONNX files of a reranker and a query encoder, in place of our own."""

    def __post_init__(self) -> None:
        if not (0 < self.start_share < 1 and self.tempo_spread > 0 and np.isfinite(self.tempo)):
            raise UsageError("start_share must lie between 0 and 1, and tempo_spread above 0")
        for file in (self.network, self.listener):
            if file and not Path(file).is_file():
                raise UsageError(f"there is no network at {file}")

    @property
    def encoding(self) -> str:
        return f"hum-{encoding.VERSION}-{embedding.checksum():08x}"

    def encode(self, melody: Melody) -> Encoded:
        return encoding.encode(melody)

    def compare(self, query: Melody, corpus: Corpus, *, from_start: bool = False) -> Scores:
        priors = replace(self._priors, start_share=CERTAIN_START) if from_start else self._priors
        return self.search(corpus, priors).run(query)

    def search(self, corpus: Corpus, priors: Priors) -> "Search":
        from humdex.methods.hum.rerank import RERANKER  # only a search needs Numba
        from humdex.methods.hum.search import Search

        encoder = Path(self.listener or embedding.QUERY_ENCODER)
        return Search(corpus, priors, encoder, Path(self.network or RERANKER), self.settings)

    def confidence(self, song_scores: NDArray[np.float64]) -> NDArray[np.float64]:
        return calibrate.probabilities(song_scores, calibrate.shipped())

    def groups(self, corpus: Corpus, scores: Scores, lines: NDArray[np.int64]) -> NDArray[np.int64]:
        from humdex.methods.hum.grouping import group

        leaders = np.arange(len(lines))
        if scores.start is not None and scores.end is not None:
            start, end = (np.asarray(x[lines], np.float32) for x in (scores.start, scores.end))
            likely = np.flatnonzero((scores.score[lines] > NO_LIKENESS) & np.isfinite(start))
            search = self.search(corpus, Priors())
            leaders[likely] = likely[group(search, lines[likely], start[likely], end[likely])]
        return leaders

    def lesson(self, hum: Melody, lines: Sequence[Melody]) -> Lesson:
        if not lines:
            return {}
        corpus = pack([self.encode(line) for line in lines])
        found = HumMethod(network=self.network, listener=self.listener).compare(hum, corpus)
        best = int(found.score.argmax())
        if found.start is None or found.tempo is None or found.score[best] < NO_LIKENESS:
            return {}
        into_song = found.start[best] - corpus["clock"][best][0, 1]
        return {"at_start": float(into_song < 1), "tempo": float(np.log2(found.tempo[best]))}

    def adapted(self, lessons: Sequence[Lesson]) -> "HumMethod":
        start_share, tempo, tempo_spread = astuple(self._priors.after(lessons))
        return replace(self, start_share=start_share, tempo=tempo, tempo_spread=tempo_spread)

    @property
    def _priors(self) -> Priors:
        return Priors(self.start_share, self.tempo, self.tempo_spread)
