"""Pitch tracks as text: .pv (a MIDI pitch per 32 ms) and .f0 (seconds and hertz)."""

import re

import numpy as np

from humdex.errors import InputError
from humdex.formats.content import Piece, Unreadable
from humdex.formats.limits import HIGHEST_PITCH, MAX_AUDIO_SECONDS, MAX_TABLE_BYTES, check_duration
from humdex.formats.scores.assembly import Doubles
from humdex.formats.source import Source
from humdex.formats.tables.columns import Columns, read_columns
from humdex.melody import Melody, hz_to_semitones, semitones_to_hz

NAME = "a pitch track"
SUFFIXES = frozenset({".pv", ".f0"})
PV_HOP = 0.032  # 256 samples at 8 kHz

_SHORTEST_HOP = 0.001
_LONGEST_HOP = 0.9  # from here on the times are frame numbers or milliseconds
_TIME_NAME = re.compile(r"time|sec|^t$|^ms$", re.IGNORECASE)
_HZ_NAME = re.compile(r"freq|hz|f0|pitch", re.IGNORECASE)
_MIDI_NAME = re.compile(r"midi|semitone", re.IGNORECASE)
_VOICING_NAMES = (re.compile("^voiced", re.IGNORECASE), re.compile("conf|periodic", re.IGNORECASE))
_VOICED = 0.5  # of a flag or a probability
_MILLISECONDS = re.compile(r"(?<![a-z])ms\b|milli", re.IGNORECASE)


def recognises(source: Source) -> bool:
    return source.suffix in SUFFIXES and bool(source.head_text)


def read(source: Source) -> list[Piece | Unreadable]:
    is_pv = source.suffix == ".pv"
    table = read_columns(source.text(MAX_TABLE_BYTES), lone_column=is_pv)
    if not table.values.size:
        raise InputError("no rows of numbers")
    melody = _pitch_vector(table) if is_pv else _pitch_track(*_times_and_hz(table))
    if (melody.pitch > HIGHEST_PITCH).any():
        unit = "MIDI pitch, not hertz" if is_pv else "seconds and hertz"
        raise InputError(f"its pitch is too high to hear: a {source.suffix} file holds {unit}")
    return [Piece(melody)]


def _pitch_vector(table: Columns) -> Melody:
    pitch, width = table[0], table.values.shape[1]
    if width == 2 and len(pitch) > 1 and (pitch[1:] > pitch[:-1]).all():  # numbered rows
        pitch = table[1]
    elif width > 1:
        raise InputError("a .pv file has one MIDI pitch a line; this one has several columns")
    check_duration(len(pitch) * PV_HOP, MAX_AUDIO_SECONDS)
    voiced = np.isfinite(pitch) & (pitch > 0)
    return Melody(np.where(voiced, pitch.clip(max=1e9), np.nan), PV_HOP)


def _times_and_hz(table: Columns) -> tuple[Doubles, Doubles]:
    width = table.values.shape[1]
    if width < 2:
        raise InputError("an .f0 file has two columns, seconds and hertz; this one has one")
    names = table.names if len(table.names) == width else []

    def named(*patterns: re.Pattern[str], besides: int = -1) -> int | None:
        found = (n for p in patterns for n, name in enumerate(names) if p.search(name))
        return next((n for n in found if n != besides), None)

    time = named(_TIME_NAME) or 0
    pitch = named(_HZ_NAME, _MIDI_NAME, besides=time)
    pitch = (time + 1) % width if pitch is None else pitch
    times, hz = table[time], table[pitch]
    if names and _MILLISECONDS.search(names[time]):
        times = times / 1000
    if names and _MIDI_NAME.search(names[pitch]):
        hz = semitones_to_hz(np.where(hz > 0, hz.clip(max=2 * HIGHEST_PITCH), np.nan)).astype(float)
    # CREPE and its like give a frequency for every frame, and say beside it which to believe.
    voicing = named(*_VOICING_NAMES, besides=pitch)
    if voicing is not None and (hz > 0).all():
        hz = np.where(table[voicing] < _VOICED, 0, hz)
    return times[times >= 0], hz[times >= 0]


def _pitch_track(times: Doubles, hz: Doubles) -> Melody:
    """Rows onto even frames. Where rows are left out, the frames are unvoiced."""
    check_duration(times.max(initial=0), MAX_AUDIO_SECONDS)
    steps = np.diff(times)
    if (steps < 0).any():
        raise InputError(f"its times go backwards after {times[np.argmax(steps < 0)]:g} s")
    if not steps.any():
        raise InputError("an .f0 file needs rows at two or more times")
    pitch = hz_to_semitones(hz)
    usual = float(np.quantile(steps[steps > 0], 0.25, method="lower"))
    # A file that spells out its unvoiced rows leaves none out: a double step is only rounding.
    adjacent = steps < usual * (2.5 if np.isnan(pitch).any() else 1.6)
    hop = max(float(steps[adjacent].mean()), _SHORTEST_HOP)
    if hop > _LONGEST_HOP:
        raise InputError(f"its rows are {hop:g} s apart: the first column must be seconds")
    frames = (times / hop + 0.501).astype(np.int64)  # not 0.5, where centred frames all lie
    track = np.full(frames[-1] + 1, np.nan, np.float32)
    skips = np.flatnonzero(adjacent & (np.diff(frames) > 1))
    track[frames[skips] + 1] = track[frames[skips + 1] - 1] = pitch[skips]
    track[frames] = pitch
    return Melody(track, hop)
