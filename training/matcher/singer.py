"""Simulated singing, with errors of the size that real singers make."""

from dataclasses import dataclass

import numpy as np

from humdex.melody import Melody, Notes
from humdex.methods.base import pack
from humdex.methods.hum.candidates import find_candidates
from humdex.methods.hum.encoding import encode
from humdex.methods.hum.evidence import gather_evidence
from humdex.methods.hum.fit import Fit
from humdex.methods.hum.frames import to_frames
from humdex.pitch.voice import HOP


@dataclass(frozen=True)
class Errors:
    """One performance's standard deviations."""

    note: float
    """Semitones, of a note from the current key."""
    drift: float
    """Semitones, of the key."""
    timing: float
    """Of the logarithm of a note's length."""


PROFESSIONAL = Errors(note=0.12, drift=0.0, timing=0.12)


def measure_errors(hum: Melody, song: Melody) -> Errors:
    """From the best alignment of a real hum with its song."""
    query, corpus = to_frames(hum), pack([encode(song)])
    evidence = gather_evidence(query, find_candidates(query, corpus["symbols"]), corpus)
    fit = evidence.fit[evidence.facts[:, 0].argmin()]
    size = np.sqrt(np.mean(fit**2, axis=0))
    return Errors(size[Fit.NOTE_ERROR], size[Fit.DRIFT] / 2, size[Fit.NOTE_HASTE] / 3)


def pick_passage(notes: Notes, seconds: float, rng: np.random.Generator) -> Notes:
    """Mostly from the start of a phrase, as people sing; long pauses are not waited out."""
    before = np.diff(notes.start, prepend=notes.start[0] - 2).clip(max=2)
    chance = (before / np.median(before)) ** 3 * (notes.start <= notes.start[-1] - 0.8 * seconds)
    first = rng.choice(len(notes), p=chance / chance.sum()) if chance.any() else 0
    notes = notes[first:]
    start = np.cumsum(np.diff(notes.start, prepend=notes.start[0]).clip(max=rng.uniform(1.2, 3)))
    return Notes(start, start + notes.end - notes.start, notes.pitch)[start < seconds]


def sing(notes: Notes, errors: Errors, rng: np.random.Generator, *, breathe: bool = True) -> Melody:
    """A pitch track with confidence and loudness, as a tracker would hear the notes sung."""
    if breathe:  # amateurs also leave out ornaments
        slip = rng.random(len(notes)) < errors.note * np.where(_spans(notes) < 0.2, 0.4, 0.05)
        notes = notes[~slip | (np.arange(len(notes)) == 0)]
    count, written = len(notes), _spans(notes)
    pace = rng.normal(0, errors.timing * 0.2 * breathe, count).cumsum() / np.sqrt(count / 12)
    spans = written * np.exp(rng.normal(0, errors.timing, count) + pace)
    frames = np.diff(np.rint(np.cumsum(spans) / HOP), prepend=0).astype(int).clip(min=2)
    note = np.repeat(np.arange(count), frames)
    since = (np.arange(len(note)) - np.repeat(np.cumsum(frames) - frames, frames)) * HOP
    until = frames[note] * HOP - since

    leaps = np.diff(notes.pitch, prepend=notes.pitch[0])
    off = rng.standard_t(4, count) * errors.note * 0.7
    off -= leaps.clip(-7, 7) * errors.note * rng.uniform(0, 0.3)  # leaps fall short
    walk = rng.normal(0, 1, count).cumsum()
    target = notes.pitch + off + (walk - walk.mean()) / (walk.std() + 1e-6) * errors.drift
    scoop = rng.exponential(rng.uniform(0.1, 1.2), count) * (rng.random(count) < 0.7)
    pitch = _smooth(target[note], rng.integers(2, 10)) - scoop[note] * np.exp(-since / 0.05)
    vibrato = np.sin(2 * np.pi * rng.uniform(5, 6.5) * since) * (since - 0.2).clip(0, 0.4)
    pitch += vibrato * rng.exponential(0.4)
    pitch += _smooth(rng.normal(0, rng.uniform(0.15, 0.6), len(note)), 7)

    # A note ends in a consonant, a breath or a rest, or runs on into the next.
    gap = rng.uniform(0.02, 0.14, count) * (rng.random(count) < rng.random())
    breath = (spans > 0.6) & (rng.random(count) < 0.6)
    gap = np.maximum(gap, breath * spans * rng.uniform(0.15, 0.5, count)).clip(max=spans / 2)
    gap = np.maximum(gap, (1 - (notes.end - notes.start) / written) * spans)
    voiced = until > gap[note]
    dip = rng.exponential(rng.uniform(1, 9), count)[note] * (until < 0.07)
    level = rng.normal(0, 2.5, count)[note] - dip - since * rng.uniform(0, 6) - 22 * ~voiced
    level += _smooth(rng.normal(0, 2.5, len(note)), 5)
    confidence = _smooth(voiced * rng.uniform(0.9, 1, len(note)), 2)
    return Melody(np.where(voiced, pitch, np.nan), HOP, confidence, _smooth(level, 3))


def _spans(notes: Notes) -> np.ndarray:
    return np.diff(notes.start, append=notes.end[-1]).clip(min=0.01)


def _smooth(values: np.ndarray, width: int) -> np.ndarray:
    padded = np.pad(values, (width // 2, (width - 1) // 2), mode="edge")
    return np.convolve(padded, np.ones(width) / width, "valid")
