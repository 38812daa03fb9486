"""A song as four bytes every 0.4 s, and a query as the odds that it gives each such code.

One network turns the two seconds about each step of a song into a code, which says how the tune
moves there, in any key. Another hears the query and says which codes its song is likely to have.
"""

import zlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from humdex.align.codes import GROUPS, terminated
from humdex.melody import Floats
from humdex.networks import WEIGHTS, load_network

SKETCHER = WEIGHTS / "sketch.onnx"
LISTENER = WEIGHTS / "profile.onnx"

# Both networks read columns of a tenth of a second, as the scan does, with these channels.
CHANNELS = 4
PITCH, ONSET, RESTING, PRESENT = range(CHANNELS)
SONG_WINDOW, QUERY_WINDOW = 18, 22
STEP = 4  # columns from one code to the next
ROW = 2  # and from one row of a profile to the next
BATCH = 512  # windows whose hidden layers fit the processor's cache


@dataclass(frozen=True)
class Profile:
    """A code's log-odds are `gain[row]`, less the `cost[row, place, byte]` of each byte."""

    gain: Floats
    cost: Floats


@cache
def checksum() -> int:
    """Of the network that gives codes their meaning."""
    return zlib.crc32(SKETCHER.read_bytes())


def sketch(columns: Floats) -> NDArray[np.uint8]:
    """(codes, GROUPS), from a line's (CHANNELS, columns)."""
    if not columns.size:
        return np.zeros((0, GROUPS), dtype=np.uint8)
    # Wrapped, since a song's start must look like any other place: its prior is an option.
    padded = np.pad(columns, ((0, 0), (SONG_WINDOW // 2, SONG_WINDOW // 2)), mode="wrap")
    windows = _windows(padded, SONG_WINDOW)[: columns.shape[1] : STEP]
    network = load_network(SKETCHER)
    batches = np.split(windows, range(BATCH, len(windows), BATCH))
    return terminated(np.concatenate([network.run(None, {"windows": b})[0] for b in batches]))


def profile(columns: Floats, network: Path, *, most: int) -> Profile:
    """The first `most` rows, from a query's (CHANNELS, columns)."""
    padded = np.pad(columns, ((0, 0), (QUERY_WINDOW // 2, QUERY_WINDOW // 2)))
    windows = _windows(padded, QUERY_WINDOW)[: columns.shape[1] : ROW][:most]
    return Profile(*load_network(network).run(None, {"windows": windows}))


def _windows(columns: Floats, length: int) -> Floats:
    return sliding_window_view(columns, length, axis=1).swapaxes(0, 1)
