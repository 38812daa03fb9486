"""Music that lies in the library's own folder goes where the library does: moved or backed up."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from sqlite3 import Connection

from humdex.errors import LibraryError
from humdex.library.kept import ADDED, KEY, MARK, UPLOADS
from humdex.library.paths import is_gone
from humdex.library.store import archive, files, relocation
from humdex.library.store.database import Database

_SHELF = re.compile(rf"(?:{ADDED}/{KEY}|{UPLOADS}/\d+(?:{MARK})?)")


def pack(backup: Connection, folder: Path) -> None:
    for path in _all(folder):
        with suppress(FileNotFoundError), path.open("rb") as stream:  # removed meanwhile
            archive.put(backup, path.relative_to(folder).as_posix(), stream)


def settle(database: Database) -> None:
    """Unpack a backup's files, and find those that moved with the library.

    An older release's library waits for its first write, and one that is read-only stays as it is.
    """
    folder = database.path.parent
    with suppress(LibraryError, OSError):
        if database.is_backup():
            with database.writing() as db:
                _unpack(db, folder)
            database.compact()
        for own in (folder / ADDED, folder / UPLOADS):
            if not (own.is_dir() and database.is_current()):
                continue
            with database.reading() as db:
                former = set(_former_places(db, own))
            for old in former:
                with database.writing() as db:
                    relocation.relocate(db, old, own, rename=False)


def _all(folder: Path) -> Iterator[Path]:
    for shelf in (*folder.glob(f"{ADDED}/*"), *folder.glob(f"{UPLOADS}/*")):
        if _is_own(folder, shelf.relative_to(folder).as_posix()):
            yield from (path for path in (shelf, *shelf.rglob("*")) if path.is_file())


def _is_own(folder: Path, name: str) -> bool:
    shelf = "/".join(name.split("/")[:2]).removesuffix(MARK)
    is_marked = shelf.startswith(ADDED) or os.path.lexists(folder / f"{shelf}{MARK}")
    return bool(_SHELF.fullmatch(shelf)) and is_marked


def _unpack(db: Connection, folder: Path) -> None:
    """A file that is there already stays. The backup may be a stranger's, so names are checked."""
    for name, blocks in archive.take_all(db):
        path = Path(os.path.abspath(folder / name))  # noqa: PTH100 (`resolve` follows links)
        shelf = "/".join(PurePosixPath(name).parts[:2])
        if _SHELF.fullmatch(shelf) and path.is_relative_to(folder / shelf) and not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with (draft := path.with_name(".draft")).open("wb") as stream:
                stream.writelines(blocks)
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(path)


def _former_places(db: Connection, own: Path) -> Iterator[str]:
    """Where that folder of the library lay, by files that are gone from there and new here."""
    pattern = re.compile(rf"(.*[/\\]{own.name})[/\\]((?:{KEY}|\d+)[/\\].+)")
    for path in files.outside(db, str(own), holding=own.name):
        if (found := pattern.fullmatch(path)) and is_gone(path):
            name = "/".join([own.name, *re.split(r"[/\\]", found[2])])
            here = own.parent / name
            if _is_own(own.parent, name) and os.path.lexists(here) and not files.at(db, str(here)):
                yield found[1]
