"""The paths that a library knows, and what was last seen at each."""

import os
from collections.abc import Iterable
from functools import cache
from sqlite3 import Connection, Row
from typing import NamedTuple

from humdex.library.paths import AnyPath, as_path, as_text, canonical, from_stored
from humdex.library.store.rows import put_row
from humdex.library.store.values import LABEL, Failure, Found, Label


class File(NamedTuple):
    path: str
    root: str
    id: int
    size: int
    mtime: int | None
    """None makes the next add look again."""
    ctime: int | None
    inode: int | None
    digest: bytes | None
    """Of the content that was last read well."""
    problem: str | None
    is_music: bool
    away: bool
    sidecars: int


def all_files(db: Connection) -> dict[str, File]:
    """By path."""
    rows = db.execute(f"SELECT {', '.join(File._fields)} FROM files")
    rows.row_factory = None
    folder, known = cache(from_stored), {}
    for row in rows:
        path = from_stored(row[0])
        known[path] = File._make((path, folder(row[1]), *row[2:]))
    return known


def labels(db: Connection) -> dict[int, set[Label]]:
    """What lists have said of each file's tunes, or of a file that cannot be read, if anything."""
    found: dict[int, set[Label]] = {}
    for file, *label in db.execute(
        f"""SELECT id, song, title, artist, metadata FROM files WHERE problem NOT NULL UNION ALL
        SELECT file, {LABEL} FROM tunes JOIN files ON files.id = file
        WHERE problem IS NULL AND file IN (SELECT file FROM tunes WHERE coalesce({LABEL}) NOT NULL)
        """
    ):
        found.setdefault(file, set()).add(Label(*label))
    return found


def still_known(db: Connection, files: Iterable[File]) -> list[File]:
    query = "SELECT 1 FROM files WHERE id = ?"
    return [file for file in files if db.execute(query, (file.id,)).fetchone()]


def named(db: Connection, target: AnyPath) -> list[int]:
    """The file at a path as a user types it, or all in that folder."""
    paths = {canonical(target), str(as_path(target).absolute())} if target else set()
    return sorted({file for path in paths for file in _under(db, path)})


def _under(db: Connection, path: str) -> list[int]:
    query = "SELECT id FROM files WHERE path = ? OR (path > ? AND path < ?)"
    return [file for (file,) in db.execute(query, (os.fsencode(path), *_bounds(path)))]


def outside(db: Connection, folder: str, *, holding: str) -> list[str]:
    """The paths with that text in them that do not lie in the folder."""
    query = "SELECT path FROM files WHERE (path < ? OR path > ?) AND instr(path, ?)"
    rows = db.execute(query, (*_bounds(folder), os.fsencode(holding)))
    return [from_stored(path) for (path,) in rows]


def _bounds(folder: str) -> tuple[bytes, bytes]:
    """All paths in it sort between these."""
    prefix = os.fsencode(folder.rstrip(os.sep) + os.sep)
    return prefix, prefix[:-1] + bytes([prefix[-1] + 1])


def at(db: Connection, path: str) -> Row | None:
    row: Row | None = db.execute(
        "SELECT * FROM files WHERE path = ?", (os.fsencode(path),)
    ).fetchone()
    return row


def put(db: Connection, found: Found, earlier: Row | None, digest: bytes) -> int:
    """A file that could be read. Its tunes are for the caller to place."""
    return _write(db, found, earlier, Label(), digest=digest, problem=None, is_music=True)


def put_failure(db: Connection, found: Found, failure: Failure) -> bool:
    """Tunes read from the file before stay. Returns whether it is, or ever was, music."""
    earlier = at(db, found.path)
    is_music = failure.is_music or bool(earlier and earlier["digest"])
    label, problem = found.label.over(waiting_label(earlier)), as_text(failure.reason)
    mtime = found.mtime if failure.lasting else None
    _write(db, found, earlier, label, problem=problem, is_music=is_music, mtime=mtime)
    return is_music


def waiting_label(file: Row | None) -> Label:
    """One that was given while the file could not be read."""
    return Label(*(file[name] for name in Label._fields)) if file else Label()


def _write(
    db: Connection, found: Found, earlier: Row | None, label: Label, **others: object
) -> int:
    columns = {
        "path": os.fsencode(found.path),
        "root": earlier["root"] if earlier and found.named else os.fsencode(found.root),
        "size": found.size,
        "mtime": found.mtime if found.whole else None,
        "sidecars": found.sidecar_stamp,
        "ctime": found.ctime,
        "inode": found.inode,
        "away": False,
    }
    return put_row(db, "files", earlier, columns | label._asdict() | others)


def note_loss(db: Connection, file: int) -> None:
    """A file goes with its last tune. One that keeps some is looked at again by the next add."""
    if db.execute("SELECT 1 FROM tunes WHERE file = ?", (file,)).fetchone():
        db.execute("UPDATE files SET mtime = NULL WHERE id = ?", (file,))
    else:
        db.execute("DELETE FROM files WHERE id = ?", (file,))
