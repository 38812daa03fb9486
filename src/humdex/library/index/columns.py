"""A file of array rows that only ever grows, and is read through a memory map."""

import mmap
import os
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from humdex.errors import UsageError
from humdex.methods import Packed

RELEASED_BYTES = 1 << 28  # a smaller array is not worth mapping again for every search


class DamagedError(Exception):
    """A file is not as its manifest says."""


def release(data: NDArray[Any]) -> None:
    """Leave a large mapped array's pages to the system's cache, where they are not ours."""
    if data.nbytes < RELEASED_BYTES:
        return
    base: Any = data
    while isinstance(base, np.ndarray):
        base = base.base
    if isinstance(base, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
        base.madvise(mmap.MADV_DONTNEED)


@dataclass
class Column:
    """One of a method's named arrays, for all lines. Bytes past `rows` mean nothing."""

    file: str
    template: NDArray[Any]
    """No rows, but their type and shape."""
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    rows: int = 0
    crc: int = 0
    mtime: int = 0

    @classmethod
    def like(cls, array: NDArray[Any]) -> "Column":
        none = np.zeros(0, np.int64)
        return cls(f"{os.urandom(8).hex()}.bin", array[:0].copy(), none, none)

    def keep(self, which: NDArray[np.bool_]) -> None:
        self.starts, self.ends = self.starts[which], self.ends[which]

    def append(self, folder: Path, arrays: Sequence[NDArray[Any]]) -> None:
        """Readers of the rows so far are not disturbed."""
        new = Packed.of(arrays)
        if (new.data.dtype, new.data.shape[1:]) != (self.template.dtype, self.template.shape[1:]):
            raise UsageError("a method must encode every line to arrays of one type and width")
        path, data = folder / self.file, new.data.tobytes()
        with path.open("r+b" if self.rows else "wb") as stream:
            stream.seek(self.rows * (new.data.itemsize * int(np.prod(new.data.shape[1:]))))
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        self.starts = np.append(self.starts, self.rows + new.starts)
        self.ends = np.append(self.ends, self.rows + new.ends)
        self.rows += len(new.data)
        self.crc = zlib.crc32(data, self.crc)
        self.mtime = path.stat().st_mtime_ns

    def open(self, folder: Path) -> Packed:
        """Reads the whole file only if something else has touched it, as copying does."""
        path, shape = folder / self.file, (self.rows, *self.template.shape[1:])
        data = np.zeros((0, *shape[1:]), self.template.dtype)
        if self.rows:
            try:
                data = np.asarray(np.memmap(path, self.template.dtype, "r", shape=shape))
                mtime = path.stat().st_mtime_ns
            except (OSError, ValueError) as error:
                raise DamagedError from error
            if mtime != self.mtime and zlib.crc32(data.reshape(-1).view(np.uint8).data) != self.crc:
                raise DamagedError
            self.mtime = mtime
        data.flags.writeable = False
        return Packed(data, self.starts, self.ends)
