"""What the matcher keeps of a song's line, and how it is laid out."""

import numpy as np
from numpy.typing import NDArray

from humdex.melody import Floats, Melody
from humdex.methods.base import Encoded
from humdex.methods.hum import sketch
from humdex.methods.hum.frames import HOP, Frames, to_frames

VERSION = 4
PITCH_STEPS = 64  # per semitone, in the stored int16

# The scan reads one byte per column: a pitch class, plus `CLASSES` times a role.
COLUMN_FRAMES = 2
CLASSES = 24
HELD, REST, NOTE_START, PHRASE_START, SONG_START = ROLES = range(5)
SCAN_REST = 0.25  # seconds of a rest that the scan keeps
SCAN_NOTE = 0.65  # seconds of a note after which it keeps every other frame
PHRASE_GAP = 0.2  # seconds of rest before a phrase
PHRASE_NOTE = 1.9  # or a note this many times the usual length
SONG_START_COLUMNS = 2
SILENT = 0.3  # voicing


def encode(melody: Melody) -> Encoded:
    frames = to_frames(melody)
    tuning = 0.0 if melody.notes is not None else _tuning(frames)
    pitch = frames.pitch.clip(0, 255) - tuning
    columns = scanned_frames(frames)[::COLUMN_FRAMES]
    roles = np.where(frames.voicing[columns] > 0, HELD, REST)
    onsets = np.flatnonzero(frames.onset > 0.5)
    for role, starts in ((NOTE_START, onsets), (PHRASE_START, _phrase_starts(frames, onsets))):
        roles[np.searchsorted(columns, starts).clip(max=len(roles) - 1)] = role
    roles[:SONG_START_COLUMNS] = SONG_START
    classes = np.rint(pitch[columns] * (CLASSES / 12)) % CLASSES
    jumps = np.flatnonzero(np.diff(frames.time, prepend=-np.inf) > 1.1 * HOP)
    return {
        "symbols": (classes + CLASSES * roles).astype(np.uint8),
        "sketch": sketch.sketch(_channels(frames, columns)),
        "strides": np.diff(columns, prepend=0).astype(np.uint8),
        "pitch": np.rint(pitch * PITCH_STEPS).astype(np.int16),
        "voicing": np.rint(frames.voicing.clip(0, 1) * 255).astype(np.uint8),
        "onset": np.rint(frames.onset * 255).astype(np.uint8),
        # (frame, seconds) wherever a rest was cut out.
        "clock": np.column_stack([jumps, frames.time[jumps]]).astype(np.float32),
        # (is a score, the tuning taken out of the pitch)
        "traits": np.array([[melody.notes is not None, tuning]], dtype=np.float32),
    }


def scanned_frames(frames: Frames) -> NDArray[np.intp]:
    """The frames that the scan keeps. Singers cut rests and long notes short, so it does too."""
    index = np.arange(len(frames))
    resting = index - np.maximum.accumulate(np.where(frames.voicing > 0, index, 0))
    held = index - np.maximum.accumulate(np.where(frames.onset > 0.5, index, 0))
    thinned = (resting == 0) & (held * HOP > SCAN_NOTE) & (held % 2 == 0)
    return np.flatnonzero((resting * HOP <= SCAN_REST) & ~thinned)


def columns_of(frames: Frames, *, tempo: float = 1.0) -> Floats:
    """What the sketch's networks read, as if the frames were `tempo` times as slow."""
    kept = scanned_frames(frames)
    steps = np.arange(0, len(kept), COLUMN_FRAMES / tempo).astype(np.int64)
    return _channels(frames, kept[steps])


def _channels(frames: Frames, picked: NDArray[np.intp]) -> Floats:
    columns = np.zeros((sketch.CHANNELS, len(picked)), dtype=np.float32)
    columns[sketch.PITCH], columns[sketch.PRESENT] = frames.pitch[picked], 1
    columns[sketch.RESTING] = frames.voicing[picked] < SILENT
    onsets = np.searchsorted(picked, np.flatnonzero(frames.onset > 0.5))
    onsets = onsets[onsets < len(picked)]
    columns[sketch.ONSET, onsets], columns[sketch.RESTING, onsets] = 1, 0
    return columns


def _tuning(frames: Frames) -> float:
    """How far the line lies from A = 440 Hz, in semitones."""
    return float(np.angle(frames.voicing @ np.exp(2j * np.pi * frames.pitch)) / (2 * np.pi))


def _phrase_starts(frames: Frames, onsets: NDArray[np.intp]) -> NDArray[np.intp]:
    if len(onsets) < 2:
        return onsets
    lengths = np.diff(onsets)
    rests = np.diff(np.cumsum(frames.voicing == 0)[onsets]) * HOP
    after_pause = (rests >= PHRASE_GAP) | (lengths >= PHRASE_NOTE * np.median(lengths))
    return onsets[np.flatnonzero(after_pause) + 1]
