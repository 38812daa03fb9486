"""Passages of scores as a library holds them, and as people hum them.

The matcher's simulated singer takes a millisecond a passage, and this training needs millions of
windows. So the same kinds of error are made here, directly on columns.
"""

from typing import NamedTuple

import numpy as np

from humdex.jit import kernel
from humdex.melody import Floats, Notes
from humdex.methods.hum.encoding import COLUMN_FRAMES, SCAN_NOTE, SCAN_REST
from humdex.methods.hum.frames import ARTICULATION, HOP
from humdex.methods.hum.sketch import CHANNELS, ONSET, PITCH, PRESENT, RESTING

COLUMN = HOP * COLUMN_FRAMES
CONTEXT = 22  # columns beyond a hum's ends that a window may reach
USUAL_SPAN = 0.36  # seconds; singers slow down quicker songs, and hurry slower ones
ROUGH = 0.45  # the share of hums that keep little of the rhythm
HARMONY = (-12.0, -12.0, -9.0, -7.0, -5.0, -4.0, -3.0, 3.0, 4.0, 5.0, 7.0, 12.0, 12.0)
ORNAMENTS = (-3.0, -2.0, -1.0, 1.0, 2.0, 2.0)
SPAN, REST, NOTE = range(3)


class Manner(NamedTuple):
    """How a passage is performed. The defaults are a sequencer's."""

    note: float = 0.0
    """The deviation of a note from the key, in semitones; slides and wobble grow with it."""
    drift: float = 0.0
    intervals: float = 1.0
    glide: float = 0.0
    """What is left of a slide into a note after one column."""
    lost: float = 0.0
    """The chance that a short note is left out, or that a long one gets an ornament."""
    clarity: float = 1.0
    """The chance that a repeated note is heard as a new one."""


def rows_of(notes: Notes) -> np.ndarray:
    """For each note, the seconds to the next one, how many of them are silent, and its pitch."""
    span = np.diff(notes.start, append=notes.end[-1]).clip(0.02, 4)
    return np.column_stack([span, (span - (notes.end - notes.start)).clip(0), notes.pitch])


@kernel
def seed(value: int) -> None:
    np.random.seed(value)


@kernel
def perform(notes: np.ndarray) -> tuple[Floats, Floats, np.ndarray]:
    """The song's columns, a hum's of all but its ends, and the song's column for each of those."""
    between, chance = np.random.uniform, np.random.random
    written = notes.copy()
    written[:, :NOTE] *= 2 ** np.random.normal(0, 0.15)
    rough = chance() < ROUGH
    sung = _retimed(written, between(0.15, 0.42) if rough else between(0.04, 0.25))
    if rough and chance() < 0.7:  # a tracker that drops what is unvoiced
        sung[:, SPAN] = 1.25 * (sung[:, SPAN] - sung[:, REST])
        sung[:, REST] = 0
    note = between(0.15, 0.7)
    manner = Manner(
        note,
        note * between(0.2, 0.7),
        between(0.78, 1.08),
        between(0.1, 0.55) if rough else between(0.05, 0.3),
        between(0.05, 0.35) if rough else between(0, 0.1),
        between(0, 0.3) if rough else between(0, 1.3),
    )
    song, song_times = _columns(_resequenced(written), Manner(0.0, 0.0, 1.0, 0.0, 0.0, 1.0))
    hum, hum_times = _columns(sung, manner)
    _mishear(hum, note, np.random.exponential(0.012), between(0, 0.1))
    aligned = np.interp(np.arange(hum.shape[1]) * 1.0, hum_times, song_times)
    inside = np.flatnonzero((aligned > CONTEXT) & (aligned < song.shape[1] - CONTEXT))
    return song, hum[:, inside], aligned[inside]


@kernel
def as_extracted(song: Floats) -> None:
    """Spoil a song's columns as a melody extractor and the singer on the recording would."""
    chance = np.random.random
    wobble, clarity, gaps, off = 0.6 * chance(), chance(), 0.4 * chance(), 0.0
    for n in range(1, song.shape[1]):
        step = song[PITCH, n - 1] - song[PITCH, n]
        if song[ONSET, n]:
            off = wobble * np.random.standard_normal() / 2
            song[RESTING, n - 1] = song[RESTING, n - 1] or chance() < gaps
            song[ONSET, n] = song[RESTING, n - 1] or chance() < max(clarity, abs(step) / 2)
            song[PITCH, n] += wobble * chance() * (step - 1)
        song[PITCH, n] += off
    _mishear(song, wobble, np.random.beta(1.2, 6), chance() / 10)


@kernel
def _resequenced(notes: np.ndarray) -> np.ndarray:
    """With rests written as one sequencer or another might."""
    style, usual, notes = np.random.random(), np.median(notes[:, SPAN]), notes.copy()
    for note in notes:
        if note[REST] <= ARTICULATION or (style < 0.25 and note[SPAN] < 2.5):
            note[REST] = 0
        if style > 0.8 and note[SPAN] > 1.9 * usual and np.random.random() < 0.6:
            note[REST] = max(note[REST], usual)
    return notes


@kernel
def _retimed(notes: np.ndarray, timing: float) -> np.ndarray:
    """At a singer's tempo, and with breaths. `timing` is the deviation of a length's logarithm."""
    normal, chance = np.random.standard_normal, np.random.random
    usual, notes = np.median(notes[:, SPAN]), notes.copy()
    tempo, breaks, pace = 2 ** (0.2 * normal()) * (USUAL_SPAN / usual) ** 0.3, chance() ** 2, 0.0
    for note in notes:
        pace = 0.9 * pace + 0.15 * timing * normal()
        scale = tempo * np.exp(timing * normal() + pace)
        if note[SPAN] > 1.9 * usual:
            scale *= 1 - 0.5 * chance() * chance()
        span, rest = note[SPAN] * scale, note[REST] * scale * 1.3 * chance()
        if span > 0.55 and chance() < 0.6:
            rest = max(rest, span * (0.15 + 0.4 * chance()))
        elif chance() < breaks:
            rest = max(rest, min(0.03 + 0.12 * chance(), span / 2))
        note[SPAN], note[REST] = span, min(rest, 0.85 * span)
    return notes


@kernel
def _columns(notes: np.ndarray, manner: Manner) -> tuple[Floats, np.ndarray]:
    """Also the column at which each note begins. Long notes and rests are cut as the scan's are."""
    normal, chance = np.random.standard_normal, np.random.random
    columns = np.zeros((CHANNELS, int(notes[:, SPAN].sum() / COLUMN) + 2), dtype=np.float32)
    times = np.full(len(notes) + 1, -chance())
    key, column, aim = 0.0, 0, manner.intervals * notes[0, NOTE]
    pitch = aim
    for n, (span, rest, note) in enumerate(notes):
        lost = chance() * max(span / 0.25, 1) ** 2 < manner.lost
        sound = (span - rest) * (chance() if lost else 1)
        end = times[n] + (sound - max(sound - SCAN_NOTE, 0) / 2) / COLUMN
        times[n + 1] = end + min(rest, SCAN_REST) / COLUMN
        if not lost:
            key += manner.drift * normal()
            aim = manner.intervals * note + key
            aim += manner.note * normal() * (3.0 if chance() < 0.06 else 0.8)
            clarity = max(manner.clarity, min(abs(aim - pitch) / 2, 0.9))
            columns[ONSET, column] = chance() < clarity or columns[RESTING, column - 1]
            pitch += (aim - pitch) * chance() * chance() - 2 * manner.note * chance() * chance()
        ornament = ORNAMENTS[np.random.randint(len(ORNAMENTS))] * (2 * chance() < manner.lost)
        turn, early = times[n] + (end - times[n]) * chance(), chance() < 0.5
        while column < times[n + 1]:
            if column < end:
                target = aim + ornament * (sound > 0.3 and (column < turn) == early)
                since = min(column - times[n] + 0.01, 1)
                pitch = target + (pitch - target) * manner.glide**since
            columns[PITCH, column], columns[PRESENT, column] = pitch, 1
            columns[RESTING, column] = column >= end and not columns[ONSET, column]
            column += 1
    return columns[:, :column], times


@kernel
def _mishear(columns: Floats, wobble: float, trouble: float, false_onsets: float) -> None:
    """`trouble` is the share of the time in which the tracker has lost the tune."""
    chance = np.random.random
    wrong, held, has_rests = 0.0, False, columns[RESTING].any()
    for n in range(1, columns.shape[1]):
        draw = chance()
        changed = draw < (0.3 if wrong else 0.4 * trouble)
        if changed:
            wrong = 0.0 if wrong else HARMONY[np.random.randint(len(HARMONY))]
            held = chance() < 0.3
        if held if wrong else columns[RESTING, n]:
            fall = 2 * wobble * chance() * chance() * (1 - columns[RESTING, n - 1])
            columns[PITCH, n] = columns[PITCH, n - 1] - fall * has_rests
            columns[ONSET, n], columns[RESTING, n] = 0, has_rests
        else:
            columns[PITCH, n] += wrong + wobble * (chance() - 0.5)
            columns[RESTING, n] = 0
            if changed or draw > 1 - false_onsets:
                columns[ONSET, n] = 1
