"""Where uploaded music is kept: inside the library's folder, under names that are only text."""

import filecmp
import re
import shutil
from contextlib import suppress
from itertools import count
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import BinaryIO

from humdex.library import Library

FOLDER = "uploads"
NAME_BYTES = 200  # file systems allow 255
_FORBIDDEN = re.compile(r'[\x00-\x1f\x7f<>:"|?*\ud800-\udfff]')  # on Windows, or anywhere
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", re.IGNORECASE)


def keep(library: Library, stream: BinaryIO, name: str) -> Path:
    """The name stays, as it may be the title. Other content of the same name goes one folder on."""
    folder = library.folder / FOLDER
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder) as drafts:
        with (draft := Path(drafts, "draft")).open("wb") as target:
            shutil.copyfileobj(stream, target)
        shelves = (folder / str(number) for number in count(1))
        places = (s / _file_name(name) for s in shelves if _mark(s).exists() or not s.exists())
        path = next(p for p in places if not p.exists() or filecmp.cmp(p, draft, shallow=False))
        if not path.exists():
            _mark(path.parent).touch()
            path.parent.mkdir(exist_ok=True)
            draft.replace(path)
    return path


def discard(library: Library, path: Path) -> None:
    """Delete an upload that the library no longer has. No other file is ever deleted."""
    is_upload = path.parent.parent == library.folder / FOLDER and _mark(path.parent).exists()
    if is_upload and path not in library:
        with suppress(OSError):
            path.unlink()


def _mark(shelf: Path) -> Path:
    """Says that we made a folder: a library may lie among the user's own `uploads`."""
    return shelf.with_name(f"{shelf.name}-by-humdex")


def _file_name(name: str) -> str:
    last = _FORBIDDEN.sub("_", re.split(r"[/\\]", name)[-1]).strip().rstrip(". ") or "upload"
    path = PurePosixPath(f"_{last}" if _DEVICE.match(last) else last)
    return path.stem.encode()[:NAME_BYTES].decode(errors="ignore") + path.suffix[:12]
