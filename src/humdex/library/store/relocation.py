"""A folder of music that lies elsewhere now."""

import os
from pathlib import Path, PurePosixPath, PureWindowsPath
from sqlite3 import Connection

from humdex.library.store import files, removal, tunes


def relocate(db: Connection, old: str, new: Path, *, rename: bool = True) -> list[str]:
    """`old` may be a path of another system. Returns the new paths of the files under it.

    With `rename`, songs that are named by their paths follow.
    """
    flavour = PureWindowsPath if PureWindowsPath(old).drive else PurePosixPath

    def moved(stored: str) -> str | None:
        path = flavour(stored)
        return str(new.joinpath(*path.relative_to(old).parts)) if path.is_relative_to(old) else None

    known = files.all_files(db)
    moves = {file: path for file in known.values() if (path := moved(file.path))}
    touched = tunes.Touched()
    for file in moves if rename else ():
        tunes.touch_file(db, file.id, touched)
    for file in moves:  # out of each other's way, should one folder hold the other
        db.execute("UPDATE files SET path = CAST(id AS BLOB) WHERE id = ?", (file.id,))
    for file, path in moves.items():
        if (there := known.get(path)) and there not in moves:
            # That row has seen what lies there, unless it could not be read. Either way, labels
            # and hums are with the music.
            tunes.shelve_file(db, file.id if there.digest else there.id, touched)
        root = moved(file.root) or str(new)
        db.execute(
            "UPDATE files SET path = ?, root = ?, ctime = NULL, away = 0 WHERE id = ?",
            (os.fsencode(path), os.fsencode(root), file.id),
        )
        query = """SELECT analyses.*, tunes.id AS tune FROM tunes
            JOIN analyses ON analyses.id = analysis WHERE file = ? AND audio_file NOT NULL"""
        for notes in db.execute(query, (file.id,)).fetchall():
            update = "UPDATE tunes SET recording = ? WHERE id = ?"
            db.execute(update, (tunes.describe(path, notes)["recording"], notes["tune"]))
    removal.tidy(db, touched)
    return list(moves.values())
