"""Running many methods on one task, and remembering the ranks."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import humdex
from humdex.cache import cache_folder
from humdex.errors import InputError
from humdex.evaluation.running import Count, read_queries
from humdex.evaluation.tasks import Task
from humdex.formats.tables import ListRow
from humdex.library import Library, Tune
from humdex.library.paths import split_tune_id
from humdex.melody import Melody
from humdex.methods import Method
from humdex.methods.base import is_built_in
from humdex.methods.papers.chance import RandomRanking, rank_chances
from humdex.parallel import map_in_threads
from humdex.pitch import get_extractor, is_registered

Queries = tuple[ListRow, ...]
TOP = 20
VIEWS: tuple[tuple[str, Count], ...] = (
    ("canonical", "songs"),
    ("complete", "songs"),
    ("complete", "recordings"),
)
"""The canonical collection has only each song's first row in songs.csv; the complete one, all."""


@dataclass(frozen=True)
class Outcome:
    """One method on one form of the queries, in one view of the collection."""

    method: Method
    form: str
    collection: str
    count: Count
    standings: NDArray[np.int64]
    """Per query: how many items beat its song, how many others tie with it, and how many versions
    of it are in that tie. No versions means that the query failed."""

    @cached_property
    def _expected(self) -> NDArray[np.float64]:
        """Per query, the reciprocal rank and the hits up to `TOP`, over every order of the tie."""
        expected = np.zeros((len(self.standings), 1 + TOP))
        for row, (better, tied, versions) in zip(expected, self.standings, strict=True):
            if versions:
                chances = np.pad(rank_chances(tied + versions, relevant=versions), (better, TOP))
                row[0] = chances @ (1 / np.arange(1, len(chances) + 1))
                row[1:] = np.cumsum(chances[:TOP])
        return expected

    @property
    def reciprocals(self) -> NDArray[np.float64]:
        return self._expected[:, 0]

    @property
    def mrr(self) -> float:
        return float(self.reciprocals.mean())

    @property
    def mrr_ties_last(self) -> float:
        """As `humdex eval` counts."""
        better, tied, versions = self.standings.T
        return float(np.mean((versions > 0) / (1 + better + tied)))

    @property
    def failed(self) -> int:
        return int(np.count_nonzero(self.standings[:, 2] == 0))

    def top(self, count: int) -> float:
        return float(self._expected[:, count].mean())


@dataclass
class Grid:
    task: Task
    library: Library
    extractors: tuple[str, str]
    """For the songs, and for the queries."""
    from_start: bool
    fresh: bool
    threads: int | None
    problems: list[str] = field(default_factory=list)
    _forms: dict[str, str] = field(default_factory=dict)
    _melodies: dict[str, list[Melody | InputError]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        tunes = sorted(self.library.tunes(), key=lambda tune: tune.id)
        self.songs = {song: k for k, song in enumerate(dict.fromkeys(t.song for t in tunes))}
        self.ids = np.array([tune.id for tune in tunes])
        self.song_of = np.array([self.songs[tune.song] for tune in tunes])
        self.is_canonical = np.isin(self.ids, list(self._firsts(tunes)))
        self.has_covers = len(tunes) > len(self.songs)
        extractors = [(name, get_extractor(name).version) for name in self.extractors]
        music = [(t.source, t.duration, t.path and _file_stamp(t.path)) for t in tunes]
        self._stamp = _stamp(self.task.songs, music, extractors, self.from_start, _engine_stamp())
        # Others' code is never cached: it may change under the same name.
        self.fresh |= any(map(is_registered, self.extractors))

    def _firsts(self, tunes: list[Tune]) -> Iterator[int]:
        """For each song, the tunes of its first row that could be read."""
        waiting = {tune.song: tune.id for tune in reversed(tunes)}
        for row in self.task.songs:
            if row.song in waiting:
                own = [tune.id for tune in self.library.tunes_in(row.path) if tune.song == row.song]
                if own:
                    del waiting[row.song]
                    yield from own
        yield from waiting.values()  # named by a playlist

    def run(self, method: Method, form: str, queries: Queries) -> list[Outcome]:
        if form not in self._forms:
            self._forms[form] = _stamp(queries, self._stamp)
            causes = self._cached(form, lambda: np.array(list(self._causes(form, queries))))
            self.problems += causes.tolist()
        work = partial(self._rank_all, method, form, queries)
        standings = self._cached(form, work, method) if is_built_in(method) else work()
        views = VIEWS if self.has_covers else VIEWS[:1]
        return [Outcome(method, form, *view, standings[:, k]) for k, view in enumerate(views)]

    def _cached(self, form: str, work: Callable[[], NDArray[Any]], *key: object) -> NDArray[Any]:
        path = cache_folder() / "experiments" / f"{_stamp((), self._forms[form], key)}.npy"
        if not self.fresh:
            with suppress(OSError, ValueError, EOFError):  # missing, or cut short by a crash
                return np.asarray(np.load(path))
        result = work()
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, result)
        return result

    def _extract(self, form: str, queries: Queries) -> list[tuple[ListRow, Melody | InputError]]:
        if form not in self._melodies:
            extractor = self.extractors[1]
            self._melodies[form] = read_queries(queries, extractor=extractor, threads=self.threads)
        return list(zip(queries, self._melodies[form], strict=True))

    def _causes(self, form: str, queries: Queries) -> Iterator[str]:
        for row, melody in self._extract(form, queries):
            if isinstance(melody, InputError):
                yield f"{row.path}: {melody}"
            elif row.song not in self.songs:
                yield f"{row.path}: its song, {row.song}, is not in the library"

    def _rank_all(self, method: Method, form: str, queries: Queries) -> NDArray[np.int64]:
        self.library.prepare(method)
        pairs = self._extract(form, queries)
        ranked = map_in_threads(lambda pair: self._rank(method, *pair), pairs, threads=self.threads)
        return np.array(list(ranked))

    def _rank(self, method: Method, row: ListRow, melody: Melody | InputError) -> list[list[int]]:
        """A standing for each of `VIEWS`."""
        if isinstance(melody, InputError) or row.song not in self.songs:
            return [[0, 0, 0] for _ in VIEWS]
        # With all tied, the expected figures are those of every possible shuffle.
        by_tune = np.zeros(len(self.ids))
        if not isinstance(method, RandomRanking):
            ranking = self.library.rank(melody, method=method, from_start=self.from_start)
            by_tune[:] = -np.inf
            np.maximum.at(by_tune, np.searchsorted(self.ids, ranking.tunes), ranking.scores)
        song = self.songs[row.song]
        by_song = np.full((2, len(self.songs)), -np.inf)
        np.maximum.at(by_song[0], self.song_of[self.is_canonical], by_tune[self.is_canonical])
        np.maximum.at(by_song[1], self.song_of, by_tune)
        meant = np.arange(len(self.songs)) == song
        return [*(_standing(s, meant) for s in by_song), _standing(by_tune, self.song_of == song)]


def _standing(scores: NDArray[np.float64], relevant: NDArray[np.bool_]) -> list[int]:
    best = scores[relevant].max()
    tied = (scores == best) & (best > -np.inf)
    return [int(np.count_nonzero(x)) for x in (scores > best, tied & ~relevant, tied & relevant)]


def _stamp(rows: Sequence[ListRow], *more: object) -> str:
    files = [(str(row.path), row.song, _file_stamp(split_tune_id(row.path)[0])) for row in rows]
    return hashlib.sha256(repr((files, more)).encode()).hexdigest()[:24]


def _file_stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


def _engine_stamp() -> list[object]:
    """Changes with any code or weights that ranks could depend on: researchers edit baselines."""
    files = Path(humdex.__file__).parent.rglob("*")
    return [_file_stamp(path) for path in sorted(files) if path.suffix in (".py", ".onnx", ".json")]


@dataclass(frozen=True)
class Experiment:
    title: str
    song_extractor: str
    query_extractor: str
    methods: Callable[[], list[Method]]
    forms: Callable[[Task], Mapping[str, Queries]]
    """The forms in which the task's queries are tried, by name."""
    write: Callable[[Grid, list[Outcome], Path], list[str]]
    """Draws into the folder, and gives the report's paragraphs."""
