"""Changes to single tunes. Each notes the music that it concerns, for `grouping.settle`."""

import os
import time
from collections.abc import Mapping
from pathlib import Path
from sqlite3 import Connection, Row
from typing import Any

from humdex.formats.source import as_on_disk
from humdex.library.agreement import misfit
from humdex.library.paths import as_text, from_stored
from humdex.library.store.analyses import first_line
from humdex.library.store.rows import insert
from humdex.library.store.values import LABEL, Label

Touched = set[int]
"""The music whose files, tags or labels a transaction has changed."""

FILELESS = "file IS NULL AND shelved_at IS NULL"
"""Of a tune: it is a confirmed hum, or a melody that came as one."""
VALUED = f"""(
    coalesce(music.label_song, music.label_title, music.label_artist, music.label_metadata) NOT NULL
    OR EXISTS (SELECT 1 FROM tunes WHERE tunes.music = music.id AND {FILELESS})
    OR EXISTS (SELECT 1 FROM tunes WHERE rival = music.id))"""
NOTES_TO_AUDIO = """tunes AS own CROSS JOIN files ON path = own.recording
    CROSS JOIN tunes AS other ON other.file = files.id
    CROSS JOIN analyses ON analyses.id = other.analysis AND kind = 'recording' """
AUDIO_TO_NOTES = """tunes AS own CROSS JOIN files ON files.id = own.file
    CROSS JOIN tunes AS other ON other.recording = path
    CROSS JOIN analyses ON analyses.id = own.analysis AND kind = 'recording' """


def describe(path: str, analysis: Row) -> dict[str, Any]:
    """The columns for a tune's own title and artist, and the recording that it is timed to."""
    stem, _ = os.path.splitext(os.path.basename(path))  # noqa: PTH119, PTH122
    title = analysis["title"] or as_text(stem) + number_of(analysis)
    recording = _recording(path, analysis["audio_file"])
    return {"title": title, "artist": analysis["artist"], "recording": recording}


def number_of(analysis: Row) -> str:
    return f"#{analysis['number']}" if analysis["out_of"] > 1 else ""


def _recording(score: str, name: bytes | None) -> bytes | None:
    if not name:
        return None
    path = as_on_disk(Path(os.path.normpath(Path(score).parent / from_stored(name))))
    return None if path == Path(score) else os.fsencode(path)


def touch_file(db: Connection, file: int, touched: Touched) -> None:
    _touch(db, "file", file, touched)


def touch_tune(db: Connection, tune: int, touched: Touched) -> None:
    _touch(db, "id", tune, touched)


def _touch(db: Connection, column: str, value: int, touched: Touched) -> None:
    """Before tunes change: their music, and the audio or the notes that go with them."""
    rows = db.execute(
        f"""SELECT music FROM tunes WHERE {column} = ?1
        UNION ALL SELECT other.music FROM {NOTES_TO_AUDIO} WHERE own.{column} = ?1
        UNION ALL SELECT other.music FROM {AUDIO_TO_NOTES} WHERE own.{column} = ?1""",
        (value,),
    )
    touched.update(music for (music,) in rows)


def new_music(db: Connection) -> int:
    return insert(db, "music", song=None)


def is_valued(db: Connection, music: int) -> bool:
    """Whether the user has given it anything that could not be made again."""
    return bool(db.execute(f"SELECT {VALUED} FROM music WHERE id = ?", (music,)).fetchone()[0])


def inherit(db: Connection, heir: int, music: int) -> None:
    """An edit takes the label of what it was and, unless a copy of that is left, its hums."""
    _copy_columns(db, f"song, {LABEL}", music, heir)
    if not _has_file(db, music):
        db.execute(f"UPDATE tunes SET music = ? WHERE music = ? AND {FILELESS}", (heir, music))
        db.execute("UPDATE tunes SET rival = ? WHERE rival = ?", (heir, music))


def share_out(db: Connection, album: int, tracks: Mapping[int, int]) -> None:
    """An album is cut into `tracks`: music, with its analysis. Each hum goes to its own track."""
    for track in tracks:
        _copy_columns(db, LABEL, album, track)
    query = f"SELECT id, analysis FROM tunes WHERE music = ? AND {FILELESS}"
    for hum, sung in [] if _has_file(db, album) else db.execute(query, (album,)).fetchall():
        line = first_line(db, sung)
        misfits = {track: misfit(line, first_line(db, own)) for track, own in tracks.items()}
        best = min(misfits, key=misfits.__getitem__)
        db.execute("UPDATE tunes SET music = ? WHERE id = ?", (best, hum))


def _copy_columns(db: Connection, columns: str, source: int, target: int) -> None:
    values = f"SELECT {columns} FROM music WHERE id = ?"
    db.execute(f"UPDATE music SET ({columns}) = ({values}) WHERE id = ?", (source, target))


def _has_file(db: Connection, music: int) -> bool:
    query = "SELECT 1 FROM tunes WHERE music = ? AND file NOT NULL"
    return bool(db.execute(query, (music,)).fetchone())


def shelve(db: Connection, tune: int) -> None:
    """Take a tune from its file. Its music keeps its label and hums, and is known again."""
    update = "UPDATE tunes SET file = NULL, recording = NULL, shelved_at = ? WHERE id = ?"
    db.execute(update, (time.time(), tune))


def shelve_file(db: Connection, file: int, touched: Touched) -> int:
    """Forget a path. Returns how many tunes it had."""
    touch_file(db, file, touched)
    tunes = [tune for (tune,) in db.execute("SELECT id FROM tunes WHERE file = ?", (file,))]
    for tune in tunes:
        shelve(db, tune)
    db.execute("DELETE FROM files WHERE id = ?", (file,))
    return len(tunes)


def put_label(db: Connection, tune: int, given: Label, touched: Touched, *, weak: bool) -> bool:
    """Label a tune's music, unless a list has called another copy of it another song.

    A `weak` label only fills what the music lacks. Returns whether the tune's own has changed.
    """
    row = db.execute("SELECT * FROM tunes WHERE id = ?", (tune,)).fetchone()
    music, own = row["music"], Label.in_row(row)
    shared = Label.in_row(db.execute("SELECT * FROM music WHERE id = ?", (music,)).fetchone())
    given = shared.over(given) if weak else given
    if given.over(own) == own:
        return False
    if shared.song and given.song not in (None, shared.song):
        others = "FROM tunes WHERE music = ? AND id != ? AND label_song NOT NULL"
        if db.execute(f"SELECT 1 {others} AND file NOT NULL", (music, tune)).fetchone():
            touched.add(music)
            music, shared = new_music(db), own
        else:
            db.execute(f"DELETE {others}", (music, tune))  # shelved ones, with the old name
            _rejoin(db, row, given.song, touched)
    columns = f"({LABEL}) = (?, ?, ?, ?)"
    db.execute(f"UPDATE music SET {columns} WHERE id = ?", (*given.over(shared), music))
    update = f"UPDATE tunes SET {columns}, music = ? WHERE id = ?"
    db.execute(update, (*given.over(own), music, tune))
    touched.add(music)
    return True


def _rejoin(db: Connection, tune: Row, song: str | None, touched: Touched) -> None:
    """Copies that a list relabels one by one part on the way, and meet again at the last."""
    rows = db.execute(
        """SELECT DISTINCT music.id FROM analyses AS own
        CROSS JOIN analyses AS other ON other.fingerprint = own.fingerprint
        CROSS JOIN tunes ON analysis = other.id CROSS JOIN music ON music.id = tunes.music
        WHERE own.id = ? AND music.label_song = ? AND music.id != ?""",
        (tune["analysis"], song, tune["music"]),
    )
    for (twin,) in rows.fetchall():
        db.execute("UPDATE tunes SET music = ? WHERE music = ?", (tune["music"], twin))
        db.execute("UPDATE tunes SET rival = ? WHERE rival = ?", (tune["music"], twin))
        touched.add(twin)
