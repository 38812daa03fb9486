"""Where uploaded music is kept: inside the library's folder, under names that are only text.

Each upload has a numbered folder, its shelf, since a file may name another that lies beside it.
"""

import filecmp
import os
import shutil
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from starlette.datastructures import UploadFile

from humdex.errors import LibraryError
from humdex.formats import SIDECAR_SUFFIXES
from humdex.library import Library
from humdex.library.kept import MARK, UPLOADS, portable_name

LEAVING = "uploads.leaving"  # a setting: the uploads that wait for their removal to be final
DEEPEST = 16

_Drafts = dict[PurePosixPath, Path]
"""Files by their places on a shelf."""


class Uploads:
    def __init__(self, library: Library) -> None:
        self._library, self._folder = library, library.folder / UPLOADS
        self._lock = threading.Lock()
        self._in_hand: set[Path] = set()

    @contextmanager
    def keeping(
        self, files: Sequence[UploadFile], *, shelf: int | None, song: str | None
    ) -> Iterator[tuple[list[Path], int]]:
        """Their paths and shelf. What the library does not have at the end is deleted again.

        The names stay, as they may be the titles. One upload at a time may be kept.
        """
        paths: list[Path] = []
        try:
            try:
                shelves = self._shelve(files, shelf, song, paths)
            except OSError as error:
                raise LibraryError(f"cannot keep the upload: {error.strerror}") from error
            yield paths, shelves[0]
        finally:
            # A cue sheet may come before its recording.
            self._in_hand = {path for path in paths if path.suffix.lower() in SIDECAR_SUFFIXES}
            self.release(set(paths) - self._in_hand)
            self._in_hand = set()

    def _shelve(
        self, files: Sequence[UploadFile], wanted: int | None, song: str | None, paths: list[Path]
    ) -> list[int]:
        self._folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=self._folder, prefix=".draft-") as folder:
            sets: list[_Drafts] = []
            for number, file in enumerate(files):
                with (draft := Path(folder, str(number))).open("wb") as target:
                    shutil.copyfileobj(file.file, target)
                place = _place(file.filename or "")
                if (free := next((s for s in sets if not _clashes(place, s)), None)) is None:
                    sets.append(free := {})
                free[place] = draft
            shelves: list[int] = []
            for drafts in sets:
                with self._lock:
                    shelves.append(self._choose(drafts, None if shelves else wanted, song))
                    for place, draft in drafts.items():
                        paths.append(path := self._folder / str(shelves[-1]) / place)
                        self._in_hand.add(path)
                        if not path.exists():
                            path.parent.mkdir(parents=True, exist_ok=True)
                            draft.replace(path)
        return shelves

    def _choose(self, drafts: _Drafts, wanted: int | None, song: str | None) -> int:
        """The wanted shelf; or one that has these very files, and no other song; or a new one."""

        def holds(shelf: int, place: PurePosixPath) -> bool:
            path = self._folder / str(shelf) / place
            if not (path.is_file() and filecmp.cmp(path, drafts[place], shallow=False)):
                return False
            return not song or all(tune.song == song for tune in self._library.tunes_in(path))

        def is_free(shelf: int, place: PurePosixPath) -> bool:
            path = self._folder / str(shelf) / place
            return not (path.exists() or any(folder.is_file() for folder in path.parents))

        shelves = self._shelves()
        if (
            wanted
            and wanted in shelves
            and all(is_free(wanted, p) or holds(wanted, p) for p in drafts)
        ):
            return wanted
        # Whatever was no music has been deleted, so a folder need not be there in full.
        is_folder = all(len(place.parts) > 1 for place in drafts)
        for shelf in shelves:
            missing = [place for place in drafts if not holds(shelf, place)]
            is_known = is_folder and len(missing) < len(drafts)
            if not missing or (is_known and all(is_free(shelf, place) for place in missing)):
                return shelf
        numbers = count(max(shelves, default=0) + 1)
        shelf = next(n for n in numbers if not os.path.lexists(self._folder / str(n)))
        (self._folder / f"{shelf}{MARK}").touch()
        return shelf

    def _shelves(self) -> list[int]:
        names = (mark.name.removesuffix(MARK) for mark in self._folder.glob(f"*{MARK}"))
        return sorted(int(name) for name in names if name.isdecimal())

    def has_shelf(self, shelf: int) -> bool:
        return (self._folder / f"{shelf}{MARK}").exists()

    def is_loose(self, path: Path) -> bool:
        """Whether it came by itself, and not in a folder."""
        return path.parent.parent == self._folder

    def replace_earlier_edition(self, path: Path) -> Path | None:
        """Put a book that was just added in the place of the upload that it is an edit of, if any.

        That has the same name, and at least half of its tunes are in the new one. Returns its
        path, which is then to be added again.
        """
        library, place = self._library, Path(*path.relative_to(self._folder).parts[1:])
        tunes = [tune for tune in library.tunes_in(path) if tune.kind == "score"]
        songs = {tune.song for tune in tunes}
        for earlier in (self._folder / str(n) / place for n in self._shelves()) if songs else ():
            if earlier != path and earlier.is_file():
                old = library.tunes_in(earlier)
                shared = sum(tune.song in songs for tune in old)
                if max(len(old), len(tunes)) > 1 and 2 * shared >= len(old) > 0:
                    library.remove(path)
                    return path.replace(earlier)
        return None

    def release(self, paths: Iterable[Path] = ()) -> None:
        """Delete those uploads that the library no longer has, once they cannot be restored.

        No other file is ever deleted.
        """
        library = self._library
        with self._lock:
            before = library.setting(LEAVING, [])
            own = {path for path in (*paths, *map(Path, before)) if self._is_upload(path)}
            gone = {path for path in own if path not in library}
            spared = self._in_hand.union(*(removal.paths for removal in library.trashed()))
            for path in gone - spared:
                with suppress(OSError):
                    self._delete(path)
            if (leaving := sorted(map(str, gone & spared))) != before:
                library.set_setting(LEAVING, leaving)

    def _delete(self, path: Path) -> None:
        """With the sidecars and folders that it leaves alone."""
        path.unlink(missing_ok=True)
        for folder in path.parents[: len(path.relative_to(self._folder).parts) - 1]:
            rest = list(folder.iterdir())
            if any(f.suffix.lower() not in SIDECAR_SUFFIXES or f in self._in_hand for f in rest):
                return
            for sidecar in rest:
                sidecar.unlink()
            folder.rmdir()
        folder.with_name(f"{folder.name}{MARK}").unlink()

    def _is_upload(self, path: Path) -> bool:
        if not path.parent.parent.is_relative_to(self._folder):
            return False
        return (self._folder / f"{path.relative_to(self._folder).parts[0]}{MARK}").exists()


def _clashes(place: PurePosixPath, others: _Drafts) -> bool:
    """Also where case does not count, or one would be the other's folder."""
    name = f"{place}/".casefold()
    names = (f"{other}/".casefold() for other in others)
    return any(name.startswith(other) or other.startswith(name) for other in names)


def _place(name: str) -> PurePosixPath:
    """A relative path keeps its folders. Of any other, only the last part is kept."""
    *folders, last = name.split("/")
    if "\\" in name or {"", ".."} & set(folders) or len(folders) > DEEPEST:
        folders = []
    return PurePosixPath(*(file_name(part) for part in folders if part != "."), file_name(last))


def file_name(name: str) -> str:
    return portable_name(name) or "upload"
