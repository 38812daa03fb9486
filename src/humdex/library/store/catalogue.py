"""Questions about songs and tunes."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from sqlite3 import Connection
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from humdex.formats import LyricLine
from humdex.library.paths import AnyPath, from_stored, split_tune_id
from humdex.library.records import Problem, Summary, Tune
from humdex.library.store import analyses, files, migrations
from humdex.library.store.tunes import AUDIO_TO_NOTES, NOTES_TO_AUDIO

TITLE = "coalesce(tunes.label_title, music.title, tunes.title)"
ARTIST = "coalesce(tunes.label_artist, music.artist, tunes.artist)"
_WITH_SONG = "tunes JOIN music ON music.id = tunes.music JOIN songs ON songs.id = music.song"
_COLUMNS = f"""tunes.id, name, {TITLE}, {ARTIST}, files.path, kind, duration, other_titles,
    audio.path, confirmed_at, (SELECT shown FROM music AS other WHERE other.id = rival),
    CASE WHEN out_of > 1 THEN number END, start, tags,
    coalesce(tunes.label_metadata, music.metadata)"""
_FROM = f"""FROM {_WITH_SONG} JOIN analyses ON analyses.id = analysis
    LEFT JOIN files ON files.id = file LEFT JOIN files AS audio ON audio.path = recording AND EXISTS
        (SELECT 1 FROM analyses WHERE digest = audio.digest AND kind = 'recording')
    WHERE shelved_at IS NULL"""
_TUNES = f"SELECT {_COLUMNS} {_FROM}"
# Copies are searched once. Those that a list names count each, unless all of them are out of reach.
_SHOWN = """(shelved_at IS NULL AND (tunes.id = shown OR file IS NULL OR tunes.label_song NOT NULL
    AND (SELECT label_song FROM tunes AS first WHERE first.id = shown) NOT NULL))"""
_LINES = "FROM lines WHERE analysis IN (SELECT analysis FROM tunes WHERE shelved_at IS NULL)"

ENTRY = np.dtype([(name, "<i8") for name in ("song", "tune", "line", "checksum")])


def revision(db: Connection) -> int:
    """Changes whenever `entries` does."""
    return int(db.execute("SELECT token FROM revision").fetchone()[0])


def edition(db: Connection) -> str:
    """Changes with every write."""
    return f"{db.execute('SELECT edition FROM revision').fetchone()[0] % 2**64:016x}"


def entries(db: Connection) -> NDArray[np.void]:
    """Every line of every tune that a search may show, by song. Songs are numbered from 0."""
    rows = db.execute(
        f"""SELECT song, tunes.id, lines.id, checksum FROM tunes
        JOIN music ON music.id = tunes.music JOIN lines USING (analysis) WHERE {_SHOWN}"""
    )
    rows.row_factory = None
    found = np.fromiter(rows, ENTRY)
    found["song"] = np.unique(found["song"], return_inverse=True)[1]
    return found[np.lexsort((found["line"], found["tune"], found["song"]))]


def line_data(db: Connection, line: int) -> bytes | None:
    row = db.execute("SELECT data FROM lines WHERE id = ?", (line,)).fetchone()
    return row and row["data"]  # type: ignore[no-any-return]


def lines_of_tune(db: Connection, tune: int) -> list[bytes]:
    query = """SELECT data FROM tunes JOIN lines USING (analysis)
        WHERE tunes.id = ? AND shelved_at IS NULL ORDER BY lines.id"""
    return [data for (data,) in db.execute(query, (tune,))]


def originals(db: Connection, copies: NDArray[np.int64]) -> dict[int, int]:
    """For tunes that `entries` leaves out: by the tune that it has in their place, the first."""
    rows = db.execute(
        """SELECT shown, min(tunes.id) FROM json_each(?) CROSS JOIN tunes ON tunes.id = value
        CROSS JOIN music ON music.id = tunes.music WHERE file NOT NULL GROUP BY shown""",
        (json.dumps(copies.tolist()),),
    )
    return dict(rows)


def tunes(db: Connection, song: str | None = None) -> list[Tune]:
    return tunes_where(db, "1", []) if song is None else tunes_where(db, "name = ?", [song])


def tunes_where(db: Connection, condition: str, values: Sequence[object]) -> list[Tune]:
    """By path."""
    order = "ORDER BY files.path IS NULL, files.path, number, tunes.id"
    return [_tune(row) for row in db.execute(f"{_TUNES} AND {condition} {order}", values)]


def tunes_by_id(db: Connection, ids: Iterable[int]) -> dict[int, Tune]:
    where = "AND tunes.id IN (SELECT value FROM json_each(?))"
    rows = db.execute(f"{_TUNES} {where}", (json.dumps(list(ids)),))
    return {row["id"]: _tune(row) for row in rows}


def tunes_in(db: Connection, file_ids: Iterable[int]) -> list[Tune]:
    where = "AND file IN (SELECT value FROM json_each(?)) ORDER BY file, number"
    return [_tune(row) for row in db.execute(f"{_TUNES} {where}", (json.dumps(list(file_ids)),))]


def tunes_at(db: Connection, target: AnyPath) -> list[Tune]:
    """Those of a file or a folder, or the one with that id: `reels.abc#22`."""
    if named := files.named(db, target):
        return tunes_in(db, named)
    path, number = split_tune_id(target)
    found = tunes_in(db, files.named(db, path)) if number else []
    return [tune for tune in found if (tune.number or 1) == number]


def _tune(row: Sequence[Any]) -> Tune:
    tune, song, title, artist, stored, kind, duration, others, audio, *rest, tags, metadata = row
    path = _path(stored) if stored else None
    recording = path if kind == "recording" else _path(audio) if audio else None
    titles = tuple(json.loads(others)) if others != "[]" else ()
    more = _tags(json.loads(tags or "{}"), json.loads(metadata or "{}")) if tags or metadata else {}
    return Tune(tune, song, title, artist, path, kind, duration, titles, recording, *rest, **more)


def _tags(tags: dict[str, Any], metadata: dict[str, Any]) -> dict[str, Any]:
    """A song list's column `album` or `year` says more than the file does."""
    for name in ("album", "album_artist", "composer", "genre"):
        if isinstance(metadata.get(name), str):
            tags[name] = metadata[name]
    if year := re.match("[0-9]{4}", str(metadata.get("year"))):
        tags["year"] = int(year[0])
    return tags | {"artists": tuple(tags.get("artists", ())), "metadata": metadata}


def _path(stored: bytes) -> Path:
    return Path(from_stored(stored))


class Described(NamedTuple):
    """A tune, with the rest that it may be found by."""

    tune: Tune
    song: int
    label: str | None
    lyrics: str


def described(db: Connection, songs: Iterable[int]) -> Iterator[Described]:
    """The tunes of these songs, song by song. A song's first is one that is shown."""
    rows = db.execute(
        f"""SELECT music.song, music.label_song,
            (SELECT lines FROM lyrics WHERE lyrics.analysis = tunes.analysis), {_COLUMNS} {_FROM}
        AND music.song IN (SELECT value FROM json_each(?))
        ORDER BY music.song, NOT {_SHOWN}, tunes.id""",
        (json.dumps(list(songs)),),
    )
    for song, label, lyrics, *row in rows:
        words = " ".join(text for text, _ in json.loads(lyrics)) if lyrics else ""
        yield Described(_tune(row), song, label, words)


def lyrics(db: Connection, tune: int) -> tuple[LyricLine, ...]:
    """Its own, or those of a copy or of notes or audio on the same clock. Timed ones win."""
    rows = db.execute(
        f"""SELECT analysis FROM tunes WHERE id = ?1
        UNION ALL SELECT other.analysis FROM tunes AS own JOIN tunes AS other USING (music)
            WHERE own.id = ?1 AND own.file NOT NULL
        UNION ALL SELECT other.analysis FROM {NOTES_TO_AUDIO} WHERE own.id = ?1 AND start IS NULL
        UNION ALL SELECT other.analysis FROM {AUDIO_TO_NOTES}
            WHERE own.id = ?1 AND start IS NULL""",
        (tune,),
    )
    found = filter(None, (analyses.lyrics(db, one) for one in dict.fromkeys(r[0] for r in rows)))
    return min(found, key=lambda lines: lines[0].start is None, default=())


def count_songs(db: Connection) -> int:
    query = """SELECT count(DISTINCT song) FROM music WHERE shown NOT NULL
        OR EXISTS (SELECT 1 FROM tunes WHERE tunes.music = music.id AND shelved_at IS NULL)"""
    return int(db.execute(query).fetchone()[0])


def music_files(db: Connection) -> list[Path]:
    rows = db.execute("SELECT path FROM files WHERE is_music ORDER BY path")
    return [_path(path) for (path,) in rows]


def problems(db: Connection) -> list[Problem]:
    rows = db.execute(
        """SELECT path, problem, NULL FROM files WHERE is_music AND problem NOT NULL
        UNION ALL SELECT path, analyses.problem, number
        FROM analyses CROSS JOIN files USING (digest)
        WHERE analyses.problem NOT NULL"""
    ).fetchall()
    rows.sort(key=lambda row: (row[0], row[2] or 0))  # to order them, SQLite would visit every path
    return [Problem(_path(path), reason, number) for path, reason, number in rows]


def count_outdated(db: Connection, current_version: Callable[[str], int]) -> int:
    """The tunes that an older version of their extractor analysed."""
    query = f"SELECT count(DISTINCT analysis) {_LINES} AND extractor = ? AND version = ?"
    used = db.execute("SELECT DISTINCT extractor, version FROM lines").fetchall()
    older = (tuple(row) for row in used if row["version"] < current_version(row["extractor"]))
    return sum(db.execute(query, row).fetchone()[0] for row in older)


def summary(db: Connection, size: int, current_version: Callable[[str], int]) -> Summary:
    def one(query: str) -> int:
        return int(db.execute(query).fetchone()[0])

    extractors = db.execute(f"SELECT extractor, version, count(*) {_LINES} GROUP BY 1, 2")
    kinds = db.execute(
        """SELECT kind, count(*), total(duration) FROM tunes JOIN analyses ON analyses.id = analysis
        WHERE shelved_at IS NULL GROUP BY kind"""
    ).fetchall()
    return Summary(
        format=migrations.FORMAT,
        songs=count_songs(db),
        tunes={kind: count for kind, count, _ in kinds},
        files=one("SELECT count(*) FROM files WHERE digest NOT NULL"),
        skipped=one("SELECT count(*) FROM files WHERE is_music AND problem NOT NULL"),
        hours=round(sum(seconds for *_, seconds in kinds) / 3600, 2),
        lines={f"{extractor} {version}": count for extractor, version, count in extractors},
        outdated=count_outdated(db, current_version),
        bytes=size,
    )


def setting(db: Connection, name: str, default: Any) -> Any:
    row = db.execute("SELECT value FROM settings WHERE name = ?", (name,)).fetchone()
    return json.loads(row["value"]) if row else default


def put_setting(db: Connection, name: str, json_text: str) -> None:
    db.execute("REPLACE INTO settings VALUES (?, ?)", (name, json_text))
