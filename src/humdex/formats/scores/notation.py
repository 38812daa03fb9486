"""Bars of written music, and how they are timed. ABC, MusicXML and kern all come through here.

Positions and lengths are in quarter notes.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from humdex.formats.content import LyricLine, Piece
from humdex.formats.limits import MAX_BARS, MAX_NOTES, Tally
from humdex.formats.lyrics import Syllable, join_syllables
from humdex.formats.scores.assembly import DEFAULT_QUARTER, Clock, RawPart, clock, make_piece

STEPS = {"C": 0, "D": 2, "E": 4, "F": 5, "G": 7, "A": 9, "B": 11}
_TOUCHING = 1e-4  # well under a 1024th note, well over the rounding of tuplets
_LONGEST_SYLLABLE = 200  # some put a whole line under one note
_TEMPOS = (4, 2000)  # quarters a minute; anything outside is a slip


@dataclass(slots=True)
class Note:
    offset: float
    length: float
    pitch: float
    staff: str
    tied: bool = False
    """To the next note of its pitch."""
    verses: dict[int, str] | None = None
    """Its syllable in each verse, from 1. One that ends a word ends in a space."""

    def sing(self, verse: int, syllable: str) -> None:
        self.verses = self.verses or {}
        self.verses.setdefault(verse, syllable[:_LONGEST_SYLLABLE])


class Sign(NamedTuple):
    """A jump, or a mark that one goes by. `repeats.read_sign` makes them."""

    kind: str
    offset: float
    until: str = ""
    """What a jump goes on to, if it says so."""
    name: str = ""
    """Pairs a jump with one of several segnos."""


@dataclass(slots=True)
class Bar:
    length: float = 0
    notes: list[Note] = field(default_factory=list)
    tempos: list[tuple[float, float]] = field(default_factory=list)
    """(offset, quarters a minute)."""
    opens_repeat: bool = False
    plays: int = 1
    """More than 1 if it closes a repeat."""
    endings: frozenset[int] = frozenset()
    """If it lies under a bracket, the turns on which it is played."""
    section: str | None = None
    """The label of a section that starts here."""
    signs: list[Sign] = field(default_factory=list)


@dataclass
class Staff:
    name: str = ""
    program: int | None = None


def perform(voices: Iterable[Iterable[Bar]], staves: Mapping[str, Staff], in_file: Tally) -> Piece:
    """Time runs of bars that all start together. Each staff with notes becomes a part."""
    rows: dict[str, list[list[float]]] = defaultdict(list)
    tempos = []
    sung: dict[str, list[tuple[float, Note]]] = defaultdict(list)
    notes, bars = Tally(MAX_NOTES, "notes"), Tally(MAX_BARS, "bars")
    for voice in voices:
        position = 0.0
        ties: dict[tuple[str, float], list[float]] = {}
        for bar in voice:
            bars.add()
            notes.add(len(bar.notes) + len(bar.tempos))
            in_file.add(1 + len(bar.notes) + len(bar.tempos))
            for offset, tempo in bar.tempos:
                if _TEMPOS[0] <= tempo <= _TEMPOS[1]:
                    tempos.append((position + offset, 60 / tempo))
            for note in sorted(bar.notes, key=lambda note: note.offset):
                if note.length <= 0 or not 0 <= note.pitch <= 127:
                    continue
                start = position + note.offset
                row = ties.pop((note.staff, note.pitch), None) if ties else None
                if row and abs(row[1] - start) < _TOUCHING:
                    row[1] = start + note.length
                else:
                    row = [start, start + note.length, note.pitch]
                    rows[note.staff].append(row)
                if note.verses:
                    sung[note.staff].append((start, note))
                if note.tied:
                    ties[note.staff, note.pitch] = row
            position += bar.length
    seconds = clock(tempos, DEFAULT_QUARTER)
    parts = []
    for key in sorted(rows, key={key: rank for rank, key in enumerate(staves)}.__getitem__):
        start_at, end_at, pitch = np.array(rows[key]).T
        staff = staves[key]
        parts.append(RawPart(seconds(start_at), seconds(end_at), pitch, staff.name, staff.program))
    syllables = {start for staff_notes in sung.values() for start, _ in staff_notes}
    return make_piece(parts, seconds(list(syllables)), _lyrics(sung.values(), seconds))


def _lyrics(staves: Iterable[list[tuple[float, Note]]], seconds: Clock) -> Iterator[LyricLine]:
    """The wordiest staff's lines as they are sung. All other words follow, once and untimed."""
    known: set[str] = set()
    for rank, sung in enumerate(sorted(staves, key=len, reverse=True)):
        performed, left_over = _by_turn(sung)
        times = seconds(list(performed)).tolist()
        for verse, syllables in enumerate(
            [zip(times, performed.values(), strict=True), *left_over]
        ):
            for line in join_syllables(syllables):
                if rank == verse == 0:
                    yield line
                elif line.text not in known:
                    yield LyricLine(line.text)
                known.add(line.text)


def _by_turn(sung: list[tuple[float, Note]]) -> tuple[dict[float, str], list[list[Syllable]]]:
    """Each turn through a repeat takes the next verse. Also gives the verses that get no turn."""
    performed: dict[float, str] = {}
    waiting: dict[int, list[tuple[int, str]]] = {}  # by note
    for start, note in sung:
        if not (verses := waiting.get(id(note))):
            assert note.verses
            every = sorted(note.verses.items())
            # Words that have all had their turn, as a refrain's have, are sung again.
            verses = waiting[id(note)] = every[:1] if id(note) in waiting else every
        performed.setdefault(start, verses.pop(0)[1])
    left_over: dict[int, list[Syllable]] = defaultdict(list)
    for verses in waiting.values():
        for verse, syllable in verses:
            left_over[verse].append((0, syllable))
    return performed, [left_over[verse] for verse in sorted(left_over)]


def dotted(dots: int) -> float:
    """The factor by which dots lengthen a note."""
    return 2 - 0.5**dots
