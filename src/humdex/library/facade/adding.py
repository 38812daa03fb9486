"""Putting music and hums into a library."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import ArrayLike

from humdex import formats
from humdex.errors import LimitError, UsageError, require, require_count
from humdex.formats.limits import MAX_METADATA_BYTES
from humdex.formats.source import Given, bytes_of
from humdex.formats.synthesis import wav_bytes
from humdex.formats.tables import ListRow, read_song_list
from humdex.library import feedback, index, kept, songs
from humdex.library.facade.core import Core
from humdex.library.facade.searching import Searching
from humdex.library.facade.upkeep import Upkeep
from humdex.library.ingest.analysis import given
from humdex.library.paths import AnyPath, as_path
from humdex.library.records import AddReport, Event, Tune
from humdex.library.search.query import Query, read_query
from humdex.library.store import analyses, catalogue, hums
from humdex.library.store.values import Label
from humdex.melody import Melody
from humdex.methods import get_method
from humdex.pitch import get_extractor

Music = AnyPath | ListRow | bytes | IO[bytes] | tuple[ArrayLike, float]


class Adding(Searching, Upkeep):
    def add(
        self,
        *music: Music | Iterable[Music] | ArrayLike,
        rate: float | None = None,
        song: str | None = None,
        title: str | None = None,
        artist: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        name: str = "",
        song_list: AnyPath | None = None,
        extractor: str | None = None,
        refresh: bool = False,
        retry: bool = False,
        verify: bool = False,
        prepare: bool = True,
        workers: int | None = None,
        progress: Callable[[Event], None] | None = None,
    ) -> AddReport:
        """Index music. Only what has changed since the last time is read.

        Args:
            music: Paths of files, folders and playlists; ids of tunes, such as `reels.abc#22`; a
                file's bytes, or a file that is open in binary mode; samples; or lists of these.
                What comes without a path is kept in the library's folder until it is removed.
            rate: Of the samples, in Hz. They may also come as pairs `(samples, rate)`.
            song: Your own name or id for it. All that is added under one name is one song.
            title: In place of the one in its tags.
            artist: Likewise.
            metadata: Anything that JSON can hold, up to 64 kB. Matches have it, and `where` finds
                it. Keys that were given before stay, unless they are given again.
            name: The file name of bytes. It is their title if they have no other, and a pitch
                track needs its extension.
            song_list: A CSV file with the column `path` and, optionally, `song`, `title`, `artist`
                and others, which become metadata.
            extractor: For recordings. It replaces what another one extracted from them.
            refresh: Redo what an older version of an extractor did.
            retry: Try again the files that were skipped.
            verify: Tell what has changed by the files' bytes, and not by their times.
            prepare: If false, the default method's index is left for its next search to update.
            workers: Processes. One for each core by default, and 0 to work in this one.
            progress: Is called for each file that was read, once that is stored.

        Returns:
            What was done. A file that cannot be used raises nothing: it is among the `problems`.

        Raises:
            InputError: The song list cannot be read.
            LimitError: The metadata is too large.

        Example:
            >>> print(library.add("Music"))
            0 added, 12 unchanged, 0 skipped
            >>> with open("song.wav", "rb") as file:
            ...     report = library.add(file, song="id-7", title="Demo", metadata={"owner": "ann"})
            >>> report.ok, library.tunes("id-7")[0].metadata
            (True, {'owner': 'ann'})
        """
        from humdex.library.ingest.adding import Ingest
        from humdex.library.ingest.survey import Options

        label = _label(song, title, artist, metadata)
        require("name", name, str)
        require_count("workers", workers or 0, least=0)
        if not (progress is None or callable(progress)):
            raise UsageError("progress must be a function that takes an Event")
        if extractor is not None:
            get_extractor(extractor)
        items = list(_items(music if rate is None else [(samples, rate) for samples in music]))
        if song_list is not None:
            items += read_song_list(as_path(song_list))
        rows = [item for item in items if isinstance(item, ListRow)]
        copies = [
            kept.keep(self.folder, item.data, name or item.name, label.song)
            for item in items
            if isinstance(item, Given)
        ]
        options = Options(extractor, refresh, retry, verify)
        ingest = Ingest(self.database, options, workers, progress, self._cluster)
        try:
            report = ingest.run([*rows, *map(ListRow, copies)], label)
        finally:
            self._drop_unusable(copies)
        self.empty_trash(expired_only=True)
        if prepare and report.indexed:
            index.drop_idle(self.folder, but=get_method())
            self.prepare(workers=workers)
        return report

    def _drop_unusable(self, copies: list[Path]) -> None:
        """The caller has the original, and is told why."""
        if copies:
            with self.database.reading() as db:
                unusable = [path for path in copies if not catalogue.tunes_at(db, path)]
            self.remove(*unusable)
            self._discard(unusable)

    def add_melody(
        self,
        melody: Melody,
        song: str,
        *,
        title: str | None = None,
        artist: str | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> Tune:
        """Add a version of a song that has no file.

        Args:
            melody: With some pitch.
            song: The song's name, which may be new.
            title: As for `add`, and so are `artist` and `metadata`.

        Returns:
            The new version.

        Example:
            >>> library.add_melody(Melody([60, 62, 64, 60], hop=0.5), "round").duration
            2.0
        """
        require("melody", melody, Melody)
        label = _label(song, title, artist, metadata)
        if not song or not melody.voiced.any():
            raise UsageError("a tune needs a song and a melody with some pitch")
        with self.database.writing() as db:
            return hums.put_melody(db, given("pitch", melody), label)

    def borrow_recordings(self, other: Core) -> None:
        """Take another library's melodies of recordings, so that the next `add` extracts fewer.

        Args:
            other: An open `Library`.

        Example:
            >>> with Library("another") as another:
            ...     another.borrow_recordings(library)
        """
        if not isinstance(other, Core):
            raise UsageError(f"other must be a Library, not {type(other).__name__}")
        with other.database.reading() as source:
            recordings = analyses.recordings_in(source)
        with self.database.writing() as db:
            analyses.put_unless_newer(db, recordings)

    def confirm(
        self, query: Query, song: AnyPath | Tune, *, new: bool = False, artist: str | None = None
    ) -> Tune:
        """Learn which song a hum is from. Its pitch is stored, but not its sound.

        Args:
            query: As for `search`.
            song: Its name, its title, its file, or a tune of it.
            new: `song` is the title of a song that the library lacks.
            artist: Of a new song.

        Returns:
            The hum as a tune, which `remove` undoes.

        Raises:
            InputError: The query cannot be used, or `song` fits no song or several.

        Example:
            >>> hum = library.confirm("hum.wav", "Auld Lang Syne")
            >>> hum.kind, library.remove(hum)
            ('hum', 1)
        """
        require("song", song, str, os.PathLike, Tune)
        require("artist", artist, str, None)
        hum = read_query(query)
        with self.database.reading(listed=not new) as db:
            if new:
                label, named = songs.new_label(str(song), artist), list[int]()
            else:
                label, named = songs.resolve(db, song)
            lessons = feedback.learn(db, hum, label.song or "", get_method())
        ranking = self.rank(hum) if self.database.remembered(catalogue.count_songs) else None
        surest = self.searcher.feedback.surest(ranking) if ranking else None
        with self.database.writing() as db:
            return hums.put_hum(db, given("hum", hum), label, named, lessons, surest)


def _label(song: str | None, title: str | None, artist: str | None, metadata: Any) -> Label:
    for name, text in (("song", song), ("title", title), ("artist", artist)):
        require(name, text, str, None)
    require("metadata", metadata, Mapping, None)
    try:
        text = json.dumps(dict(metadata or {}), allow_nan=False)
        metadata = json.loads(text)
    except (TypeError, ValueError, RecursionError) as error:
        raise UsageError(f"metadata must be what JSON can hold: {error}") from None
    if len(text) > MAX_METADATA_BYTES:
        raise LimitError(f"more metadata than the limit of {MAX_METADATA_BYTES >> 10} kB")
    return Label.of(song, title, artist, metadata=metadata)


def _items(music: Iterable[Any]) -> Iterator[ListRow | Given]:
    for item in music:
        if isinstance(item, ListRow):
            yield item
        elif isinstance(item, str | os.PathLike):
            if not os.fspath(item):
                raise UsageError("a path is empty")
            yield ListRow(as_path(item))
        elif content := bytes_of(item):
            yield content
        elif (
            isinstance(item, tuple)
            and len(item) == 2
            and np.isscalar(item[1])
            and not (isinstance(item[1], str | bytes))
        ):
            yield Given(_as_wav(*item))
        elif isinstance(item, Melody):
            raise UsageError("a Melody is added with add_melody")
        elif isinstance(item, Iterable) and not isinstance(item, Mapping):
            yield from _items(item)
        else:
            raise UsageError(
                "music is a path, a file's bytes, an open file, or samples with their `rate`; "
                f"not {type(item).__name__}"
            )


def _as_wav(samples: ArrayLike, rate: float) -> bytes:
    """At full scale, so that 16 bits lose nothing of a quiet take or of floats past 1."""
    sound = formats.audio_from_array(samples, rate).samples(round(rate), stereo=True)
    if np.array_equal(*sound.T):
        sound = sound[:, 0]
    return wav_bytes(sound / (np.abs(sound).max(initial=0) or 1), round(rate))
