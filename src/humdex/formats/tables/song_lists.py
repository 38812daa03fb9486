"""Song lists and other tables."""

import csv
import io
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import TextIO

from humdex.errors import InputError
from humdex.formats.limits import MAX_LIST_BYTES
from humdex.formats.source import Source, located
from humdex.formats.tables.columns import trimmed
from humdex.formats.text import one_line, printable

_PATH_NAMES = ("path", "filepath", "file path", "file_path", "filename", "file name", "file")
# In a list of one column it has no separator beside it, and a comma belongs to a name.
_KEY_CELL = r"""(?:^|([,;|\t]))[\s"#]{{,40}}(?:{})"?[^\S\t]*(?:([,;|\t])|$)"""
_HEADER_WITHIN_ROWS = 100
# A spreadsheet that splits on semicolons starts a new cell after each one, quoted or not.
_FORMULA = re.compile(r"""(^|;)(?=[\s"]*+[-=+@])(?!-?[\d.]++$)""")
_DISARMED = re.compile(r"""(^|;)'(?=[\s"]*+[-=+@])""")


@dataclass(frozen=True)
class ListRow:
    path: Path
    """Joined to the list's folder."""
    song: str | None = None
    title: str | None = None
    artist: str | None = None
    extra: dict[str, str] = field(default_factory=dict)
    """The other columns, by their names in lower case. A library keeps them as metadata."""


def read_song_list(path: Path) -> list[ListRow]:
    """A table with a `path` column and, optionally, `song`, `title`, `artist` and others."""
    rows = []
    for line, values in read_table(path, _PATH_NAMES):
        file = values.pop("path")
        if not file or "\0" in file:
            raise InputError(f"line {line} has no usable path")
        song = values.pop("song", "")
        title, artist = (one_line(values.pop(k, "")) for k in ("title", "artist"))
        found = located(file, path.parent)
        rows.append(ListRow(found, song or None, title or None, artist or None, values))
    return rows


def read_table(path: Path, key: Sequence[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's line, and its cells by their columns' names in lower case.

    The header is the first row that has one of the names in `key`. That column gets the first.
    """
    source = Source.from_path(path)
    if source.size and not source.head_text:
        raise InputError("not a text file: save the list as CSV")
    text = source.text(MAX_LIST_BYTES)
    header_line, separator, names = _header(text, key)
    for line, cells in _rows(text, separator, after=header_line):
        if _names(cells, key) == names:  # two lists, joined
            continue
        if len(cells) > len(names):
            raise InputError(
                f"line {line} has {len(cells)} cells and the header {len(names)}: "
                f"put quotes around a value that contains {separator!r}"
            )
        texts = (_DISARMED.sub(r"\1", cell) if "'" in cell else cell for cell in cells)
        values = dict.fromkeys(names, "") | dict(zip(names, texts, strict=False))
        values.pop("", None)
        yield line, values


def _header(text: str, key: Sequence[str]) -> tuple[int, str, list[str]]:
    """Its line, the separator that stands beside its `key`, and the columns' names."""
    key_cell = re.compile(_KEY_CELL.format("|".join(key)), re.IGNORECASE)
    for line, row in enumerate(text.split("\n", _HEADER_WITHIN_ROWS)[:_HEADER_WITHIN_ROWS], 1):
        if found := key_cell.search(row := row[:10_000]):
            separator = found[2] or found[1] or "\t"
            cells = next(csv.reader([row], delimiter=separator, skipinitialspace=True))
            if key[0] in (names := _names(trimmed(cells), key)):
                if twice := [name for name in names if name and names.count(name) > 1]:
                    raise InputError(f'the header has two columns named "{printable(twice[0])}"')
                return line, separator, names
    example = "; the first line could be: path,song" * (key == _PATH_NAMES)
    raise InputError(f'no header with a "{key[0]}" column{example}')


def _names(cells: list[str], key: Sequence[str]) -> list[str]:
    names = [cell.lstrip("# ").lower() for cell in cells]
    column = next((name for name in key if name in names), None)
    return [key[0] if name == column else name for name in names]


def _rows(text: str, separator: str, *, after: int) -> Iterator[tuple[int, list[str]]]:
    # An empty line is added, which only a quote left open can reach.
    text = text.rstrip("\x1a") + "\n\n"
    last_line = text.count("\n") - 1
    lines = islice(io.StringIO(text), after, None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = after + 1
    try:
        for cells in reader:
            if cells and after + reader.line_num > last_line:
                raise InputError(f"line {line} opens a quote that is never closed")
            if cells := trimmed(cells):
                yield line, cells
            line = after + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line} has an overlong cell, or an unclosed quote") from error


def write_csv(stream: TextIO, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a table in which no text can become a formula or steer a terminal.

    Such text gets an apostrophe in front, which `read_table` takes off again.
    """
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(map(_inert, header))
    writer.writerows(map(_inert, row) for row in rows)


def _inert(cell: object) -> object:
    if isinstance(cell, str | os.PathLike):
        return _FORMULA.sub(r"\1'", printable(str(cell)))
    return cell
