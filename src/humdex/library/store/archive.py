"""Files inside a backup. No library in use has this table."""

import os
from collections.abc import Iterator
from itertools import groupby
from sqlite3 import Connection
from typing import BinaryIO

from humdex.library.paths import from_stored

TABLE = "archive"
BLOCK_BYTES = 1 << 22


def is_in(db: Connection) -> bool:
    return bool(db.execute("SELECT 1 FROM sqlite_master WHERE name = ?", (TABLE,)).fetchone())


def put(db: Connection, name: str, content: BinaryIO) -> None:
    db.execute(f"CREATE TABLE IF NOT EXISTS {TABLE} (name BLOB NOT NULL, block BLOB NOT NULL)")
    while True:
        block = content.read(BLOCK_BYTES)
        db.execute(f"INSERT INTO {TABLE} VALUES (?, ?)", (os.fsencode(name), block))
        if len(block) < BLOCK_BYTES:
            return


def take_all(db: Connection) -> Iterator[tuple[str, Iterator[bytes]]]:
    """Each file's name and blocks. The table goes after the last."""
    if is_in(db):  # unless another process was quicker
        rows = db.execute(f"SELECT name, block FROM {TABLE} ORDER BY rowid")
        for name, own in groupby(rows, lambda row: row[0]):
            yield from_stored(name), (block for _, block in own)
        db.execute(f"DROP TABLE {TABLE}")
