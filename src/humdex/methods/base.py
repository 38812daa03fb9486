"""What every method of ranking has in common."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from humdex.melody import Melody

Encoded = Mapping[str, NDArray[Any]]
"""One melody line as a method keeps it: named arrays, whose first axis may have any length."""
Quality = Literal["exact", "tied", "close", "poor"]
Lesson = Mapping[str, float]
"""What a method keeps of a confirmed hum, to adapt its weights."""


@dataclass(frozen=True)
class Packed:
    """Arrays of many lines, end to end: line `i` is `data[starts[i]:ends[i]]`.

    `starts` ascends. `data` may be a read-only memory map, and may have rows between one line's
    end and the next one's start, which belong to no line.
    """

    data: NDArray[Any]
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, line: int) -> NDArray[Any]:
        return self.data[self.starts[line] : self.ends[line]]

    def take(self, lines: NDArray[np.int64]) -> "Packed":
        """Only these lines, which ascend. No data is copied."""
        return Packed(self.data, self.starts.take(lines), self.ends.take(lines))

    @classmethod
    def of(cls, arrays: Sequence[NDArray[Any]]) -> "Packed":
        lengths = np.array([len(array) for array in arrays], dtype=np.int64)
        ends = np.cumsum(lengths)
        data = np.concatenate(arrays)
        data.flags.writeable = False  # as a memory map is, so that kernels compile only once
        return cls(data, ends - lengths, ends)


Corpus = Mapping[str, Packed]
"""One or more encoded lines, under the names that `Method.encode` gave their arrays."""


def is_built_in(method: "Method") -> bool:
    """What others' methods give is never kept: their code may change under the same name."""
    return type(method).__module__.startswith("humdex.")


def pack(lines: Sequence[Encoded]) -> Corpus:
    """A corpus in memory."""
    return {name: Packed.of([line[name] for line in lines]) for name in lines[0]}


@dataclass(frozen=True)
class Scores:
    """A comparison's outcome, one value per line. What a method cannot tell is None or NaN."""

    score: NDArray[np.floating[Any]]
    """Higher is better; -inf where the line cannot match at all."""
    start: NDArray[np.floating[Any]] | None = None
    end: NDArray[np.floating[Any]] | None = None
    """Seconds in the line."""
    transposition: NDArray[np.floating[Any]] | None = None
    """The query less the line, in semitones."""
    tempo: NDArray[np.floating[Any]] | None = None
    """The query's speed over the line's."""
    query_start: NDArray[np.floating[Any]] | None = None
    query_end: NDArray[np.floating[Any]] | None = None
    """Seconds in the query."""


class Method(ABC):
    """A named way to rank melody lines. A frozen dataclass, whose fields are its options."""

    name: ClassVar[str]
    scanned: ClassVar[str | None] = None
    """If `compare` reads just one array whole, its name. The others need not stay in memory."""

    @property
    def encoding(self) -> str:
        """Names all that `encode` depends on. Libraries keep encoded lines under this key."""
        return repr(self)

    @abstractmethod
    def encode(self, melody: Melody) -> Encoded:
        """Prepare one line of a song. Must accept any melody, even one with no pitch."""

    @abstractmethod
    def compare(self, query: Melody, corpus: Corpus, *, from_start: bool = False) -> Scores:
        """Score every line. With `from_start`, the query is known to begin where the song does."""

    def confidence(self, song_scores: NDArray[np.float64]) -> NDArray[np.float64] | None:
        """Given every song's best score, the probability that each is the one meant."""
        return None

    def groups(self, corpus: Corpus, scores: Scores, lines: NDArray[np.int64]) -> NDArray[np.int64]:
        """For each of the best lines, best first, the place of the first that is the same tune."""
        return np.arange(len(lines))

    def quality(
        self, query: Melody, score: float, song_scores: NDArray[np.float64]
    ) -> Quality | None:
        """A score in a word, for a method that has no confidence."""
        return None

    def lesson(self, hum: Melody, lines: Sequence[Melody]) -> Lesson:
        """What a confirmed hum teaches, given the lines of its song."""
        return {}

    def adapted(self, lessons: Sequence[Lesson]) -> "Method":
        """This method with its weights fitted to a library's lessons, and the same `encoding`."""
        return self
