"""A melody line as bytes. docs/maintainers/storage.md has the layout."""

import hashlib
import struct
import zlib

import numpy as np
from numpy.typing import NDArray

from humdex.errors import LibraryError
from humdex.melody import Floats, Melody, Notes, Role

_HEADER = struct.Struct("<Bd")  # the role, above a bit for each column that follows; hop
_NOTES = 0
# Bit and step of each column of a track. Five cents is the least that ears can tell apart, and
# half of MELODIA's bin.
_COLUMNS = {
    "pitch": (1, 1 / 20),
    "confidence": (2, 1 / 32),
    "loudness": (4, 1.0),
    "onset": (8, 1 / 8),
    "alternative": (16, 1 / 2),
}
_ROLE_SHIFT = 5
_MISSING = -(2**15)


def to_bytes(melody: Melody) -> bytes:
    if (notes := melody.notes) is not None:
        table = np.array([notes.start, notes.end, notes.pitch], dtype="<f4")
        return _HEADER.pack(_NOTES, melody.hop) + zlib.compress(table.tobytes())
    present, planes = melody.role << _ROLE_SHIFT, []
    for name, (bit, step) in _COLUMNS.items():
        if (values := getattr(melody, name)) is not None:
            present |= bit
            planes.append(_to_planes(values / step))
    squeezer = zlib.compressobj(strategy=zlib.Z_RLE)  # small steps recur by chance, not in phrases
    data = squeezer.compress(np.concatenate(planes).tobytes()) + squeezer.flush()
    return _HEADER.pack(present, melody.hop) + data


def from_bytes(data: bytes) -> Melody:
    try:
        present, hop = _HEADER.unpack_from(data)
        body = zlib.decompress(data[_HEADER.size :])
    except (struct.error, zlib.error) as error:
        raise LibraryError(f"a melody in the library is damaged: {error}") from error
    if present == _NOTES:
        return Melody.from_notes(Notes(*np.frombuffer(body, "<f4").reshape(3, -1)))
    steps = {name: step for name, (bit, step) in _COLUMNS.items() if present & bit}
    planes = np.frombuffer(body, np.uint8).reshape(len(steps), 2, len(body) // (2 * len(steps)))
    columns = {name: _from_planes(planes[i], steps[name]) for i, name in enumerate(steps)}
    return Melody(hop=hop, notes=None, role=Role(present >> _ROLE_SHIFT), **columns)


def checksum(data: bytes) -> int:
    """Names a line's content in the derived index. Fits SQLite's integers."""
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest(), signed=True)


def _to_planes(steps: Floats) -> NDArray[np.uint8]:
    """The low bytes of the differences, then their high bytes, which are nearly all zero."""
    whole = np.rint(steps).clip(_MISSING + 1, -_MISSING - 1)
    codes = np.where(np.isnan(whole), _MISSING, whole).astype(np.int16)
    differences = np.diff(codes, prepend=np.int16(0)) + np.int16(128)
    return differences.astype("<i2").view(np.uint8).reshape(-1, 2).T


def _from_planes(planes: NDArray[np.uint8], step: float) -> Floats:
    differences = np.ascontiguousarray(planes.T).view("<i2").ravel() - np.int16(128)
    codes = np.cumsum(differences, dtype=np.int16)
    return np.where(codes == _MISSING, np.nan, codes * step).astype(np.float32)
