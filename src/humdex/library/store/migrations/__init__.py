"""The tables. `N.sql` takes a library from format N - 1 to N, and never changes once released."""

import sqlite3
from collections.abc import Callable
from pathlib import Path

from humdex.library.agreement import misfit
from humdex.library.store.codec import from_bytes

APPLICATION_ID = int.from_bytes(b"hmdx")
FORMAT = 2
SCRIPTS = [Path(__file__).with_name(f"{n + 1}.sql").read_text("utf-8") for n in range(FORMAT)]


def migrate(db: sqlite3.Connection, *finishing: Callable[[sqlite3.Connection], None]) -> None:
    """All or nothing. `db` must not enforce foreign keys, since tables are made anew."""
    db.create_function("misfit", 2, lambda one, other: misfit(from_bytes(one), from_bytes(other)))
    db.execute("PRAGMA legacy_alter_table = OFF")  # the default depends on the build
    db.execute("BEGIN IMMEDIATE")
    (found,) = db.execute("PRAGMA user_version").fetchone()  # another process may have been first
    for target, script in enumerate(SCRIPTS[found:], start=found + 1):
        statement = ""
        # Not `executescript`, which would commit first.
        for line in script.splitlines(keepends=True):
            statement += line
            if sqlite3.complete_statement(statement):
                db.execute(statement)
                statement = ""
        db.execute(f"PRAGMA user_version = {target}")
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    for step in finishing:
        step(db)
    db.execute("COMMIT")
