"""A task: songs, and queries whose songs are known."""

import hashlib
import os
import re
import shutil
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from humdex.cache import cache_folder
from humdex.errors import InputError, LibraryError, UsageError
from humdex.formats.tables import ListRow, read_song_list
from humdex.library import Event, Library
from humdex.library.paths import AnyPath, canonical, real_path
from humdex.pitch import SONG_EXTRACTOR, get_extractor


@dataclass(frozen=True)
class Task:
    """Songs, and queries whose songs are known: the rows of its two lists."""

    folder: Path
    songs: tuple[ListRow, ...]
    queries: tuple[ListRow, ...]

    @classmethod
    def read(cls, folder: AnyPath) -> "Task":
        """From a folder with songs.csv and queries.csv, both with columns `path` and `song`."""
        folder = real_path(folder)
        return cls(folder, _read_list(folder / "songs.csv"), _read_list(folder / "queries.csv"))

    def subset(self, *, where: Mapping[str, str] | None = None, limit: int | None = None) -> "Task":
        """The queries whose columns have the given values; of those, `limit` evenly spaced."""
        queries = self.queries
        for column, value in (where or {}).items():
            name = column.lower()  # as the header was read
            queries = tuple(q for q in queries if {"song": q.song, **q.extra}.get(name) == value)
            if not queries:
                raise UsageError(f"no query of {self.folder.name} has {column}={value}")
        if limit and limit < len(queries):
            queries = tuple(queries[i * len(queries) // limit] for i in range(limit))
        return replace(self, queries=queries)

    def open_library(
        self,
        *,
        extractor: str = SONG_EXTRACTOR,
        fresh: bool = False,
        workers: int | None = None,
        progress: Callable[[Event], None] | None = None,
    ) -> Library:
        """A cached library of exactly the task's songs, as today's extractors give them."""
        key = hashlib.sha256(os.fsencode(self.folder)).hexdigest()[:12]
        folder = cache_folder() / "tasks" / re.sub(r"\W", "-", get_extractor(extractor).name) / key
        if fresh:
            shutil.rmtree(folder, ignore_errors=True)
        library = Library(folder)
        listed = {Path(canonical(row.path)) for row in self.songs}
        library.remove(*(path for path in library.files() if path not in listed))
        summary = library.summary()
        if not fresh and (summary.outdated or not summary.files):
            _borrow_recordings(library)
        report = library.add(
            self.songs,
            extractor=extractor,
            refresh=True,
            retry=True,
            prepare=False,
            workers=workers,
            progress=progress,
        )
        # A file that can no longer be read must not compete with what it once held.
        failed = {Path(canonical(p.path)) for p in report.problems if p.number is None}
        if failed:
            library.remove(*(tune for tune in library.tunes() if tune.path in failed))
        return library


def _read_list(path: Path) -> tuple[ListRow, ...]:
    if not path.is_file():
        raise UsageError(f"{path.parent} is not a task: it has no {path.name}")
    try:
        rows = tuple(read_song_list(path))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    if not rows:
        raise InputError(f"{path}: it has no rows")
    seen: dict[Path, str | None] = {}
    for row in rows:
        if not row.song:
            raise InputError(f"{path}: {row.path.name} has no song")
        if path.name == "songs.csv" and seen.setdefault(row.path, row.song) != row.song:
            raise InputError(f"{path}: {row.path.name} is listed as two songs")
    return rows


def _borrow_recordings(library: Library) -> None:
    """Tasks share recordings, and analysing those is most of the cost of a task's library."""
    for folder in library.folder.parent.glob("*"):
        if folder != library.folder:
            with suppress(LibraryError), Library(folder) as other:
                library.borrow_recordings(other)
