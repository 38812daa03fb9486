"""The one door to a library, for the command line, the server and evaluation alike."""

from collections.abc import Callable
from numbers import Real
from typing import TYPE_CHECKING

from humdex.errors import require, require_count
from humdex.library.facade.adding import Adding
from humdex.library.facade.browsing import Browsing
from humdex.library.filters import Filter, Where
from humdex.library.records import Tune
from humdex.library.search.query import Query
from humdex.methods import DEFAULT_METHOD, Method
from humdex.pitch import QUERY_EXTRACTOR

if TYPE_CHECKING:
    from humdex.library.search.streaming import Stream
    from humdex.library.similar import Similar, SongSet, Timeline


class Library(Adding, Browsing):
    """A folder with the melodies of a collection, made when the first song is added.

    Any number of threads and processes may use one at a time, and each sees what the others add.
    Pitch is in semitones on the MIDI scale, and time is in seconds. Any method raises `UsageError`
    for a wrong argument, and `LibraryError` if the library cannot be read or written.

    Args:
        folder: By default HUMDEX_LIBRARY, or the one in your data directory.
        scheduler: The address of a Dask scheduler, whose workers then analyse the files and scan
            the index: `tcp://HOST:PORT`.

    Raises:
        LibraryError: The folder holds a damaged library, or one of a newer release.

    Example:
        >>> with Library("another") as another:
        ...     print(another.add("Music"))
        12 added, 0 unchanged, 0 skipped
    """

    def stream(
        self,
        rate: float,
        *,
        longest: float = 20.0,
        top: int = 10,
        where: Where = None,
        words: str | None = None,
        method: str | Method = DEFAULT_METHOD,
        from_start: bool = False,
        extractor: str = QUERY_EXTRACTOR,
    ) -> "Stream":
        """Search for a hum while it is being sung.

        Args:
            rate: Of the samples that will be pushed, in Hz.
            longest: Seconds after which the singer counts as having stopped. The other options
                are as for `search`.

        Returns:
            A stream. `push(samples)` gives the answer so far and whether the singer has stopped,
            and `finish()` gives what `search` would for all of the samples.

        Example:
            >>> stream = library.stream(16000, top=3)
            >>> for block in microphone:
            ...     if stream.push(block).stopped:
            ...         break
            >>> stream.finish()[0].title
            'Auld Lang Syne'
        """
        from humdex.library.search.streaming import Stream

        require("rate", rate, Real)
        require("longest", longest, Real)
        request = self.searcher.checked(top, method, from_start, Filter.of(where, words), extractor)
        conditions = [f"{field}={text}" for field, text in request.wanted.where]
        options = {"where": conditions, "words": words, "from_start": from_start}
        return Stream(
            self, rate, longest=longest, top=top, method=method, extractor=extractor, **options
        )

    def similar(
        self, music: Query | Tune, *, top: int = 10, extractor: str = QUERY_EXTRACTOR
    ) -> "Similar":
        """Find the songs that share a melody with some music.

        Args:
            music: A tune, a song's name or title, or anything that `search` takes. Text is also
                tried as a path, so pass a stranger's choice as a `Tune`.
            top: How many songs to give.
            extractor: For a recording that is given as a file.

        Returns:
            Matches, without the music's own song. Each `confidence` is the probability that this
            song shares a melody, whatever the others do. The passage is from `start` to `end` in
            the match, and from `query_start` to `query_end` in the music.

        Raises:
            InputError: It is no song and no usable file, or has too few notes.
            LibraryError: The library is empty.

        Example:
            >>> library.similar("hum.wav")[0].title
            'Auld Lang Syne'
        """
        from humdex.library.similar import find_similar

        require_count("top", top)
        return find_similar(self, music, top=top, extractor=extractor)

    def similar_sets(
        self, *, progress: Callable[[int, int], None] | None = None
    ) -> "list[SongSet]":
        """Find all sets of songs that share a tune. A run that was stopped goes on where it was.

        Args:
            progress: Is told how many versions are done, and how many there are.

        Returns:
            The sets, the largest first.

        Raises:
            LibraryError: The library is empty.

        Example:
            >>> cover = library.add_melody(library.lines(match.tune)[0], "A cover")
            >>> [found.songs for found in library.similar_sets()]
            [['A cover', 'Auld Lang Syne']]
        """
        from humdex.library.similar import find_sets

        return find_sets(self, progress=progress)

    def timeline(
        self,
        recording: Query,
        *,
        extractor: str = QUERY_EXTRACTOR,
        progress: Callable[[int, int], None] | None = None,
    ) -> "Timeline":
        """Name what is played in a recording of up to six hours.

        Args:
            recording: Anything that `search` takes.
            extractor: How to extract the melody from its audio.
            progress: Is told how many seconds are done, and how many there are or else 0.

        Returns:
            A match for each stretch that can be named, in order of time. The stretch is from
            `query_start` to `query_end`, in seconds.

        Raises:
            InputError: The recording cannot be read.
            LibraryError: The library is empty.

        Example:
            >>> [stretch.title for stretch in library.timeline("song.wav")]
            ['Auld Lang Syne']
        """
        from humdex.library.similar import find_timeline

        return find_timeline(self, recording, extractor=extractor, progress=progress)
