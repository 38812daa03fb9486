"""An index as files.

Each encoding has a folder, with a file for each of the method's arrays and a manifest that says
which rows are which line. Writers append under a lock and then replace the manifest, so readers
need no lock, and a writer may die at any moment.
"""

import hashlib
import json
import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from sqlite3 import Connection

import numpy as np
from numpy.typing import NDArray

from humdex.errors import LibraryError
from humdex.library.index.columns import Column, DamagedError
from humdex.library.store import catalogue, codec
from humdex.library.store.database import Database
from humdex.methods import Corpus, Encoded, Method, pack

FOLDER = "index"
LAYOUT = 2
KEY_DIGITS = 16
MANIFEST = "manifest.npz"
_PARTS = ("template", "starts", "ends")  # the arrays of a column that the manifest holds
CHUNK_LINES = 1024  # in memory at a time
BATCH_LINES = 64
WORTH_WORKERS_SECONDS = 2.0  # a few times what it takes to start them
IDLE_SECONDS = 30 * 86400


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A library at one moment. An entry is one line of one tune; entries are grouped by song."""

    revision: int
    corpus: Corpus
    """Each distinct line once."""
    entries: NDArray[np.void]
    rows: NDArray[np.int64]
    """Each entry's place in the corpus."""
    song_starts: NDArray[np.int64]
    """Each song's first entry."""

    @classmethod
    def of(
        cls, revision: int, corpus: Corpus, entries: NDArray[np.void], rows: NDArray[np.int64]
    ) -> "Snapshot":
        starts = np.flatnonzero(np.diff(entries["song"], prepend=-1))
        return cls(revision, corpus, entries, rows, starts)


def in_memory(database: Database, method: Method) -> Snapshot:
    with database.reading() as db:
        entries = catalogue.entries(db)
        _, first, rows = np.unique(entries["checksum"], return_index=True, return_inverse=True)
        lines = list(_encode(db, method, entries["line"][first], workers=0))
        return Snapshot.of(catalogue.revision(db), pack(lines) if lines else {}, entries, rows)


def on_disk(database: Database, method: Method, revision: int, workers: int | None) -> Snapshot:
    """The stored index, brought up to `revision` or later."""
    index = _Index(_folder_of(database.path.parent, method))
    stored = index.snapshot if index.load() and index.revision == revision else None
    if stored and not index.touched:
        return stored
    if database.path.exists():
        from filelock import FileLock

        # With no room or no right to write, a search still works.
        with suppress(OSError):
            index.folder.mkdir(parents=True, exist_ok=True)
            with FileLock(index.folder / "lock"), database.reading() as db, suppress(OSError):
                try:
                    return _Index(index.folder).update(db, method, workers)
                except DamagedError as error:
                    message = f"{index.folder} was changed while it was written"
                    raise LibraryError(message) from error
    return stored or in_memory(database, method)


def folder_named(library_folder: Path, content: str) -> Path:
    """For derived data. `content` names all that it depends on."""
    return library_folder / FOLDER / hashlib.sha256(content.encode()).hexdigest()[:KEY_DIGITS]


def _folder_of(library_folder: Path, method: Method) -> Path:
    return folder_named(library_folder, f"{LAYOUT} {method.encoding}")


def drop_idle(library_folder: Path, *, but: Method) -> None:
    """Delete the indexes that have not followed the library for a month."""
    import shutil

    kept = _folder_of(library_folder, but)
    with suppress(OSError):
        for folder in (library_folder / FOLDER).iterdir():
            is_ours = re.fullmatch(f"[0-9a-f]{{{KEY_DIGITS}}}", folder.name)
            if is_ours and folder != kept and time.time() - folder.stat().st_mtime > IDLE_SECONDS:
                shutil.rmtree(folder, ignore_errors=True)


def _encode(
    db: Connection, method: Method, lines: NDArray[np.int64], workers: int | None
) -> Iterator[Encoded]:
    """Here, until the pace shows that the rest is worth starting other processes for."""
    batches = (
        [catalogue.line_data(db, line) or b"" for line in lines[at : at + BATCH_LINES].tolist()]
        for at in range(0, len(lines), BATCH_LINES)
    )
    encode = partial(_encode_batch, method)
    for count, batch in enumerate(batches, start=1):
        start = time.thread_time()
        encoded = encode(batch)
        seconds_left = (time.thread_time() - start) * (len(lines) / BATCH_LINES - count)
        yield from encoded
        # The first batch also pays for imports.
        if count > 1 and seconds_left > WORTH_WORKERS_SECONDS and workers not in (0, 1):
            from humdex.library.ingest.workers import map_in_processes

            yield from chain.from_iterable(map_in_processes(encode, batches, workers))


def _encode_batch(method: Method, lines: list[bytes]) -> list[Encoded]:
    return [method.encode(codec.from_bytes(data)) for data in lines]


class _Index:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.revision = 0
        self.checksums = np.zeros(0, np.int64)
        self.columns: dict[str, Column] = {}
        self.snapshot: Snapshot | None = None
        self.touched = False

    def load(self) -> bool:
        """Stays empty if anything is missing or damaged. The manifest, a zip, checks itself."""
        try:
            with (self.folder / MANIFEST).open("rb") as stream:
                saved = dict(np.load(stream, allow_pickle=False))
            facts = json.loads(saved["facts"].item())
            loaded = _Index(self.folder)
            loaded.revision, loaded.checksums = facts["revision"], saved["checksums"]
            loaded.columns = {
                name: Column(file, *(saved[f"{file}.{part}"] for part in _PARTS), *others)
                for name, (file, *others) in facts["columns"].items()
            }
            mtimes = [column.mtime for column in loaded.columns.values()]
            loaded.snapshot = loaded._snapshot(saved["entries"], saved["rows"])
        except Exception:  # zipfile and NumPy have many words for "damaged"
            return False
        loaded.touched = mtimes != [column.mtime for column in loaded.columns.values()]
        vars(self).update(vars(loaded))
        return True

    def update(self, db: Connection, method: Method, workers: int | None) -> Snapshot:
        """Needs the lock."""
        revision = catalogue.revision(db)
        if self.load() and self.snapshot and self.revision == revision and not self.touched:
            return self.snapshot
        entries = catalogue.entries(db)
        # In the order of their checksums, a line's place says nothing of when it was added.
        wanted, first = np.unique(entries["checksum"], return_index=True)
        self._keep(np.isin(self.checksums, wanted))
        new = ~np.isin(wanted, self.checksums)
        self._append(_encode(db, method, entries["line"][first[new]], workers))
        self.checksums = np.append(self.checksums, wanted[new])
        order = np.argsort(self.checksums)
        rows = order[np.searchsorted(self.checksums, entries["checksum"], sorter=order)]
        self.revision = revision
        self._save(entries, rows)
        return self._snapshot(entries, rows)

    def _open(self) -> Corpus:
        return {name: column.open(self.folder) for name, column in self.columns.items()}

    def _snapshot(self, entries: NDArray[np.void], rows: NDArray[np.int64]) -> Snapshot:
        return Snapshot.of(self.revision, self._open(), entries, rows)

    def _keep(self, which: NDArray[np.bool_]) -> None:
        """Rows of removed lines stay in the files until they are more than half."""
        self.checksums = self.checksums[which]
        for column in self.columns.values():
            column.keep(which)
        if any(2 * (c.ends - c.starts).sum() < c.rows for c in self.columns.values()):
            corpus, self.columns = self._open(), {}
            lines = range(len(self.checksums))
            self._append({name: packed[i] for name, packed in corpus.items()} for i in lines)

    def _append(self, lines: Iterable[Encoded]) -> None:
        lines = iter(lines)
        while chunk := list(islice(lines, CHUNK_LINES)):
            self.columns = self.columns or {name: Column.like(a) for name, a in chunk[0].items()}
            for name, column in self.columns.items():
                column.append(self.folder, [line[name] for line in chunk])

    def _save(self, entries: NDArray[np.void], rows: NDArray[np.int64]) -> None:
        columns = {name: (c.file, c.rows, c.crc, c.mtime) for name, c in self.columns.items()}
        arrays = {f"{c.file}.{p}": getattr(c, p) for c in self.columns.values() for p in _PARTS}
        facts = json.dumps({"revision": self.revision, "columns": columns})
        draft = self.folder / "draft"
        with draft.open("wb") as stream:
            np.savez(
                stream, facts=facts, entries=entries, rows=rows, checksums=self.checksums, **arrays
            )
            stream.flush()
            os.fsync(stream.fileno())
        with suppress(PermissionError):  # Windows, while it is being read; a later update gets it
            draft.replace(self.folder / MANIFEST)
            used = {column.file for column in self.columns.values()}
            for path in self.folder.glob("*.bin"):
                if path.name not in used:
                    with suppress(OSError):  # Windows also keeps a mapped file
                        path.unlink()
