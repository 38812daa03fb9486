"""Humdrum **kern: each spine is a part, and each movement of a file a piece."""

import html
import re
from dataclasses import dataclass, replace
from itertools import pairwise

from humdex.errors import InputError
from humdex.formats.content import Piece, Unreadable
from humdex.formats.limits import (
    MAX_BARS,
    MAX_PARTS,
    MAX_SCORE_BYTES,
    Tally,
    check_count,
    check_notes,
    file_tally,
)
from humdex.formats.lyrics import hyphenated
from humdex.formats.scores.assembly import read_each
from humdex.formats.scores.notation import STEPS, Bar, Note, Staff, dotted, perform
from humdex.formats.scores.repeats import play_out, split_sections
from humdex.formats.source import Source
from humdex.formats.tags import tagged
from humdex.formats.text import printable

NAME = "Humdrum kern"
SUFFIXES = frozenset({".krn", ".kern"})

_DURATION = re.compile(r"(\d{1,4})(?:%(\d{1,4}))?")
_PITCH = re.compile(r"([A-Ga-g])\1*")
_REFERENCE = re.compile(r"^!!!([A-Z]{3})[^:\n]{0,10}:(.*)", re.MULTILINE)
_TAGS = {"title": ["OTL"], "artist": ["COM"], "composer": ["COM"], "album": ["OPR"]}
_TAGS |= {"genre": ["AGN"], "year": ["ODT"], "track_number": ["OMV"]}
_LYRICS = ("**text", "**silbe")


@dataclass
class _Spine:
    kind: str
    staff: str
    free_at: float = 0
    """When its latest note or rest ends, from the start of the bar."""


def recognises(source: Source) -> bool:
    return re.search(r"(?m)^[ \t]*+(\*\*\S++[ \t]++)*\*\*kern\s", source.head_text) is not None


def read(source: Source) -> list[Piece | Unreadable]:
    text = re.sub(r"(?m)^[ \t]++", "", source.text(MAX_SCORE_BYTES))
    if "\t" not in text and re.search(r"(?m)^\*\*\S++ ++\*\*", text):
        # Pasted from a page or a mail. One space joins the notes of a chord.
        text = re.sub(r"  ++| (?=\*\*)", "\t", text)
    starts = [match.start() for match in re.finditer(r"(?m)^\*\*", text)]
    # The references between two movements belong to the later one.
    cuts = [0, *(max(text.rfind("*-", a, b), a) + 2 for a, b in pairwise(starts))]
    movements = [text[a:b] for a, b in zip(cuts, [*cuts[1:], len(text)], strict=True)]
    in_file = file_tally()
    return read_each(movements, lambda movement: _Movement().read(movement, in_file))


class _Movement:
    def __init__(self) -> None:
        self.spines: list[_Spine] = []
        self.staves: dict[str, Staff] = {}
        self.bars = [Bar()]
        self.order: list[str] = []
        self.now = 0.0
        self.notes = 0

    def read(self, text: str, in_file: Tally) -> Piece:
        for line in text.split("\n"):
            tokens = [token for token in line.strip().split("\t") if token]
            if line.startswith("**"):
                check_count(len(tokens), MAX_PARTS, "parts")
                self.spines = [_Spine(kind, str(place)) for place, kind in enumerate(tokens)]
                # Spines run from the lowest staff up, and a score's parts from the top down.
                self.staves = {spine.staff: Staff() for spine in reversed(self.spines)}
            elif not tokens or not self.spines or line.startswith("!"):
                continue
            elif line.startswith("="):
                self._bar_line(tokens[0])
            elif len(tokens) != len(self.spines):
                counts = f"{len(tokens)} spines, not {len(self.spines)}"
                raise InputError(f"a kern line has {counts}: a tab must stand between each two")
            elif line.startswith("*"):
                self._interpret(tokens)
            else:
                self._data(tokens)
        self._close_bar()
        sections = split_sections(self.bars)
        if any(label in sections for label in self.order):  # it spells the repeats out itself
            for bar in self.bars:
                bar.plays = 1
        references = _REFERENCE.findall(text)
        tags = {
            tag: [_text(value) for code, value in references if code in codes]
            for tag, codes in _TAGS.items()
        }
        return tagged(perform([play_out(self.bars, self.order)], self.staves, in_file), **tags)

    def _close_bar(self) -> None:
        if self.now:
            self.bars[-1].length = self.now
            self.bars.append(Bar())
            check_count(len(self.bars), MAX_BARS, "bars")
            for spine in self.spines:
                spine.free_at -= self.now
            self.now = 0

    def _bar_line(self, token: str) -> None:
        self._close_bar()
        if re.search(r":[|!]", token) and len(self.bars) > 1:
            self.bars[-2].plays = 2
        self.bars[-1].opens_repeat |= re.search(r"[|!]:", token) is not None

    def _interpret(self, tokens: list[str]) -> None:
        spines: list[_Spine] = []
        exchanged = []
        for spine, token, before in zip(self.spines, tokens, ["", *tokens], strict=False):
            if token == "*v" and before == "*v":
                spines[-1].free_at = max(spines[-1].free_at, spine.free_at)
            elif token != "*-":
                spines.append(spine)
            if token == "*^":
                spines.append(replace(spine))
            elif token == "*+":
                spines.append(_Spine("", str(len(self.staves))))
                self.staves[spines[-1].staff] = Staff()
                check_count(len(self.staves), MAX_PARTS, "parts")
            elif token.startswith("**"):
                spine.kind = token
            elif token == "*x":
                exchanged.append(len(spines) - 1)
            elif token == "*clefX":
                spine.kind = "percussion"
            elif token.startswith('*I"') or (token.startswith("*I") and token[2:].islower()):
                self.staves[spine.staff].name = printable(token[2:100].lstrip('"'))
            elif tempo := re.match(r"\*MM(\d{1,4}(\.\d+)?)", token):
                self.bars[-1].tempos.append((self.now, float(tempo[1])))
            elif token.startswith("*>["):
                self.order = token[3:].rstrip("]").split(",")
            elif token.startswith("*>") and "[" not in token:
                self._close_bar()
                self.bars[-1].section = token[2:]
        if len(exchanged) == 2:
            first, second = exchanged
            spines[first], spines[second] = spines[second], spines[first]
        check_count(len(spines), MAX_PARTS, "parts")
        self.spines = spines

    def _data(self, tokens: list[str]) -> None:
        """A line lasts until the next note or rest of any spine is due."""
        latest: list[Note] = []
        is_timed, verse = False, 0
        for spine, token in zip(self.spines, tokens, strict=True):
            if spine.kind in _LYRICS:
                verse += 1
                if latest and token not in (".", "|"):  # a bar holds the syllable before
                    latest[0].sing(verse, hyphenated(_text(token).lstrip("-")))
            elif spine.kind in ("**kern", "percussion"):
                latest, verse = [], 0
                if length := _quarters(token.partition(" ")[0]):
                    is_timed = True
                    spine.free_at = self.now + length
                    if spine.kind == "**kern":
                        latest = self._chord(token, length, spine.staff)
        if is_timed:
            self.now = min(
                spine.free_at for spine in self.spines if spine.free_at > self.now + 1e-9
            )

    def _chord(self, token: str, length: float, staff: str) -> list[Note]:
        notes = []
        for part in token.split():
            if "r" not in part and (letters := _PITCH.search(part)):
                octave = len(letters[0]) - 1 if letters[1].islower() else -len(letters[0])
                pitch = 60 + 12 * octave + STEPS[letters[1].upper()]
                pitch += part.count("#") - part.count("-")
                is_tied = "[" in part or "_" in part
                notes.append(Note(self.now, _quarters(part) or length, pitch, staff, is_tied))
                check_notes(self.notes + len(notes))
        self.notes += len(notes)
        self.bars[-1].notes += notes
        return notes


def _text(written: str) -> str:
    """Accents are written as in HTML, and an umlaut also as in "f\\u3r"."""
    accented = re.sub(r"\\([aouAOU])3", "\\1\u0308", written[:1000])
    return html.unescape(accented)


def _quarters(token: str) -> float:
    """0 for a grace note or a null token."""
    if "q" in token or "Q" in token or not (duration := _DURATION.search(token)):
        return 0
    wholes = int(duration[2] or 1) / int(duration[1]) if int(duration[1]) else 2 ** len(duration[1])
    return 4 * wholes * dotted(token.count("."))
