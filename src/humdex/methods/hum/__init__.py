"""The default method: scan the library, align the best places closely, and weigh the evidence.

A score is the log-odds of the line against "none of these", in a library of `REFERENCE_SONGS`.
"""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from humdex.errors import UsageError
from humdex.melody import Melody
from humdex.methods.base import Corpus, Encoded, Lesson, Method, Scores, pack
from humdex.methods.hum import encoding, sketch
from humdex.methods.hum.habits import Habits
from humdex.networks import WEIGHTS

REFERENCE_SONGS = 2000
NONE_OF_THESE = 0.3  # 0 in training; a search takes further looks, which find further rivals
LOOKALIKES = 400  # a small collection is of one taste, so false matches thin out only so far
CERTAIN_START = 0.998
LESSON_ODDS = -5.0  # a hum that fits its song worse than this was confirmed by mistake


@dataclass(frozen=True)
class HumMethod(Method):
    name: ClassVar[str] = "hum"
    scanned: ClassVar[str | None] = "sketch"

    start_share: float = Habits.from_start
    """The share of hums that begin where the song does."""
    tempo: float = Habits.tempo
    tempo_spread: float = Habits.tempo_spread
    """Mean and deviation of a hum's speed over its song's, as powers of two."""
    network: str = ""
    listener: str = ""
    """ONNX files to weigh the evidence and to make a query's profile, in place of our own."""

    def __post_init__(self) -> None:
        if not (0 < self.start_share < 1 and self.tempo_spread > 0 and np.isfinite(self.tempo)):
            raise UsageError("start_share must lie between 0 and 1, and tempo_spread above 0")
        for file in (self.network, self.listener):
            if file and not Path(file).is_file():
                raise UsageError(f"there is no network at {file}")

    @property
    def encoding(self) -> str:
        return f"hum-{encoding.VERSION}-{sketch.checksum():08x}"

    def encode(self, melody: Melody) -> Encoded:
        return encoding.encode(melody)

    def compare(self, query: Melody, corpus: Corpus, *, from_start: bool = False) -> Scores:
        from humdex.methods.hum.search import Search  # only a search needs Numba

        habits = replace(self._habits, from_start=CERTAIN_START) if from_start else self._habits
        network = Path(self.network) if self.network else WEIGHTS / "matcher.onnx"
        listener = Path(self.listener) if self.listener else sketch.LISTENER
        return Search(corpus, network, listener, habits, from_start).run(query)

    def confidence(self, song_scores: NDArray[np.float64]) -> NDArray[np.float64]:
        """By Bayes' rule, with all songs equally likely: the more songs, the less each is."""
        none = NONE_OF_THESE + np.log((len(song_scores) + LOOKALIKES) / REFERENCE_SONGS)
        top = max(song_scores.max(), none)
        odds = np.exp(song_scores - top)
        return np.asarray(odds / (odds.sum() + np.exp(none - top)))

    def lesson(self, hum: Melody, lines: Sequence[Melody]) -> Lesson:
        if not lines:
            return {}
        corpus = pack([self.encode(line) for line in lines])
        found = HumMethod(network=self.network, listener=self.listener).compare(hum, corpus)
        best = int(found.score.argmax())
        if found.start is None or found.tempo is None or found.score[best] < LESSON_ODDS:
            return {}
        into_song = found.start[best] - corpus["clock"][best][0, 1]
        return {"at_start": float(into_song < 1), "tempo": float(np.log2(found.tempo[best]))}

    def adapted(self, lessons: Sequence[Lesson]) -> "HumMethod":
        start_share, tempo, tempo_spread = astuple(self._habits.after(lessons))
        return replace(self, start_share=start_share, tempo=tempo, tempo_spread=tempo_spread)

    @property
    def _habits(self) -> Habits:
        return Habits(self.start_share, self.tempo, self.tempo_spread)
