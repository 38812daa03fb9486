"""What a library does with a query. `Library` has the signatures and says what they mean."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from humdex.errors import HumdexError, InputError, LibraryError, require_count
from humdex.library.feedback import Feedback
from humdex.library.filters import Filter
from humdex.library.index import Snapshot, Snapshots
from humdex.library.search.narrowing import NoSongLeftError, narrow
from humdex.library.search.query import Query, read_query
from humdex.library.search.ranking import Ranking
from humdex.library.search.results import Match, Result
from humdex.library.store import catalogue, texts
from humdex.library.store.database import Database
from humdex.melody import Melody
from humdex.methods import Method, as_method
from humdex.pitch import QUERY_EXTRACTOR, get_extractor

FILTERS_KEPT = 4  # a batch, or a hum that is streamed, asks with the same one many times


class Request(NamedTuple):
    """What is asked of a melody."""

    top: int
    method: Method
    from_start: bool = False
    wanted: Filter = Filter()


class Searcher:
    def __init__(self, database: Database, snapshots: Snapshots) -> None:
        self._database, self._snapshots = database, snapshots
        self._narrowed = lru_cache(FILTERS_KEPT)(self._narrow)
        self.feedback = Feedback()
        """As it was at the last `rank`."""

    def clear(self) -> None:
        self._narrowed.cache_clear()

    def checked(
        self,
        top: int,
        method: str | Method,
        from_start: bool,
        wanted: Filter,
        extractor: str = QUERY_EXTRACTOR,
    ) -> Request:
        """What is wrong with a call is raised before any work, and is not laid on a query."""
        get_extractor(extractor)
        require_count("top", top)
        if wanted:
            with self._database.reading(listed=True) as db:
                texts.where_query(db, wanted)
                texts.words_query(wanted)
        return Request(top, as_method(method), from_start, wanted)

    def search(self, query: Query, extractor: str, request: Request) -> Result:
        from humdex.library.search.several import holds_several_songs

        result, ranking = self._answer(read_query(query, extractor=extractor), request)
        result.several_songs = ranking is not None and holds_several_songs(ranking)
        return result

    def search_many(
        self, queries: Sequence[Query], extractor: str, request: Request, threads: int | None
    ) -> Iterator[Result | InputError]:
        from humdex.parallel import map_in_threads

        def attempt(query: Query) -> Result | InputError:
            try:
                return self.search(query, extractor, request)
            except LibraryError:  # no query could succeed
                raise
            except Exception as error:
                return as_input_error(error)

        return map_in_threads(attempt, queries, threads=threads)

    def snapshot(self, method: Method) -> Snapshot:
        """The library as it is now, which must not be empty."""
        snapshot = self._snapshots.current(method)
        if not len(snapshot.entries):
            folder = self._database.path.parent
            raise LibraryError(f"the library {folder} is empty: add some music first")
        return snapshot

    def rank(self, melody: Melody, method: Method, from_start: bool, wanted: Filter) -> Ranking:
        snapshot = self.snapshot(method)
        if self.feedback.revision != snapshot.revision:
            with self._database.reading() as db:
                self.feedback = Feedback.read(db)
        taught = self.feedback
        if wanted:
            edition = self._database.remembered(catalogue.edition)
            snapshot = self._narrowed(snapshot, wanted, edition)
        return taught.weigh(Ranking.of(melody, snapshot, taught.adapt(method), from_start), melody)

    def _narrow(self, snapshot: Snapshot, wanted: Filter, _edition: str) -> Snapshot:
        with self._database.reading(listed=True) as db:
            return narrow(db, snapshot, wanted, self.feedback.hums)

    def answer(self, melody: Melody, request: Request) -> Result:
        """For a melody as it is, however short or plain."""
        return self._answer(melody, request)[0]

    def _answer(self, melody: Melody, request: Request) -> tuple[Result, Ranking | None]:
        top, method, from_start, wanted = request
        while True:
            try:
                ranking = self.rank(melody, method, from_start, wanted)
            except NoSongLeftError:
                can_tell = method.confidence(np.zeros(1)) is not None
                return Result([], "not in this library" if can_tell else None, melody), None
            # A confirmed hum lends its score to its song, which is shown by a file to play.
            hums = self.feedback.hums
            entries = [ranking.best_apart_from(e, hums) for e in ranking.best_entries(top)]
            with self._database.reading() as db:
                tunes = catalogue.tunes_by_id(db, ranking.tunes[entries].tolist())
                if len(tunes) == len(entries):  # or one was removed during the search
                    matches = [with_lyrics(db, m) for m in ranking.matches(entries, tunes)]
                    break
        return Result(matches, ranking.verdict, melody), ranking


def with_lyrics(db: Connection, match: Match) -> Match:
    """With the timed lines that begin in its passage, and the one under way at its start."""
    if match.start is None or match.end is None:
        return match
    # Either end of a passage is only right to about a note, and a line is not sung for ever.
    start, end, longest = match.start + 0.5, match.end - 0.5, 12.0
    lines = [(at, text) for text, at in catalogue.lyrics(db, match.tune) if at is not None]
    under_way = [text for at, text in lines if start - longest < at <= start][-1:]
    sung = under_way + [text for at, text in lines if start < at < end]
    return replace(match, lyrics=" / ".join(sung)) if sung else match


def as_input_error(error: Exception) -> InputError:
    if isinstance(error, InputError):
        return error
    unexpected = f"could not be searched for ({type(error).__name__}: {error})"
    failure = InputError(str(error) if isinstance(error, HumdexError) else unexpected)
    failure.__cause__ = error
    return failure
