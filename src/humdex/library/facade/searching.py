"""Asking a library for a tune."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

from numpy.typing import ArrayLike

from humdex.errors import InputError, UsageError, require, require_count
from humdex.library.facade.core import Core
from humdex.library.filters import Filter, Where
from humdex.library.search.query import Query
from humdex.library.search.ranking import Ranking
from humdex.library.search.results import Result
from humdex.melody import Melody
from humdex.methods import DEFAULT_METHOD, Method, as_method
from humdex.pitch import QUERY_EXTRACTOR


class Searching(Core):
    def search(
        self,
        query: Query | ArrayLike,
        rate: float | None = None,
        *,
        top: int = 10,
        where: Where = None,
        words: str | None = None,
        method: str | Method = DEFAULT_METHOD,
        from_start: bool = False,
        extractor: str = QUERY_EXTRACTOR,
    ) -> Result:
        """Find the songs that a hum may be from.

        Args:
            query: A path or a tune's id, a file's bytes, a file that is open in binary mode, a
                `Melody`, or samples: floats or integers, shaped (n,) or (n, channels).
            rate: Of the samples, in Hz. They may also come as a pair `(samples, rate)`.
            top: How many songs to give.
            where: Search only the versions that meet all of these conditions: a mapping such as
                `{"artist": "beatles", "year": "1960-1969"}`, or a list of `FIELD=TEXT`. A field is
                `title`, `artist`, `album`, `composer`, `genre`, `year`, `folder`, `kind` or a key
                of the metadata. It has to hold every word of the text.
            words: Search only the songs whose lyrics or title hold all of these words.
            method: How to rank.
            from_start: The query is known to begin where its song does.
            extractor: How to extract the melody from the query's audio.

        Returns:
            The best songs, best first, and a verdict. Empty if `where` and `words` keep no song.

        Raises:
            InputError: The query is unreadable, or has under a second of pitch or no melody.
            LimitError: It is longer than 10 minutes.
            LibraryError: The library is empty.

        Example:
            >>> library.search("hum.wav")[0].title
            'Auld Lang Syne'
            >>> [match.title for match in library.search("hum.wav", words="night")]
            ['Silent Night']
        """
        request = self.searcher.checked(top, method, from_start, Filter.of(where, words), extractor)
        source: Any = query if rate is None else (query, rate)
        return self.searcher.search(source, extractor, request)

    def search_many(
        self,
        queries: Iterable[Query | ArrayLike],
        *,
        threads: int | None = None,
        rate: float | None = None,
        top: int = 10,
        where: Where = None,
        words: str | None = None,
        method: str | Method = DEFAULT_METHOD,
        from_start: bool = False,
        extractor: str = QUERY_EXTRACTOR,
    ) -> Iterator[Result | InputError]:
        """Search for several queries side by side.

        Args:
            queries: Each as `search` takes one.
            threads: At most. One for each core by default. The other options are as for `search`.

        Returns:
            An answer for each, in order. A query that cannot be used gives its error.

        Raises:
            LibraryError: The library is empty, so that no query could succeed.

        Example:
            >>> found, failed = library.search_many(["hum.wav", "missing.wav"], top=1)
            >>> found[0].title, failed
            ('Auld Lang Syne', InputError('no such file or directory'))
        """
        if isinstance(queries, str | bytes | os.PathLike) or not isinstance(queries, Iterable):
            raise UsageError("search_many takes a list of queries; for one, use search")
        require_count("threads", threads or 0, least=0)
        request = self.searcher.checked(top, method, from_start, Filter.of(where, words), extractor)
        sources: list[Any] = [query if rate is None else (query, rate) for query in queries]
        return self.searcher.search_many(sources, extractor, request, threads)

    def search_notes(
        self,
        text: str,
        *,
        top: int = 10,
        where: Where = None,
        words: str | None = None,
        method: str | Method = "notes",
        from_start: bool = False,
    ) -> Result:
        """Search for typed notes, in any key.

        Args:
            text: Such as "C D E C". The options are as for `search`.

        Returns:
            As `search`. A match has a `quality` in place of a confidence.

        Raises:
            InputError: The text is not notes, or has too few.

        Example:
            >>> library.search_notes("E E F G G F E D")[0].title
            'Ode to Joy'
        """
        from humdex.methods.typed import parse_notes

        require("text", text, str)
        request = self.searcher.checked(top, method, from_start, Filter.of(where, words))
        return self.searcher.answer(parse_notes(text), request)

    def search_contour(
        self,
        text: str,
        *,
        top: int = 10,
        where: Where = None,
        words: str | None = None,
        method: str | Method = "contour",
        from_start: bool = False,
    ) -> Result:
        """Search for typed steps: Up, Down or Same.

        Args:
            text: Such as "UUDS". The options are as for `search`.

        Returns:
            As `search_notes`.

        Raises:
            InputError: The text is not steps, or has too few.

        Example:
            >>> library.search_contour("SUUSDDDDSUUSDS")[0].title
            'Ode to Joy'
        """
        from humdex.methods.typed import parse_contour

        require("text", text, str)
        request = self.searcher.checked(top, method, from_start, Filter.of(where, words))
        return self.searcher.answer(parse_contour(text), request)

    def rank(
        self,
        melody: Melody,
        *,
        where: Where = None,
        words: str | None = None,
        method: str | Method = DEFAULT_METHOD,
        from_start: bool = False,
    ) -> Ranking:
        """Score every song, for an evaluation.

        Args:
            melody: The query. The options are as for `search`.

        Returns:
            The scores as arrays.

        Raises:
            UsageError: `where` and `words` keep no song.
            LibraryError: The library is empty.

        Example:
            >>> len(library.rank(read_melody("hum.wav")).song_scores)
            12
        """
        require("melody", melody, Melody)
        return self.searcher.rank(melody, as_method(method), from_start, Filter.of(where, words))

    def prepare(self, method: str | Method = DEFAULT_METHOD, *, workers: int | None = None) -> None:
        """Bring a method's index up to date now, and not in its next search.

        Args:
            method: As for `search`.
            workers: As for `add`.

        Example:
            >>> library.prepare("notes")
        """
        require_count("workers", workers or 0, least=0)
        self._snapshots.current(as_method(method), workers)
