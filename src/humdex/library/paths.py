"""Paths as users give them. os.path, because pathlib raises on "~song.mid" and on link loops."""

import os
import re
import reprlib
from os.path import expanduser, isdir, realpath
from pathlib import Path

from humdex.errors import UsageError

AnyPath = str | os.PathLike[str]

_TUNE_ID = re.compile(r"(.+)#([0-9]{1,9})", re.DOTALL)
_NO_TEXT = re.compile("[\ud800-\udfff]")


def as_path(path: AnyPath) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise UsageError(f"a path is a str or a Path, not {reprlib.repr(path)}")
    return Path(expanduser(os.fsdecode(path)))  # noqa: PTH111


def split_tune_id(path: AnyPath) -> tuple[Path, int | None]:
    """The file and the number in `reels.abc#22`, unless a file has that very name."""
    path = as_path(path)
    found = _TUNE_ID.fullmatch(path.name)
    if not found or os.path.lexists(path):
        return path, None
    return path.parent / found[1], int(found[2])


def no_such_tune(count: int) -> str:
    return f"no such tune: those of the file are numbered from 1 to {count:,}"


def real_path(path: AnyPath) -> Path:
    return Path(realpath(as_path(path)))


def canonical(path: AnyPath) -> str:
    """Absolute, with links to folders resolved. A link to a file keeps its name: it is a title."""
    path = as_path(path)
    return str(real_path(path) if isdir(path) else real_path(path.parent) / path.name)  # noqa: PTH112


def from_stored(path: bytes) -> str:
    """Windows cannot decode every name that Linux can store."""
    try:
        return os.fsdecode(path)
    except UnicodeDecodeError:
        return path.decode(errors="surrogateescape")


def is_gone(path: str) -> bool:
    """Surely absent, and not just out of reach, as a link to an unplugged drive is."""
    try:
        Path(path).stat()
    except (FileNotFoundError, NotADirectoryError):
        return not Path(path).is_symlink() or is_mounted(str(real_path(path).parent))
    except (OSError, ValueError):
        pass
    return False


def is_same_file(one: str, other: str) -> bool:
    try:
        return os.path.samestat(os.lstat(one), os.lstat(other))
    except OSError:
        return False


def is_mounted(folder: str) -> bool:
    """An empty folder is taken for the mount point of an unplugged drive."""
    try:
        with os.scandir(folder) as scan:
            return any(True for _ in scan)
    except (OSError, ValueError):
        return False


def as_text(name: str) -> str:
    """Bytes of a name that are no text become `\\xff`, so that different names stay different."""
    return _NO_TEXT.sub(lambda byte: f"\\x{ord(byte[0]) & 0xFF:02x}", name)
