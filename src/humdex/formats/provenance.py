"""Whether humdex wrote a file, and so may replace it.

A plain mark in the file would outlast the user's edits. So the test is that the file is, to the
byte, what humdex writes for its content.
"""

import zlib
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from humdex import formats
from humdex.errors import InputError
from humdex.formats.content import Piece, Score
from humdex.melody import Melody

_MOST_BYTES = 1 << 26  # a day of pitch


def is_written_melody(path: Path) -> bool:
    """As `write_melody` leaves one."""
    if (data := _content(path)) is None:
        return False
    if path.suffix.lower() == ".f0":
        return _is_written_track(data)
    with TemporaryDirectory() as folder:
        formats.write_melody(_only_part(path), again := Path(folder, "again.mid"))
        return again.read_bytes() == data


def signed_cue_sheet(text: bytes) -> bytes:
    """Under a remark with its checksum."""
    return b'REM COMMENT "humdex %08x"\n' % zlib.crc32(text) + text


def is_written_cue_sheet(path: Path) -> bool:
    """As `signed_cue_sheet` gave it, or empty."""
    if (data := _content(path)) is None:
        return False
    return not data or signed_cue_sheet(data.partition(b"\n")[2]) == data


def _content(path: Path) -> bytes | None:
    """None unless humdex could have written so much."""
    return path.read_bytes() if path.is_file() and path.stat().st_size <= _MOST_BYTES else None


def _is_written_track(data: bytes) -> bool:
    """Its numbers are rounded, so they are spelled again and not computed again."""
    try:
        rows = [tuple(map(float, line.split(b","))) for line in data.splitlines()]
        again = "".join(f"{time:.6f},{hz:.6g}\n" for time, hz in rows)
    except ValueError:
        return False
    return again.encode() == data and all(time == 0 for time, _ in rows[:1])


def _only_part(path: Path) -> Melody:
    """Silence, if it has no notes."""
    try:
        piece = formats.read(path)[0]
    except InputError:
        piece = None
    if isinstance(piece, Piece) and isinstance(piece.content, Score):
        return Melody.from_notes(piece.content.parts[0].notes)
    return Melody(np.zeros(0, np.float32), 1)
