"""Music that came as bytes or samples. It is kept as a file, to be played and analysed again."""

import hashlib
import re
from contextlib import suppress
from pathlib import Path, PurePosixPath

from humdex.errors import LibraryError

ADDED = "added"
KEY = "[0-9a-f]{32}"  # of a folder in it
UPLOADS = "uploads"  # the server's
MARK = "-by-humdex"  # beside a shelf that we made: a library may lie among the user's own `uploads`
NAME_BYTES = 200  # file systems allow 255
_FORBIDDEN = re.compile(r'[\x00-\x1f\x7f<>:"|?*\ud800-\udfff]')  # on Windows, or anywhere
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", re.IGNORECASE)


def portable_name(name: str) -> str:
    """The last part of a stranger's path, as any system can store it. Empty if nothing is left."""
    last = _FORBIDDEN.sub("_", re.split(r"[/\\]", name)[-1]).strip().rstrip(". ")
    path = PurePosixPath(f"_{last}" if _DEVICE.match(last) else last)
    short = path.stem.encode()[:NAME_BYTES].decode(errors="ignore") + path.suffix[:12]
    return short.rstrip(". ")


def keep(library_folder: Path, data: bytes, name: str, song: str | None) -> Path:
    """The same bytes for the same song get the same path. `name` may be the title, and so stays."""
    from tempfile import TemporaryDirectory

    digest = hashlib.sha256(f"{song!a} {name!a} ".encode())
    digest.update(data)
    path = library_folder / ADDED / digest.hexdigest()[:32] / (portable_name(name) or "untitled")
    try:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(dir=path.parent) as drafts:
                (draft := Path(drafts, "draft")).write_bytes(data)
                draft.replace(path)
    except OSError as error:
        message = f"cannot write to the library {library_folder}: {error.strerror}"
        raise LibraryError(message) from error
    return path


def own_copy(library_folder: Path, path: Path) -> Path | None:
    """If `keep` wrote a file, where this library has it. The library may have moved since."""
    is_kept = path.parent.parent.name == ADDED and re.fullmatch(KEY, path.parent.name)
    return library_folder.joinpath(*path.parts[-3:]) if is_kept else None


def discard(copy: Path) -> None:
    with suppress(OSError):
        copy.unlink()
        copy.parent.rmdir()
