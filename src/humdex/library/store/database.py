"""Opening the file, and transactions."""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypeVar, cast
from urllib.parse import quote

from humdex.errors import LibraryError, UsageError
from humdex.library.store import archive, listing, migrations
from humdex.library.store.shares import Storage, storage_of

T = TypeVar("T")

FILE_NAME = "library.db"
SUFFIXES = ("", "-wal", "-shm", "-journal")
BUSY_SECONDS = 300  # writers take turns; the longest turn is the removal of a whole collection
SHARED_BUSY_SECONDS = 2  # whoever keeps a log open on a share is not about to close it
_DAMAGED = ("SQLITE_CORRUPT", "SQLITE_NOTADB")


class _Upgraded(NamedTuple):
    """A copy in memory, in today's format, of a library that is older or does not exist yet."""

    state: object
    uri: str
    holder: sqlite3.Connection


class Database:
    """Each transaction has a connection of its own, so threads share nothing.

    The file is made, or migrated, by the first write. Until then the library reads as it would.
    """

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME
        self._answers: dict[object, tuple[object, object]] = {}
        self._lock = threading.RLock()
        self._upgraded: _Upgraded | None = None
        self._has_left_log = False
        with self._explaining("open"):
            if folder.is_file():
                raise LibraryError(f"{folder} is a file, and a library is a folder")
            # While one connection is open, the others do not fold in the log each time they close.
            self._anchor = self._open()[0] if self.path.exists() else None

    def close(self) -> None:
        with self._lock:
            if self._anchor:
                self._anchor.close()
                self._anchor = None
            self._drop_upgraded()
            self._answers.clear()

    def remembered(self, question: Callable[[sqlite3.Connection], T]) -> T:
        """The answer to a question that reads every row, kept until anyone writes."""
        with self._explaining("read"), self._lock:
            commits = self._count_commits()
            if commits is None or self._answers.get(question, (None,))[0] != commits:
                with self.reading() as db:
                    self._answers[question] = commits, question(db)
            return cast(T, self._answers[question][1])

    @contextmanager
    def reading(self, *, listed: bool = False) -> Iterator[sqlite3.Connection]:
        """One consistent view, whatever is written meanwhile. Do not write from within it.

        The listing and the full-text index of an older library are made only if `listed`.
        """
        with self._explaining("read"), closing(self._reader()) as db:
            if listed and self._upgraded:
                with self._lock, db:
                    db.execute("BEGIN")
                    listing.refresh(db)
            db.execute("BEGIN")
            yield db

    @contextmanager
    def writing(self, writer: sqlite3.Connection | None = None) -> Iterator[sqlite3.Connection]:
        """All or nothing, and on disk when the block ends."""
        with self._explaining("write to"), ExitStack() as stack:
            db = writer or stack.enter_context(closing(self.writer()))
            with db:  # commits, or rolls back
                db.execute("BEGIN IMMEDIATE")
                changes = db.total_changes
                yield db
                if db.total_changes != changes:
                    listing.refresh(db)
                    db.execute("UPDATE revision SET edition = random()")

    def writer(self) -> sqlite3.Connection:
        """For many `writing` blocks in turn, which then share its statements and pages."""
        with self._explaining("write to"), ExitStack() as unless_ready:
            if self._storage is Storage.SHARED_WITHOUT_LOCKS:
                raise self._without_locks("write to")
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._leave_log_if_shared()
            db = unless_ready.enter_context(closing(_connect(_uri(self.path, "mode=rwc"))))
            found = self._format(db)
            db.execute("PRAGMA synchronous = FULL")  # the default depends on the build
            if not found and self._storage is Storage.LOCAL:
                _use_log(db)
            if found < migrations.FORMAT:
                migrations.migrate(db, listing.refresh)
            if self._anchor is None:
                self._anchor = self._open()[0]
            db.execute("PRAGMA foreign_keys = ON")
            unless_ready.pop_all()
            return db

    def back_up(self, target: Path, add_to: Callable[[sqlite3.Connection], None]) -> None:
        """Replaces nothing but an earlier backup, and that only once the new one is whole."""
        from tempfile import TemporaryDirectory

        with self._explaining("back up"):
            if not self.path.exists():
                raise LibraryError(f"there is no library at {self.path.parent}")
            if os.path.lexists(target) and (target.name == FILE_NAME or not self._is_ours(target)):
                raise UsageError(f"{target} exists and is no backup: choose another name")
            with TemporaryDirectory(prefix=".humdex-", dir=target.parent) as folder:
                draft = Path(folder, FILE_NAME)
                with closing(self._open()[0]) as db, closing(sqlite3.connect(draft)) as copy:
                    db.backup(copy)
                    with copy:
                        add_to(copy)
                    _use_log(copy)  # as a new library does, wherever this one lies
                draft.replace(target)

    def is_backup(self) -> bool:
        """Whether it has files inside it."""
        with self._explaining("read"), self._lock:
            return self._anchor is not None and archive.is_in(self._anchor)

    def is_current(self) -> bool:
        """Whether it exists, in today's format."""
        with self._explaining("read"), self._lock:
            return self._anchor is not None and self._format(self._anchor) == migrations.FORMAT

    def compact(self) -> None:
        with self._explaining("write to"), closing(self.writer()) as db:
            db.execute("VACUUM")

    def _is_ours(self, other: Path) -> bool:
        if not other.is_file() or other.samefile(self.path):
            return False
        with other.open("rb") as stream:  # where SQLite's header has the application's id
            return stream.read(72)[68:] == migrations.APPLICATION_ID.to_bytes(4)

    def _count_commits(self) -> int | None:
        """Other connections' commits. The anchor itself makes none."""
        if self._anchor is None and self.path.exists():
            self._anchor = self._open()[0]
        return self._anchor and self._anchor.execute("PRAGMA data_version").fetchone()[0]  # type: ignore[return-value]

    def _reader(self) -> sqlite3.Connection:
        if not self.path.exists():
            return self._upgraded_reader(None)
        db, found = self._open()
        if found < migrations.FORMAT:
            with closing(db):
                return self._upgraded_reader(db if found else None)
        if self._upgraded:
            with self._lock:
                self._drop_upgraded()
        return db

    def _upgraded_reader(self, older: sqlite3.Connection | None) -> sqlite3.Connection:
        """Reading changes no file, and works where none can be changed."""
        with self._lock:
            state = older and self._count_commits()
            if self._upgraded is None or self._upgraded.state != state:
                uri = f"file:humdex-{os.urandom(8).hex()}?mode=memory&cache=shared"
                copy = _connect(uri)
                if older:
                    older.backup(copy)
                migrations.migrate(copy)
                self._drop_upgraded()
                self._upgraded = _Upgraded(state, uri, copy)
            return _connect(self._upgraded.uri)

    def _drop_upgraded(self) -> None:
        if self._upgraded:
            self._upgraded.holder.close()
            self._upgraded = None

    def _open(self) -> tuple[sqlite3.Connection, int]:
        """The file as it is, and its format."""
        logs = (self.path.with_name(FILE_NAME + suffix) for suffix in ("-wal", "-journal"))
        try:
            if self._storage is not Storage.SHARED_WITHOUT_LOCKS:
                self._leave_log_if_shared()
                db = _connect(_uri(self.path, "mode=rw"))
                return db, self._format(db)
        except sqlite3.OperationalError as error:
            # A read-only folder or a full disk has no room for the log's index.
            if _is_busy(error) or any(map(_has_data, logs)):
                raise
        else:
            if any(map(_has_data, logs)):
                raise self._without_locks("read")
        db = _connect(_uri(self.path, "immutable=1"))
        return db, self._format(db)

    def _without_locks(self, verb: str) -> LibraryError:
        return LibraryError(
            f"cannot {verb} the library {self.path.parent}: it is on a network share whose locks "
            "do not reach other machines, so one could damage what another writes; keep the "
            "library on a local disk (the music may stay on the share)"
        )

    @cached_property
    def _storage(self) -> Storage:
        return storage_of(self.path.parent)

    def _leave_log_if_shared(self) -> None:
        """For good: the machine that serves the share takes the folder for a local one."""
        if self._storage is Storage.LOCAL or self._has_left_log or not self.path.exists():
            return
        with closing(_connect(_uri(self.path, "mode=rw"), SHARED_BUSY_SECONDS)) as db:
            try:
                db.execute("PRAGMA locking_mode = EXCLUSIVE")  # so that no memory is shared
                self._format(db)
                db.execute("PRAGMA journal_mode = DELETE")
            except sqlite3.OperationalError as error:
                if not _is_busy(error):
                    raise
                if self.path.with_name(f"{FILE_NAME}-wal").exists():
                    raise LibraryError(
                        f"the library {self.path.parent} is on a network share, and is open "
                        "elsewhere in a way that is not safe there: stop that humdex once"
                    ) from error
        self._has_left_log = True

    def _format(self, db: sqlite3.Connection) -> int:
        """Closes `db` if it is not ours to use."""
        try:
            found, application, tables = db.execute(
                """SELECT user_version, application_id, (SELECT count(*) FROM sqlite_master)
                FROM pragma_user_version, pragma_application_id"""
            ).fetchone()
            if tables and application != migrations.APPLICATION_ID:
                raise LibraryError(f"{self.path} is not a humdex library")
            if found > migrations.FORMAT:
                raise LibraryError(
                    f"{self.path.parent} was written by a newer humdex (format {found}; this one "
                    f"reads up to {migrations.FORMAT}): upgrade humdex"
                )
        except Exception:
            db.close()
            raise
        return int(found)

    @contextmanager
    def _explaining(self, verb: str) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, OSError) as error:
            cause = getattr(error, "strerror", None) or error
            if getattr(error, "sqlite_errorname", "").startswith(_DAMAGED):
                cause = (
                    f"{cause}; restore it from a backup, or move it away and add the music again"
                )
            raise LibraryError(f"cannot {verb} the library {self.path.parent}: {cause}") from error


def _uri(path: Path, mode: str) -> str:
    """Not `as_uri`: SQLite refuses the host that it gives a Windows share."""
    return f"file:{quote(os.fsencode(path), safe='')}?{mode}"


def _connect(uri: str, seconds: float = BUSY_SECONDS) -> sqlite3.Connection:
    db = sqlite3.connect(
        uri, uri=True, timeout=seconds, isolation_level=None, check_same_thread=False
    )
    db.row_factory = sqlite3.Row
    return db


def _has_data(log: Path) -> bool:
    return log.exists() and log.stat().st_size > 0


def _is_busy(error: sqlite3.OperationalError) -> bool:
    return error.sqlite_errorname.startswith("SQLITE_BUSY")


def _use_log(db: sqlite3.Connection) -> None:
    """SQLite does not wait for this lock, and two first adds may both want it."""
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if not _is_busy(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
