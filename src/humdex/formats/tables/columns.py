"""Columns of numbers, as programs and spreadsheets of any locale write them."""

import csv
import io
import math
import re
from array import array
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import zip_longest

import numpy as np

from humdex.errors import InputError
from humdex.formats.limits import MAX_ROWS, check_count
from humdex.formats.scores.assembly import Doubles
from humdex.formats.text import printable

_SAMPLE_CHARACTERS = 20_000
_MOST_COLUMNS = 8  # kept from a table that needs reading cell by cell
_MISSING = ("", "na", "n/a", "#n/a", "null", "none", "-", "--", "--undefined--", "undefined")
_WORDS = dict.fromkeys(_MISSING, math.nan) | {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
_NUMBER = r"[-+]?(?:\d++\.?\d*+|\.\d++)(?:e[-+]?\d++)?|nan|-?inf"
_CELL = re.compile("|".join([_NUMBER, *map(re.escape, _MISSING[1:])]), re.IGNORECASE)
_COMMENT = re.compile(r"#(?!(?i:n/a)|[A-Z/0]+[!?]).*")  # and not a spreadsheet's #DIV/0!
_EMPTY_CELLS = re.compile(r'(?m)^""$|(?<=\n\n)(?=\n)|(?<=\n)(?=\n\n)')  # one empty line is layout
_UNIT = re.compile(r"[(\[].*[)\]]|\W*|m?s(ec\w*)?|hz|hertz|midi|semitones?", re.IGNORECASE)
_THOUSANDS = {  # by decimal mark
    ".": re.compile(r"[-+]?[1-9]\d{0,2}([,'\u2019\s])\d{3}(\.\d*)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}([.'\u2019\s])\d{3}(,\d*)?"),
}


@dataclass(frozen=True)
class Columns:
    names: list[str]
    """The cells of the header, each with its unit if the next row has that."""
    values: Doubles
    """(rows, columns). A missing value is NaN."""
    faults: dict[int, str] = field(default_factory=dict)
    """Why a column is not all numbers, which matters only if it is asked for."""

    def __getitem__(self, column: int) -> Doubles:
        if column in self.faults:
            raise InputError(self.faults[column])
        return self.values[:, column]


def read_columns(text: str, *, lone_column: bool = False) -> Columns:
    """`lone_column` says that "60,5" is one number, and that a lone row stands for a column."""
    lines = text[:_SAMPLE_CHARACTERS].split("\n")
    first = next((n for n, line in enumerate(lines) if _is_numbers(line)), None)
    if first is None:
        raise InputError("no rows of numbers")
    if first > 1 and _CELL.fullmatch(re.split(r"[\s,;]", lines[first - 1])[0] or " "):
        first -= 1  # a slip in the first row must not pass for the header
    body = text[sum(map(len, lines[:first])) + first :].rstrip("\0\x1a")
    body = _COMMENT.sub("", body) if "#" in body else body
    sample = body[:_SAMPLE_CHARACTERS]
    separator = _separator(sample, lone_column)
    if lone_column and "\n" not in sample.strip():
        body = body.replace("\t", separator).replace(separator, "\n")
    check_count(body.count("\n"), MAX_ROWS, "rows")
    if lone_column and separator not in sample and re.search(r"\S\n\S", sample):
        body = _EMPTY_CELLS.sub("nan", body.rstrip())
    try:
        names = _names(lines[:first], separator)
        cells = [cell for row in _rows(sample.split("\n")[:100], separator) for cell in row]
        marks = [mark for cell in cells for mark in re.findall(r"(?<=\d)[.,](?=\d+\s*$)", cell)]
        decimal = "," if 2 * marks.count(",") > len(marks) else "."
        with suppress(ValueError):  # else there are gaps, words, ragged rows or a mistake to name
            return Columns(names, _all_at_once(body, separator, decimal))
        return Columns(names, *_cell_by_cell(body, separator, decimal, first + 1))
    except csv.Error as error:
        raise InputError("it has an overlong cell, or an unclosed quote") from error


def trimmed(cells: list[str]) -> list[str]:
    """Without spaces around each, or empty ones at the end."""
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _names(lines: list[str], separator: str) -> list[str]:
    above = [line.lstrip("# ") for line in lines if line.strip(' \t,;"')][-2:]
    *upper, last = [trimmed(next(_rows([line], separator))) for line in above] or [[]]
    if upper and 1 < len(upper[0]) >= len(last) and all(map(_UNIT.fullmatch, last)):
        return [" ".join(pair) for pair in zip_longest(upper[0], last, fillvalue="")]
    return last


def _is_numbers(line: str) -> bool:
    """Whether it starts with two numbers or with its only one. A label may follow them."""
    cells = re.findall(r'[^\s,;"]+', line)[:2]
    is_rule = not line.strip('-, \t;"')
    return not is_rule and bool(cells) and all(map(_CELL.fullmatch, cells))


def _separator(sample: str, lone_column: bool) -> str:
    """A space stands for any white space. A comma that does not separate is a decimal comma."""
    unquoted = re.sub(r'"[^"\n]*"', "0", sample)
    if ";" in unquoted:
        return ";"
    # Tabs separate as commas do, with empty cells between them, unless they only line rows up.
    widths = {line.count("\t") for line in unquoted.split("\n")[:-1] if line.strip()}
    if len(widths) == 1 and 0 not in widths and re.search(r"(?m)^\S+\t\S", unquoted):
        return "\t" if ",\t" not in unquoted else ","
    unlabelled = re.sub(r",[ \t]*+[^\W\d].*", ",", unquoted)
    if "," not in unquoted or re.search(r"\d[ \t]++[-\dnN]", unlabelled):
        return " "
    return " " if lone_column and not re.search(r"\.|,.*,|(?m:,$)", unquoted) else ","


def _rows(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _all_at_once(body: str, separator: str, decimal: str) -> Doubles:
    if decimal == "," != separator and "." not in body:
        body = body.replace(",", ".")
    stream = io.BytesIO(body.encode(errors="replace"))
    return np.loadtxt(stream, delimiter=separator.strip(" ") or None, comments=None, ndmin=2)


def _cell_by_cell(
    body: str, separator: str, decimal: str, first_line: int
) -> tuple[Doubles, dict[int, str]]:
    values = array("d")
    faults: dict[int, str] = {}
    width = 1
    lines = map(bytes.decode, io.BytesIO(body.encode(errors="replace")))
    for number, row in enumerate(_rows(lines, separator), first_line):
        if not (cells := trimmed(row[:_MOST_COLUMNS])):
            continue
        width = max(width, len(cells))
        for column, cell in enumerate(cells):
            try:
                values.append(_value(cell, decimal))
            except ValueError:
                values.append(math.nan)
                if column not in faults:
                    faults[column] = f'line {number}: "{printable(cell[:30])}" is not a number'
        values.extend([math.nan] * (_MOST_COLUMNS - len(cells)))
    return np.frombuffer(values).reshape(-1, _MOST_COLUMNS)[:, :width], faults


def _value(cell: str, decimal: str) -> float:
    if (word := cell.lower()) in _WORDS:
        return _WORDS[word]
    if grouped := _THOUSANDS[decimal].fullmatch(cell):
        cell = cell.replace(grouped[1], "")
    return float(cell.replace(",", "."))
