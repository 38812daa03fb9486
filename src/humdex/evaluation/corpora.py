"""Tasks from the public corpora, as their authors lay them out."""

import io
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from humdex import formats
from humdex.errors import InputError, UsageError, require
from humdex.evaluation.tasks import Task
from humdex.formats.limits import MAX_LIST_BYTES
from humdex.formats.source import Source
from humdex.formats.tables import ListRow, read_table, write_csv
from humdex.library.paths import AnyPath, real_path


class _Rows(NamedTuple):
    songs: list[ListRow]
    queries: list[ListRow]


class Built(NamedTuple):
    task: Task
    left_out: list[Path]
    """The queries whose file or song is missing."""


def build_task(
    name: str,
    corpus: AnyPath,
    *,
    output: AnyPath | None = None,
    songs: AnyPath | None = None,
    distractors: AnyPath | None = None,
    pitch: bool = False,
) -> Built:
    """Write songs.csv and queries.csv for a public corpus.

    Args:
        name: "mir-qbsh", "ioacas" or "mtg-qbh".
        corpus: The folder into which it was unpacked.
        output: The task's folder. By default that of the corpus.
        songs: For MTG-QBH, which has none: a folder of recordings whose names begin with their
            Song IDs.
        distractors: A folder of other music. Each tune in it becomes a song.
        pitch: For MIR-QBSH, take the singers' pitch labels for the queries, and not the sound.

    Returns:
        The task, and the queries that it leaves out.

    Raises:
        InputError: The folder is not laid out as that corpus is.
        UsageError: The output folder has other lists already.

    Example:
        >>> task, left_out = build_task("mir-qbsh", "MIR-QBSH-corpus")
        >>> evaluate(task).top(10).value
        1.0
    """
    require("name", name, str)
    if (read := CORPORA.get(key := name.lower().replace("_", "-"))) is None:
        raise UsageError(f"no corpus is called {name!r}; choose from {', '.join(CORPORA)}")
    if (key == "mtg-qbh") != (songs is not None):
        raise UsageError("MTG-QBH, and no other corpus, needs a folder of your own songs: --songs")
    if pitch and key != "mir-qbsh":
        raise UsageError("only MIR-QBSH has pitch labels")
    rows = read(_files(corpus), _files(songs) if songs else [])
    queries = [replace(q, path=q.path.with_suffix(".pv")) if pitch else q for q in rows.queries]
    known = {row.song for row in rows.songs}
    usable = [query for query in queries if query.song in known and query.path.is_file()]
    if not usable:
        raise InputError(f"no query of {corpus} has both its file and its song")
    others = list(_distractors(real_path(distractors))) if distractors else []
    listed = {row.path for row in rows.songs + queries}
    folder = real_path(output or corpus)
    others = [row for row in others if row.path not in listed]
    _write(folder, {"songs.csv": rows.songs + others, "queries.csv": usable})
    kept = {query.path for query in usable}
    return Built(Task.read(folder), [query.path for query in queries if query.path not in kept])


def _mir_qbsh(files: list[Path], _: list[Path]) -> _Rows:
    """midiFile/00001.mid, and waveFile/year2003/person00001/00001.wav for a hum of it."""
    queries = [
        ListRow(wav, wav.stem, extra={"singer": f"{wav.parent.parent.name}/{wav.parent.name}"})
        for wav in _under(files, "waveFile", ".wav")
    ]
    return _Rows([ListRow(mid, mid.stem) for mid in _under(files, "midiFile", ".mid")], queries)


def _ioacas(files: list[Path], _: list[Path]) -> _Rows:
    """midfile/10027.mid, and a line of query.list for each hum: its file, a tab, and its song."""
    queries = []
    for listed in _named(files, "query.list"):
        hums = {file.name.lower(): file for file in files if listed.parent in file.parents}
        for line, text in enumerate(Source.from_path(listed).text(MAX_LIST_BYTES).split("\n"), 1):
            if len(cells := text.split()) == 1:
                raise InputError(f"{listed}: line {line} is not a file and its song")
            if cells:
                name = f"{PureWindowsPath(cells[0]).stem}.wav"
                path = hums.get(name.lower(), listed.parent / name)
                queries.append(ListRow(path, PureWindowsPath(cells[1]).stem))
    return _Rows([ListRow(mid, mid.stem) for mid in _under(files, "midfile", ".mid")], queries)


def _mtg_qbh(files: list[Path], recordings: list[Path]) -> _Rows:
    """A song is a class label. Its canonical recording comes first, as experiments expect."""
    by_id = {
        int(number[0]): file
        for file in recordings
        if (number := re.match(r"[0-9]+", file.name)) and _count_tunes(file)
    }
    collection = _table(files, "Collection_Full.csv", "song id", "class label", "canonical")
    songs = [
        ListRow(by_id[int(number)], song)
        for number, song, _ in sorted(collection, key=lambda row: row[2].upper() != "YES")
        if number.isdecimal() and int(number) in by_id
    ]
    hums = {file.stem: file for file in files if file.suffix.lower() == ".wav"}
    queries = [
        ListRow(hums.get(PureWindowsPath(name).stem, Path(name)), song)
        for name, song in _table(files, "Queries.csv", "filename", "class label")
    ]
    return _Rows(songs, queries)


CORPORA: dict[str, Callable[[list[Path], list[Path]], _Rows]] = {
    "mir-qbsh": _mir_qbsh,
    "ioacas": _ioacas,
    "mtg-qbh": _mtg_qbh,
}


def _distractors(folder: Path) -> Iterator[ListRow]:
    for file in _files(folder):
        count, song = _count_tunes(file), f"distractor {file.relative_to(folder).as_posix()}"
        for number in [f"#{n}" for n in range(1, count + 1)] if count > 1 else [""] * count:
            yield ListRow(file.with_name(file.name + number), song + number)


def _count_tunes(file: Path) -> int:
    with suppress(InputError):
        return len(formats.read_tracks(file, formats.Sidecars()))
    return 0


def _files(folder: AnyPath) -> list[Path]:
    if not real_path(folder).is_dir():
        raise UsageError(f"{folder} is not a folder; unpack an archive first")
    found = os.walk(real_path(folder))
    return sorted(Path(at, name) for at, _, names in found for name in names if name[0] != ".")


def _under(files: list[Path], folder: str, suffix: str) -> list[Path]:
    found = [
        file
        for file in files
        if file.suffix.lower() == suffix and folder.lower() in map(str.lower, file.parts)
    ]
    if not found:
        raise InputError(f"the corpus has no folder {folder} with {suffix} files")
    return found


def _named(files: list[Path], name: str) -> list[Path]:
    if not (found := [file for file in files if file.name == name]):
        raise InputError(f"the corpus has no {name}")
    return found


def _table(files: list[Path], name: str, *columns: str) -> list[list[str]]:
    path = _named(files, name)[0]
    try:
        return [[row[column] for column in columns] for _, row in read_table(path, columns[:1])]
    except KeyError as error:
        raise InputError(f"{name} has no column {error}") from None
    except InputError as error:
        raise InputError(f"{name}: {error}") from error


def _write(folder: Path, lists: dict[str, list[ListRow]]) -> None:
    """Both or neither. Lists that are there may have been edited, so they are never replaced."""
    texts = {}
    for name, rows in lists.items():
        table = ((_relative(row.path, folder), row.song, *row.extra.values()) for row in rows)
        write_csv(text := io.StringIO(), ("path", "song", *rows[0].extra), table)
        texts[path := folder / name] = text.getvalue().encode()
        if path.exists() and path.read_bytes() != texts[path]:
            raise UsageError(f"{path} exists with other rows: delete it, or name another --output")
    folder.mkdir(parents=True, exist_ok=True)
    for path, data in texts.items():
        path.write_bytes(data)


def _relative(path: Path, folder: Path) -> str:
    with suppress(ValueError):  # on another drive
        path = Path(os.path.relpath(path, folder))
    return path.as_posix()
