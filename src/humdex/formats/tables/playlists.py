"""Playlists: M3U, PLS, XSPF, and Windows Media's WPL and ASX."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from humdex.errors import InputError
from humdex.formats.limits import MAX_LIST_BYTES
from humdex.formats.source import Source, located
from humdex.formats.text import one_line

_OUR_HEADER = "#EXTM3U\n#PLAYLIST:Found by humdex"
_M3U = r"(?m)^[ \t]*+([^#\n].*)"
_WINDOWS_MEDIA = r'(?i)<(?:media|ref)\s++(?:src|href)\s*+=\s*+"([^"<]*+)"'
_ENTRIES = {
    ".m3u": _M3U,
    ".m3u8": _M3U,
    ".pls": r"(?im)^[ \t]*+File\d++[ \t]*+=(.*)",
    ".xspf": r"(?<=<track>)(?:(?!</?track>)[\s\S])*?<location>([^<]*+)</location>",
    ".wpl": _WINDOWS_MEDIA,
    ".asx": _WINDOWS_MEDIA,
}
PLAYLIST_SUFFIXES = frozenset(_ENTRIES)
_FILE_URL = re.compile(r"file:(?://(?:localhost)?(?=/))?(?:/(?=[a-z]:))?", re.IGNORECASE)
_ADDRESS = re.compile(r"[a-z][a-z\d+.-]+://|spotify:", re.IGNORECASE)


class Playlist(NamedTuple):
    files: list[Path]
    """In order, each once, and joined to the playlist's folder. They need not exist."""
    addresses: list[str]
    """Streams and other entries that are no files. Nothing opens them."""


def read_playlist(path: Path) -> Playlist:
    """Its extension, one of `PLAYLIST_SUFFIXES`, tells its format."""
    import html

    source = Source.from_path(path)
    if source.suffix not in _ENTRIES or (source.size and not source.head_text):
        raise InputError("not a playlist: save it as M3U, PLS or XSPF")
    text = source.text(MAX_LIST_BYTES).replace("\0", "")
    is_xml = text.lstrip().startswith("<")
    files, addresses = [], []
    for entry in filter(None, map(str.strip, re.findall(_ENTRIES[source.suffix], text))):
        entry = html.unescape(entry) if is_xml else entry
        if url := _FILE_URL.match(entry):
            files.append(located(_unescaped(entry[url.end() :]), path.parent))
        elif _ADDRESS.match(entry):
            addresses.append(entry)
        else:
            # XSPF escapes relative names as it does addresses, and so does VLC in an M3U.
            file = located(entry, path.parent)
            is_plain = "%" not in entry or os.path.lexists(file)
            files.append(file if is_plain else located(_unescaped(entry), path.parent))
    if not files:
        raise InputError(
            "the playlist names only streams" if addresses else "the playlist is empty"
        )
    return Playlist(list(dict.fromkeys(files)), addresses)


class Entry(NamedTuple):
    """Of a playlist that is to be written. Times are seconds in the file."""

    path: Path
    title: str
    duration: float
    start: float = 0
    end: float | None = None


def write_playlist(path: Path, entries: Iterable[Entry]) -> None:
    """As M3U in UTF-8. VLC and some others keep to the times; the rest play whole files."""
    lines = [_OUR_HEADER]
    for entry in entries:
        lines.append(f"#EXTINF:{round(entry.duration)},{one_line(entry.title)}")
        for name, seconds in (("start", entry.start), ("stop", entry.end)):
            lines += [f"#EXTVLCOPT:{name}-time={seconds:.2f}"] if seconds else []
        file = str(entry.path)  # a line break in it must not start another entry
        lines.append(file if file.isprintable() and file == file.strip() else entry.path.as_uri())
    path.write_text("\n".join([*lines, ""]), encoding="utf-8")


def is_written_playlist(path: Path) -> bool:
    """Whether `write_playlist` made it. A player that saves it again drops the header."""
    return path.is_file() and Source.from_path(path).head_text.split()[:4] == _OUR_HEADER.split()


def _unescaped(url: str) -> str:
    return unquote(url, errors="surrogateescape").replace("\0", "")
