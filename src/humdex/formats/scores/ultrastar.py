"""UltraStar karaoke songs: sung notes, timed to a recording."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import PureWindowsPath

import numpy as np

from humdex.errors import InputError
from humdex.formats.content import Piece, Unreadable
from humdex.formats.limits import MAX_SCORE_BYTES, check_notes
from humdex.formats.lyrics import Syllable, join_syllables
from humdex.formats.scores.assembly import RawPart, make_piece
from humdex.formats.source import Source
from humdex.formats.tags import tagged
from humdex.formats.text import printable

NAME = "UltraStar"
SUFFIXES: frozenset[str] = frozenset()  # .txt promises nothing

_HEADER = re.compile(r"^[ \t]*#[ \t]*(\w+)[ \t]*:(.*)", re.MULTILINE)
_TAGS = ("title", "artist", "album", "composer", "genre", "year")
_PITCHED = ":*"  # freestyle (F) and rap (R, G) notes have no pitch to speak of
_NOTE = re.compile(r"([:*FRG])\s*(-?\d{1,9})\s+(\d{1,9})\s+(-?\d{1,3})\s?(.*)")
_LINE_BREAK = re.compile(r"-\s*(\d{1,9})(?:\s+(\d{1,9}))?")
_SINGER = re.compile(r"P\s*(\d)")
_MIDDLE_C = 60
_BEATS_PER_QUARTER = 4
_OUT_OF_ORDER_SECONDS = 3


def recognises(source: Source) -> bool:
    names = {name.upper() for name, _ in _HEADER.findall(source.head_text)}
    has_notes = re.search(r"(?m)^[ \t]*[:*FRG][ \t]*-?\d+[ \t]+\d", source.head_text)
    return bool(names & {"BPM", "TITLE"}) and has_notes is not None


def read(source: Source) -> list[Piece | Unreadable]:
    text = source.text(MAX_SCORE_BYTES)
    if not re.search(r"\S\n", text):  # a space ends every line, and so does not end a word
        text = text.replace(" \n", "\n")
    header = {name.upper(): value.strip() for name, value in _HEADER.findall(text)}
    tempo, gap = _number(header, "BPM"), _number(header, "GAP") / 1000
    if tempo < 1:
        raise InputError("an UltraStar song needs a #BPM line with a positive number")
    # Until version 2 of the format, #BPM counts quarter notes and not beats.
    beat = 60 / tempo / (1 if header.get("VERSION", "").startswith("2.") else _BEATS_PER_QUARTER)
    is_relative = header.get("RELATIVE", "").lower() == "yes"

    singers: dict[str, _Singer] = defaultdict(_Singer)
    singer, origin, count = singers["1"], 0, 0
    for line in map(str.lstrip, text.split("\n")):
        if note := _NOTE.match(line):
            start = gap + (origin + int(note[2])) * beat
            end = start + max(int(note[3]), 1) * beat
            if len(singers) == 1 and singer.starts_over(start):  # a duet without its P lines
                singer = singers["2"]
            if end > 0:
                check_notes(count := count + 1)
                singer.sing(max(start, 0), end, note)
        elif line_break := _LINE_BREAK.match(line):
            singer.words.append((0, "\n"))
            origin += int(line_break[2] or line_break[1]) if is_relative else 0
        elif change := _SINGER.match(line):
            singer, origin = singers[change[1]], 0
        elif line.rstrip() == "E":
            break
    piece = make_piece(
        [singer.part() for singer in singers.values() if singer.notes],
        list({start for singer in singers.values() for start in singer.syllables}),
        (line for singer in singers.values() for line in join_syllables(singer.words)),
    )
    audio_file = _inside_folder(header.get("AUDIO") or header.get("MP3", ""))
    tags = {tag: [header.get(tag.upper())] for tag in _TAGS}
    return [tagged(replace(piece, audio_file=audio_file), **tags)]


@dataclass
class _Singer:
    notes: list[tuple[float, float, int]] = field(default_factory=list)
    syllables: list[float] = field(default_factory=list)
    words: list[Syllable] = field(default_factory=list)

    def sing(self, start: float, end: float, note: re.Match[str]) -> None:
        self.words.append((start, note[5].replace("~", "")))
        if note[1] in _PITCHED:
            self.notes.append((start, end, _MIDDLE_C + int(note[4])))
            if note[5].strip() != "~":  # which holds the syllable before
                self.syllables.append(start)

    def starts_over(self, start: float) -> bool:
        """Whether a note lies too far back to be merely out of order."""
        if not self.notes:
            return False
        first, latest = self.notes[0][0], self.notes[-1][0]
        return latest - start > max((latest - first) / 2, _OUT_OF_ORDER_SECONDS)

    def part(self) -> RawPart:
        starts, ends, pitches = np.array(self.notes).T
        if np.median(pitches) > 96:  # some editors write MIDI numbers; the game ignores octaves
            pitches -= _MIDDLE_C
        return RawPart(starts, ends, pitches.clip(0, 127), "Vocals")


def _number(header: dict[str, str], name: str) -> float:
    value = header.get(name) or "0"
    if not re.fullmatch(r"[+-]?(\d{1,9}[.,]?|\d{0,9}[.,]\d+)", value):
        raise InputError(f"#{name} is not a number: {printable(value[:20])}")
    return float(value.replace(",", "."))


def _inside_folder(name: str) -> str | None:
    """A song may not point at an address, or at a file outside its folder."""
    path = PureWindowsPath(name)
    if not path.parts or path.anchor or ".." in path.parts or "://" in name or "\0" in name:
        return None
    return path.as_posix()
