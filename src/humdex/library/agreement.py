"""Whether two melodies are the same tune. It owes nothing to a method, so songs outlive those.

Excerpts of one are aligned with the other by subsequence DTW, in every key and in any octave. Flat
or busy lines fit anything, so the cost is set against that of the other one played backwards.
"""

import numpy as np

from humdex.melody import Floats, Melody

HOP = 0.125
EXCERPT_FRAMES = 96
EXCERPTS = 8
MOST_FRAMES = 4800  # ten minutes of pitch
MOST_SEMITONES = 2.0  # a wrong note costs no more for being further off
STRETCH_PENALTY = 0.3
FLOOR = 0.05  # semitones a frame: as near as two encodings of one recording come
LUCK_FRAMES = 10  # a few notes fit by luck, so a short melody has to fit better
SAME_TUNE = 0.7  # docs/maintainers/storage.md has the errors on either side


def agree(one: Melody, other: Melody) -> bool:
    return misfit(one, other) < SAME_TUNE


def misfit(one: Melody, other: Melody) -> float:
    """Near 0 where the shorter melody is part of the longer, and near 1 for unrelated ones."""
    short, long = sorted((_contour(one), _contour(other)), key=len)
    if not len(short):
        return 1.0
    frames = min(EXCERPT_FRAMES, len(short))
    starts = np.linspace(0, len(short) - frames, min(EXCERPTS, 2 * len(short) // frames))
    excerpts = short[starts.astype(np.int64)[:, None] + np.arange(frames)]
    costs, by_chance = _costs(excerpts, long), _costs(excerpts, long[::-1])
    return float(np.mean(costs / (by_chance + FLOOR))) + LUCK_FRAMES / len(short)


def _contour(melody: Melody) -> Floats:
    """The frames that have pitch, in tune with the scale."""
    pitch = melody.resample(HOP).pitch
    pitch = pitch[np.isfinite(pitch)][:MOST_FRAMES]
    return pitch - np.float32(np.angle(np.exp(2j * np.pi * pitch).sum()) / (2 * np.pi))


def _costs(excerpts: Floats, line: Floats) -> Floats:
    """For each excerpt, the least mean distance of its frames from a stretch of `line`."""
    steps = 4 * 12  # quarters of a semitone, so that a frame's distances are a row of a table
    apart = (np.arange(steps, dtype=np.float32)[:, None] / 4 - line + 6) % 12 - 6
    distances = np.minimum(np.abs(apart), MOST_SEMITONES)
    rows = (np.rint(4 * excerpts).astype(np.int64)[..., None] + np.arange(0, steps, 4)) % steps
    total = np.zeros((len(excerpts), 12, 2 + len(line)), np.float32)
    for frame in rows.swapaxes(0, 1):
        stretched = np.minimum(total[..., 2:], total[..., :-2]) + STRETCH_PENALTY
        total[..., 2:] = np.minimum(total[..., 1:-1], stretched) + distances[frame]
        total[..., :2] = np.inf
    return np.asarray(total.min(axis=(1, 2)) / excerpts.shape[1])
