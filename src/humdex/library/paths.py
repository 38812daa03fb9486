"""Paths as users give them. os.path, because pathlib raises on "~song.mid" and on link loops."""

import os
import re
import unicodedata
from os.path import expanduser, isdir, realpath
from pathlib import Path

AnyPath = str | os.PathLike[str]

_NO_TEXT = re.compile("[\ud800-\udfff]")


def as_path(path: AnyPath) -> Path:
    return Path(expanduser(path))  # noqa: PTH111


def real_path(path: AnyPath) -> Path:
    return Path(realpath(as_path(path)))


def canonical(path: AnyPath) -> str:
    """Absolute, with links to folders resolved. A link to a file keeps its name: it is a title."""
    path = as_path(path)
    return str(real_path(path) if isdir(path) else real_path(path.parent) / path.name)  # noqa: PTH112


def is_gone(path: bytes) -> bool:
    """Surely absent, and not just out of reach."""
    try:
        Path(os.fsdecode(path)).stat()
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def is_respelled(old: bytes, new: bytes) -> bool:
    """One file, where the system ignores letter case or how accents are composed, as macOS does."""
    paths = [Path(os.fsdecode(path)) for path in (old, new)]
    if len({unicodedata.normalize("NFC", str(path)).casefold() for path in paths}) > 1:
        return False
    try:
        return os.path.samestat(*(path.lstat() for path in paths))
    except OSError:
        return False


def is_mounted(folder: bytes) -> bool:
    """An empty folder is taken for the mount point of an unplugged drive."""
    try:
        with os.scandir(folder) as scan:
            return any(True for _ in scan)
    except OSError:
        return False


def as_text(name: str) -> str:
    """Bytes of a name that are no text become `\\xff`, so that different names stay different."""
    return _NO_TEXT.sub(lambda byte: f"\\x{ord(byte[0]) & 0xFF:02x}", name)
