"""Bytes to audio, notes or pitch, and tags.

A format is a module with a `NAME`, the `SUFFIXES` that promise it, `recognises(source) -> bool`,
which looks only at the first bytes, and `read(source) -> list[Piece | Unreadable]`. To add one,
write the module and name it in `_FORMATS`.
"""

import re
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from types import ModuleType

from humdex.errors import InputError, NotMusicError
from humdex.formats.audio.albums import SIDECAR_SUFFIXES, Sidecars, find_sidecars, split_album
from humdex.formats.audio.samples import audio_from_array
from humdex.formats.content import Audio, LyricLine, Part, Piece, Score, Unreadable
from humdex.formats.source import Source, UnknownFormatError
from humdex.formats.tables.playlists import PLAYLIST_SUFFIXES, Playlist, read_playlist
from humdex.formats.text import printable
from humdex.formats.writing import write_melody

__all__ = [
    "PLAYLIST_SUFFIXES",
    "SIDECAR_SUFFIXES",
    "Audio",
    "LyricLine",
    "Part",
    "Piece",
    "Playlist",
    "Score",
    "Sidecars",
    "Unreadable",
    "audio_from_array",
    "find_sidecars",
    "printable",
    "read",
    "read_bytes",
    "read_playlist",
    "read_tracks",
    "write_melody",
]

# The first that recognises a file reads it. Audio has too many signatures to list, so it is last.
_FORMATS = (
    "scores.unsupported",
    "scores.midi",
    "scores.musicxml",
    "scores.kern",
    "scores.ultrastar",
    "scores.abc_book",
    "tables.pitch_files",
    "audio",
)
_APPLE_DOUBLE = b"\0\5\26\7"  # "._song.mp3", left beside every file that a Mac copies


def read(path: Path) -> list[Piece | Unreadable]:
    """The tunes of a file, in order. At least one is a `Piece`.

    Raises `NotMusicError` for a file that is plainly no music, `LimitError` for one past a limit,
    and `InputError` for any other that cannot be used.
    """
    return _read(Source.from_path(Path(path)))


def read_tracks(path: Path, sidecars: Sidecars | None = None) -> list[Piece | Unreadable]:
    """As `read`, but an album in one recording is its tracks, and an .lrc file gives the lyrics.

    No sound is decoded. Without `sidecars`, the file's folder is listed to find them: for many
    files, call `find_sidecars` once instead.
    """
    tunes = read(path)
    if isinstance(tunes[0], Piece) and isinstance(tunes[0].content, Audio):
        return list(split_album(tunes[0], Path(path), sidecars))
    return tunes


def read_bytes(data: bytes, name: str = "") -> list[Piece | Unreadable]:
    """As `read`, from memory. `name` is never opened: its extension tells .pv from .f0."""
    return _read(Source.from_bytes(data, name))


def _read(source: Source) -> list[Piece | Unreadable]:
    if source.head.startswith(_APPLE_DOUBLE):
        raise NotMusicError("a macOS companion file")
    for format_ in _formats():
        if format_.recognises(source):
            try:
                tunes: list[Piece | Unreadable] = format_.read(source)
            except UnknownFormatError:
                break
            return tunes
    promised = next((f.NAME for f in _formats() if source.suffix in f.SUFFIXES), None)
    if promised is None:
        raise NotMusicError("not music")
    raise InputError(_instead_of(promised, source))


def _formats() -> Iterator[ModuleType]:
    """Each is imported once a file gets as far as it."""
    return (import_module(f"{__name__}.{name}") for name in _FORMATS)


def _instead_of(promised: str, source: Source) -> str:
    """Why a file is not what its extension says."""
    if not source.size:
        return "the file is empty"
    if not source.head.strip(b"\0"):
        return "starts with nothing but zeros, like an unfinished download"
    if re.search("<!doctype html|<html", source.head_text, re.IGNORECASE):
        return f"a web page, not {promised}"
    if source.head_text:
        return f"text, not {promised}"
    return f"not {promised}, or its header is damaged"
