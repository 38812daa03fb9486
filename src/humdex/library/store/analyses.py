"""What was read from files, by their content. Copies share it, and it knows nothing of songs."""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from sqlite3 import Connection, Row
from typing import NamedTuple

from humdex.formats.content import LyricLine, Unreadable
from humdex.library.agreement import agree
from humdex.library.paths import as_text
from humdex.library.store import codec
from humdex.library.store.rows import put_row
from humdex.library.store.values import READER, Analysis, Content
from humdex.melody import Melody

SAME_LENGTH_SECONDS = 0.1  # two extractors end a line on different frames
_LINE = "extractor, version, checksum, data"


class Extraction(NamedTuple):
    """How the lines of one tune of some content were made."""

    digest: bytes
    kind: str
    extractor: str
    version: int


def put_content(db: Connection, content: Content, size: int) -> bool:
    """In place of any earlier analysis of it. False if it has no lines, and none are stored."""
    digest, count = content.digest, len(content.tunes)
    query = "SELECT * FROM analyses WHERE digest = ? ORDER BY number"
    rows = db.execute(query, (digest,)).fetchall()
    earlier: list[Row | None] = rows if len(rows) == count else [None] * count
    sources = earlier
    if content.bare_digest and count == 1 and not rows:  # an older reader saw no sidecars
        bare = "SELECT * FROM analyses WHERE digest = ? AND out_of = 1 AND reader < ?"
        sources = [db.execute(bare, (content.bare_digest, READER)).fetchone()]
    lines = [_lines_for(db, *pair) for pair in zip(content.tunes, sources, strict=True)]
    if None in lines:
        return False
    if rows and len(rows) != count:  # a newer reader cuts the file otherwise: numbers mean nothing
        db.execute("UPDATE analyses SET digest = NULL WHERE digest = ?", (digest,))
    for number, (tune, row, own) in enumerate(zip(content.tunes, earlier, lines, strict=True), 1):
        place = {"digest": digest, "size": size, "number": number, "out_of": count}
        if isinstance(tune, Analysis) and own:
            _put(db, row, tune, own, place)
            # Format 1 knew no fingerprints, but the same music gives the same line.
            adopt = "UPDATE analyses SET fingerprint = ? WHERE fingerprint = ?"
            db.execute(adopt, (tune.fingerprint, own.rows[0][2]))
        elif isinstance(tune, Unreadable):  # one that was read once is not given up
            _write(
                db, row, place | {"problem": None if row and row["kind"] else as_text(tune.reason)}
            )
    return True


def put_melody(db: Connection, melody: Analysis) -> int:
    """One that came without a file."""
    return _put(db, None, melody, _Lines.of(melody), {})


class _Lines(NamedTuple):
    rows: list[tuple[str, int, int, bytes]]
    duration: float

    @classmethod
    def of(cls, tune: Analysis) -> "_Lines":
        rows = [(tune.extractor, tune.version, codec.checksum(data), data) for data in tune.lines]
        return cls(rows, tune.duration)


def _lines_for(db: Connection, tune: Analysis | Unreadable, earlier: Row | None) -> _Lines | None:
    if isinstance(tune, Unreadable):
        return _Lines([], 0)
    if tune.lines:
        return _Lines.of(tune)
    query = "SELECT id, duration FROM analyses WHERE fingerprint = ? ORDER BY id DESC"
    source = earlier or db.execute(query, (tune.fingerprint,)).fetchone()
    rows = source and _stored_lines(db, source["id"])
    return _Lines(rows, source["duration"]) if rows else None


def _stored_lines(db: Connection, analysis: int) -> list[tuple[str, int, int, bytes]]:
    query = f"SELECT {_LINE} FROM lines WHERE analysis = ? ORDER BY id"
    return list(map(tuple, db.execute(query, (analysis,))))


def _put(
    db: Connection, earlier: Row | None, tune: Analysis, lines: _Lines, place: Mapping[str, object]
) -> int:
    facts = {
        "kind": tune.kind,
        "fingerprint": tune.fingerprint,
        "duration": lines.duration,
        "title": tune.title,
        "artist": tune.artist,
        "other_titles": json.dumps(tune.other_titles),
        "audio_file": tune.audio_file and os.fsencode(tune.audio_file),
        "tags": json.dumps(tune.tags) if tune.tags else None,
        "start": tune.start,
        "problem": None,
    }
    analysis = _write(db, earlier, {**place, **facts})
    if tune.lyrics:
        db.execute("REPLACE INTO lyrics VALUES (?, ?)", (analysis, json.dumps(tune.lyrics)))
    elif earlier:
        db.execute("DELETE FROM lyrics WHERE analysis = ?", (analysis,))
    if earlier:
        if lines.rows == _stored_lines(db, analysis):  # they keep their ids, as when two adds race
            return analysis
        db.execute("DELETE FROM lines WHERE analysis = ?", (analysis,))
    insert = f"INSERT INTO lines (analysis, {_LINE}) VALUES (?, ?, ?, ?, ?)"
    db.executemany(insert, [(analysis, *row) for row in lines.rows])
    return analysis


def _write(db: Connection, earlier: Row | None, columns: Mapping[str, object]) -> int:
    return put_row(db, "analyses", earlier, {**columns, "reader": READER})


def recognise_unread(db: Connection, analysis: Row, has_left: Callable[[int], bool]) -> None:
    """Give a new recording's fingerprint to one of format 1 that it surely was before a retag."""
    seconds = analysis["duration"]
    rows = db.execute(
        """SELECT analyses.id, file FROM analyses INDEXED BY unread_recordings
        JOIN tunes ON analysis = analyses.id WHERE reader = 0 AND kind = 'recording'
        AND duration BETWEEN ? AND ? AND typeof(fingerprint) = 'integer'""",
        (seconds - SAME_LENGTH_SECONDS, seconds + SAME_LENGTH_SECONDS),
    ).fetchall()
    for other, file in rows:
        if (file is None or has_left(file)) and are_alike(db, other, analysis["id"]):
            update = "UPDATE analyses SET fingerprint = ? WHERE id = ?"
            db.execute(update, (analysis["fingerprint"], other))
            return


def lyrics(db: Connection, analysis: int) -> tuple[LyricLine, ...]:
    row = db.execute("SELECT lines FROM lyrics WHERE analysis = ?", (analysis,)).fetchone()
    return tuple(map(LyricLine._make, json.loads(row["lines"]))) if row else ()


def is_retagged(db: Connection, old: int, new: Row) -> bool:
    """Whether the catalogue says other things of the same music, apart from title and artist."""
    tags, reader = db.execute("SELECT tags, reader FROM analyses WHERE id = ?", (old,)).fetchone()
    return reader == READER and (tags, lyrics(db, old)) != (new["tags"], lyrics(db, new["id"]))


def are_alike(db: Connection, one: int, other: int) -> bool:
    return agree(first_line(db, one), first_line(db, other))


def first_line(db: Connection, analysis: int) -> Melody:
    query = "SELECT data FROM lines WHERE analysis = ? ORDER BY id"
    return codec.from_bytes(db.execute(query, (analysis,)).fetchone()[0])


def has_content(db: Connection, digest: bytes) -> bool:
    return db.execute("SELECT 1 FROM analyses WHERE digest = ?", (digest,)).fetchone() is not None


def count_tunes(db: Connection, digest: bytes) -> int:
    return int(db.execute("SELECT out_of FROM analyses WHERE digest = ?", (digest,)).fetchone()[0])


def of_sizes(db: Connection, sizes: list[int]) -> dict[bytes, int]:
    """The size of all known content that has one of these, by its digest."""
    query = """SELECT digest, size FROM analyses
        WHERE size IN (SELECT value FROM json_each(?)) AND digest NOT NULL"""
    return dict(db.execute(query, (json.dumps(sizes),)))


def unread(db: Connection) -> set[bytes]:
    """The content that an older reader read."""
    query = "SELECT digest FROM analyses WHERE reader < ? AND digest NOT NULL"
    return {digest for (digest,) in db.execute(query, (READER,))}


def with_problems(db: Connection) -> set[bytes]:
    query = "SELECT digest FROM analyses WHERE problem NOT NULL AND digest NOT NULL"
    return {digest for (digest,) in db.execute(query)}


def extractions(db: Connection) -> Iterator[Extraction]:
    query = """SELECT digest, kind, extractor, version FROM analyses
        JOIN lines ON analysis = analyses.id WHERE digest NOT NULL"""
    return map(Extraction._make, db.execute(query))


def recordings(db: Connection) -> Iterator[tuple[bytes, bytes | None]]:
    """The fingerprint of each, and the digest of its content."""
    query = """SELECT fingerprint, digest FROM analyses
        WHERE kind = 'recording' AND typeof(fingerprint) = 'blob'"""
    return iter(db.execute(query))


def extractor_of(db: Connection, digest: bytes | None) -> str | None:
    query = "SELECT extractor FROM analyses JOIN lines ON analysis = analyses.id WHERE digest = ?"
    row = db.execute(query, (digest,)).fetchone()
    return str(row["extractor"]) if row else None


def problems_within(db: Connection, digest: bytes) -> list[tuple[str, int]]:
    """Why a tune could not be read, and its number."""
    query = "SELECT problem, number FROM analyses WHERE digest = ? AND problem NOT NULL"
    return db.execute(query, (digest,)).fetchall()


def recordings_in(db: Connection) -> list[tuple[bytes, int, Analysis]]:
    """Each with the digest and the size of its content."""
    found = []
    query = """SELECT * FROM analyses
        WHERE kind = 'recording' AND digest NOT NULL AND out_of = 1 AND reader = ?"""
    for row in db.execute(query, (READER,)).fetchall():
        lines = _stored_lines(db, row["id"])
        (extractor, version, *_), data = lines[0], tuple(line[-1] for line in lines)
        facts = (row["duration"], row["title"], row["artist"])
        tune = Analysis("recording", row["fingerprint"], extractor, version, data, *facts)
        tune = replace(tune, tags=json.loads(row["tags"] or "{}"), lyrics=lyrics(db, row["id"]))
        found.append((row["digest"], row["size"], tune))
    return found


def put_unless_newer(db: Connection, recordings: list[tuple[bytes, int, Analysis]]) -> None:
    """Those that no add claims are dropped again."""
    query = (
        "SELECT max(version) FROM analyses JOIN lines ON analysis = analyses.id WHERE digest = ?"
    )
    for digest, size, tune in recordings:
        (known,) = db.execute(query, (digest,)).fetchone()
        if known is None or known < tune.version:
            put_content(db, Content(digest, (tune,)), size)


def drop_unused(db: Connection) -> None:
    """What shelved tunes or the trash need stays, but part of a book does not pass for all."""
    # ORDER BY makes it one merge of two indexes, ten times as quick as a look-up for each row.
    rows = db.execute(
        """SELECT id, out_of, EXISTS (SELECT 1 FROM tunes WHERE analysis = analyses.id)
        FROM analyses WHERE (digest IS NULL
            OR digest IN (SELECT digest FROM analyses EXCEPT SELECT digest FROM files ORDER BY 1))
        AND id NOT IN (SELECT value FROM trash, json_each(trash.analyses))"""
    ).fetchall()
    unused = [(analysis,) for analysis, _, is_used in rows if not is_used]
    db.executemany("DELETE FROM analyses WHERE id = ?", unused)
    parts = [(analysis,) for analysis, out_of, is_used in rows if is_used and out_of > 1]
    db.executemany("UPDATE analyses SET digest = NULL WHERE id = ? AND digest NOT NULL", parts)
