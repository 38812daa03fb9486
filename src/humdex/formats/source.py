"""The bytes to be read, whether they lie in a file or in memory."""

import codecs
import io
import os
import re
import stat
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from inspect import iscoroutinefunction
from pathlib import Path, PurePath
from typing import BinaryIO, NamedTuple

from humdex.errors import InputError, NotMusicError, UsageError
from humdex.formats.limits import check_size
from humdex.formats.text import decode

HEAD_BYTES = 16384  # room for the preface of a tune book
_SEARCH_BYTES = 1 << 16
# UltraStar, ABC and XML have a place for it. Unicode is told by its bytes, whatever is stated.
_STATED_ENCODING = re.compile(
    r"""^(?: \#ENCODING: | (?:%%|I:)abc-charset | [ \t]*<\?xml[^>]{,50}encoding=["'] )
    \ *+(?!utf|us-ascii)([\w-]{1,30})""",
    re.IGNORECASE | re.MULTILINE | re.ASCII | re.VERBOSE,
)


class UnknownFormatError(InputError):
    """A reader finds, on a closer look, that the file is not of its format."""


@dataclass(frozen=True)
class Source:
    origin: Path | bytes
    suffix: str
    """In lower case. It only decides what content leaves open."""
    head: bytes
    size: int

    @classmethod
    def from_path(cls, path: Path) -> "Source":
        with _reporting_os_errors():
            status = path.stat()
            if stat.S_ISDIR(status.st_mode):
                raise InputError("is a folder")
            if not stat.S_ISREG(status.st_mode):  # opening a pipe could wait for ever
                raise NotMusicError("not a regular file")
            with path.open("rb") as stream:
                return cls(path, path.suffix.lower(), stream.read(HEAD_BYTES), status.st_size)

    @classmethod
    def from_bytes(cls, data: bytes, name: str = "") -> "Source":
        return cls(data, PurePath(name).suffix.lower(), data[:HEAD_BYTES], len(data))

    @cached_property
    def head_text(self) -> str:
        """The first bytes, good for matching ASCII signatures only. Empty if they are no text."""
        head = self.head.removeprefix(codecs.BOM_UTF8)
        wide = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = head.decode("utf-16" if wide else "latin-1", "replace").rstrip("\0")
        return "" if "\0" in text else text.replace("\r", "\n")

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        if isinstance(self.origin, bytes):
            yield io.BytesIO(self.origin)
        else:
            with _reporting_os_errors(), self.origin.open("rb") as stream:
                yield stream

    def find(self, signature: bytes, start: int) -> int:
        """Where `signature` next occurs, or -1."""
        with self.open() as stream:
            while stream.seek(start) < self.size:
                if (place := stream.read(_SEARCH_BYTES + len(signature)).find(signature)) >= 0:
                    return start + place
                start += _SEARCH_BYTES
        return -1

    def data(self, limit: int) -> bytes:
        """All of the bytes, if there are at most `limit`."""
        check_size(self.size, limit)
        if len(self.head) == self.size:
            return self.head
        with self.open() as stream:
            return stream.read(self.size)

    def text(self, limit: int) -> str:
        stated = _STATED_ENCODING.search(self.head_text)
        return decode(self.data(limit), stated[1] if stated else "")


class Given(NamedTuple):
    """A file's content, and its name if that is known."""

    data: bytes
    name: str = ""


def bytes_of(given: object) -> Given | None:
    """From bytes, or from an open file where it stands. None for anything else."""
    if isinstance(given, bytes | bytearray | memoryview):
        return Given(bytes(given))
    if not callable(read := getattr(given, "read", None)):
        return None
    if (
        isinstance(given, io.TextIOBase)
        or getattr(given, "closed", False)
        or iscoroutinefunction(read)
    ):
        raise UsageError("a file must be open in binary mode, and not be asynchronous")
    with _reporting_os_errors():
        data = read()
    if not isinstance(data, bytes):
        raise UsageError("a file must be open in binary mode")
    with suppress(AttributeError, OSError):  # a stream need not know its place
        if not data and given.tell():  # type: ignore[attr-defined]
            raise UsageError("the file has been read to its end already: call its seek(0) first")
    name = getattr(given, "name", "")
    return Given(data, name if isinstance(name, str) else "")


def located(file: str, folder: Path) -> Path:
    """The file that a list in `folder` names."""
    # os.path, because it leaves a name that it cannot look up alone where pathlib raises.
    if os.path.lexists(path := folder / file):
        return path
    # Windows has other slashes, and its "Copy as path" adds quotes.
    file = re.sub(r'^"(.+)"$', r"\1", file).replace("\\", "/")
    file = os.path.expanduser(file) if file.startswith("~/") else file  # noqa: PTH111
    return as_on_disk(folder / file)


def spelling_of(path: str) -> str:
    """What is left where the system ignores letter case and how accents are composed."""
    return unicodedata.normalize("NFC", path).casefold()


def as_on_disk(path: Path) -> Path:
    """For a path that was written on such a system. A name that fits several is left as it is."""
    if os.path.lexists(path):
        return path
    found, names = (
        (path.parent, [path.name]) if os.path.lexists(path.parent) else (Path(), path.parts)
    )
    for name in names:
        same: list[str] = []
        if not os.path.lexists(found / name):
            with suppress(OSError, ValueError):
                same = _names_in(found.absolute(), found.stat().st_mtime_ns).get(
                    spelling_of(name), []
                )
        found /= same[0] if len(same) == 1 else name
    return found


@lru_cache(16)
def _names_in(folder: Path, _changed_at: int) -> dict[str, list[str]]:
    """By their spelling. Kept, since every row of a long list may need them."""
    names: dict[str, list[str]] = {}
    for entry in folder.iterdir():
        names.setdefault(spelling_of(entry.name), []).append(entry.name)
    return names


@contextmanager
def _reporting_os_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError((error.strerror or str(error)).lower()) from error
