"""A task: songs, and queries whose songs are known."""

import hashlib
import logging
import os
import re
import shutil
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from humdex.cache import cache_folder
from humdex.errors import InputError, LibraryError, UsageError
from humdex.formats.tables import ListRow, read_song_list
from humdex.formats.text import one_line
from humdex.library import Event, Library, Tune
from humdex.library.paths import AnyPath, canonical, real_path, split_tune_id
from humdex.pitch import SONG_EXTRACTOR, get_extractor, is_registered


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
            name, wanted = column.strip().lower(), one_line(value)  # as the list was read
            queries = tuple(q for q in queries if _cells(q).get(name) == wanted)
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
        """A cached library of exactly the task's songs, as today's extractors give them.

        An extractor of your own runs again each time, since what it uses may have changed. Songs
        that cannot be read are told to `progress`, or else logged.
        """
        key = hashlib.sha256(os.fsencode(self.folder)).hexdigest()[:12]
        folder = cache_folder() / "tasks" / re.sub(r"\W", "-", get_extractor(extractor).name) / key
        if fresh:
            shutil.rmtree(folder, ignore_errors=True)
        library = Library(folder)
        listed = _Listed(self.songs)
        library.remove(*(path for path in library.files() if not listed.has_file(path)))
        summary = library.summary()
        if is_registered(extractor):
            library.remove(*(tune for tune in library.tunes() if tune.kind == "recording"))
        elif not fresh and (summary.outdated or not summary.files):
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
        if failed or listed.numbers:
            tunes = library.tunes()
            library.remove(*(t for t in tunes if t.path in failed or listed.leaves_out(t)))
        for problem in report.problems if progress is None else ():
            logging.getLogger("humdex").warning("The task's songs lack %s", problem)
        return library


class _Listed:
    """What the rows name: files, folders, and single tunes of a file."""

    def __init__(self, rows: Iterable[ListRow]) -> None:
        self._whole: set[Path] = set()
        self.numbers: dict[Path, set[int]] = {}
        for path, number in (split_tune_id(row.path) for row in rows):
            if number is None:
                self._whole.add(Path(canonical(path)))
            else:
                self.numbers.setdefault(Path(canonical(path)), set()).add(number)

    def has_file(self, path: Path) -> bool:
        return path in self._whole or (
            (path in self.numbers or self._holds(path)) and path.exists()
        )

    def leaves_out(self, tune: Tune) -> bool:
        if tune.path is None or tune.path not in self.numbers or self._holds(tune.path):
            return False
        return (tune.number or 1) not in self.numbers[tune.path]

    def _holds(self, path: Path) -> bool:
        return not self._whole.isdisjoint((path, *path.parents))


def _cells(row: ListRow) -> dict[str, str]:
    cells = {"song": row.song, "title": row.title, "artist": row.artist, **row.extra}
    return {name: one_line(text or "") for name, text in cells.items()}


def _read_list(path: Path) -> tuple[ListRow, ...]:
    if not path.is_file():
        raise UsageError(f"{path.parent} is not a task: it has no {path.name}")
    try:
        rows = tuple(map(_composed, read_song_list(path)))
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


def _composed(row: ListRow) -> ListRow:
    """The two lists may come from systems that write accents differently."""
    song = row.song and unicodedata.normalize("NFC", row.song)
    return row if song == row.song else replace(row, song=song)


def _borrow_recordings(library: Library) -> None:
    """Tasks share recordings, and analysing those is most of the cost of a task's library."""
    for folder in library.folder.parent.glob("*"):
        if folder != library.folder:
            with suppress(LibraryError), Library(folder) as other:
                library.borrow_recordings(other)
