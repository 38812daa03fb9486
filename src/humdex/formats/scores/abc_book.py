"""ABC tune books: each tune is a piece."""

import re
from dataclasses import replace
from itertools import compress

from humdex.errors import InputError
from humdex.formats.content import LyricLine, Piece, Unreadable
from humdex.formats.limits import (
    MAX_PARTS,
    MAX_SCORE_BYTES,
    Tally,
    check_count,
    check_notes,
    file_tally,
)
from humdex.formats.lyrics import tidy
from humdex.formats.scores import abc_fields
from humdex.formats.scores.abc_text import (
    FIELD,
    is_music,
    split_tunes,
    without_comment,
    without_markup,
)
from humdex.formats.scores.abc_voice import SYMBOL, Voice
from humdex.formats.scores.assembly import read_each
from humdex.formats.scores.notation import Staff, perform
from humdex.formats.scores.repeats import play_out, share_signs
from humdex.formats.source import Source
from humdex.formats.tags import tagged
from humdex.formats.text import printable

NAME = "ABC"
SUFFIXES = frozenset({".abc"})

_MIDI = re.compile(r"%%\s*MIDI\s+(program|channel)\s+(?:\d+\s+)?(\d{1,3})\b")
_PROPAGATION = re.compile(
    r"(?:%%|I:)\s*(?:propagate-accidentals\s+(not|octave|pitch)|MIDI\s+(no)?barlines)"
)
_TEXT_FIELDS = frozenset("TCBRW")  # title, composer, book, rhythm, and words after the tune
# A word processor's quotes would let chord symbols sound.
STRAIGHT_QUOTES = str.maketrans("\u201c\u201d\u201e\u2018\u2019", '"""' + "''")
_ANONYMOUS = re.compile(r"(trad|anon)(\.|itional|ymous)?\W*", re.IGNORECASE)
_LONGEST_FIELD = 1000


def recognises(source: Source) -> bool:
    text = source.head_text
    if source.suffix in SUFFIXES or text.startswith("%abc"):
        return bool(text.strip())
    return all(re.search(rf"(?m)^[ \t>]*{start}", text) for start in (r"(X: *\d|T:)", "K: *[A-H]"))


def read(source: Source) -> list[Piece | Unreadable]:
    preface, tunes = split_tunes(without_markup(source.text(MAX_SCORE_BYTES)))
    defaults = dict(re.findall(r"(?m)^([LMCBR]):(.{0,200})", preface))
    if stated := _PROPAGATION.search(preface):
        defaults["I"] = stated[0][2:]
    in_file = file_tally()
    return read_each(tunes, lambda text: _Tune(defaults, in_file).read(text))


def read_fragment(text: str, key: str) -> Piece:
    """One tune, or a few bars with no header. `key` holds until the text states another."""
    lines = text.split("\n")
    music = (n for n, line in enumerate(lines) if without_comment(line) and not FIELD.match(line))
    first = next(music, 0)
    if not any(line.startswith("K:") for line in lines[:first]):
        lines.insert(first, f"K:{key}")
    return _Tune({}, file_tally()).read("\n".join(lines))


class _Tune:
    def __init__(self, defaults: dict[str, str], in_file: Tally) -> None:
        self.in_file = in_file
        self.defaults = {name: [abc_fields.text(value)] for name, value in defaults.items()}
        self.texts: dict[str, list[str]] = {name: [] for name in _TEXT_FIELDS}
        self.goes_on = False
        """Whether the latest line of music ended in a backslash."""
        self.order: list[str] = []
        self.tempo = ""
        self.in_header = True
        self.symbols = 0
        self.header = self.voice = Voice("")
        self.voices: dict[str, Voice] = {}
        self.declared: dict[str, str] = {}
        self.staves: dict[str, Staff] = {}
        for name in "LMI":
            self._field(name, defaults.get(name, "").strip())

    def read(self, text: str) -> Piece:
        after_gap = in_text = False
        has_key = re.search(r"(?m)^[ \t]*K:", text) is not None
        for raw in re.sub(r"\n\+:", " ", text).split("\n"):
            raw = raw.strip()
            if raw.startswith("%%"):
                in_text = raw.startswith("%%begin") or (in_text and not raw.startswith("%%end"))
                self._directive(raw)
            line = "" if in_text else without_comment(raw)
            if field := FIELD.match(line):
                self._field(field[1], field[2][:_LONGEST_FIELD])
            elif not raw:
                # By the standard the tune ends here, but many are found double-spaced.
                after_gap = bool(self.symbols)
            elif line and is_music(line := line.translate(STRAIGHT_QUOTES), after_gap):
                if self.in_header and (line.startswith("[K:") or (not has_key and "|" in line)):
                    self._key("none")
                if not self.in_header:
                    self._music(line)
        if self.in_header:
            raise InputError("an ABC tune needs a K: line, and notes after it")
        voices = [voice.finish() for voice in self.voices.values()]
        share_signs(voices)
        pitched = compress(voices, (not voice.is_drum for voice in self.voices.values()))
        piece = perform((play_out(bars, self.order) for bars in pitched), self.staves, self.in_file)
        texts = {name: values or self.defaults.get(name, []) for name, values in self.texts.items()}
        composers = [name for name in texts["C"] if not _ANONYMOUS.fullmatch(name.strip())]
        return tagged(
            replace(piece, lyrics=tidy([*piece.lyrics, *map(LyricLine, texts["W"])])),
            title=texts["T"],
            artist=composers[:1],
            composer=composers,
            album=texts["B"],
            genre=texts["R"],
        )

    def _music(self, line: str) -> None:
        if self.voice.verse or not self.goes_on:
            self.voice.line, self.voice.verse = [], 0
        started_in, self.goes_on = self.voice, line.endswith("\\")
        for symbol in SYMBOL.finditer(line):
            if symbol.lastgroup == "field":
                self._field(symbol[0][1], symbol[0][3:-1].strip()[:_LONGEST_FIELD])
                if self.voice is not started_in:
                    started_in, self.voice.line, self.voice.verse = self.voice, [], 0
            elif symbol.lastgroup != "grace":
                self.symbols += len(symbol[0]) if symbol.lastgroup == "chord" else 1
                check_notes(self.symbols)
                self.voice.take(symbol)
        self.voice.settle_signs()

    def _directive(self, line: str) -> None:
        if stated := _PROPAGATION.match(line):
            for voice in (self.header, *self.voices.values()):
                voice.propagation = stated[1] or ("not" if stated[2] else "pitch")
            self.in_file.add(len(self.voices))
        elif not self.in_header and (midi := _MIDI.match(line)):
            if midi[1] == "program":
                self.staves[self.voice.staff].program = min(int(midi[2]), 127)
            else:
                self.voice.is_drum = midi[2] == "10"

    def _field(self, name: str, value: str) -> None:
        voice = self.voice
        if name in _TEXT_FIELDS:
            self.texts[name].append(abc_fields.text(value))
        elif name == "M":
            voice.meter = abc_fields.meter(value)
        elif name == "L":
            voice.unit = abc_fields.quarters(value if "/" in value else f"{value}/1") or voice.unit
        elif name == "Q" and self.in_header:
            self.tempo = value
        elif name == "Q":
            voice.bars[-1].tempos.append(
                (voice.offset, abc_fields.tempo(value, voice.unit_length()))
            )
        elif name in "PY" and self.in_header:  # the Nottingham collection writes Y for P
            self.order = abc_fields.part_order(value)
        elif name == "P" and re.fullmatch("[A-Z]", value):
            self.in_file.add(len(self.voices))
            for each in self.voices.values():
                each.start_section(value)
            self.header.bars[0].section = value
        elif name == "P":
            voice.mark(value)
            voice.settle_signs()
        elif name == "I":
            self._directive(f"%%{value}")
        elif name == "K":
            self._key(value)
        elif name == "V" and value:
            self._switch(value)
        elif name == "w":
            voice.sing(abc_fields.syllables(value))
            self.in_file.add(len(voice.line))

    def _key(self, value: str) -> None:
        if (key := abc_fields.key_signature(value)) is not None:
            self.voice.key = key
        self._clef(value)
        if self.in_header:
            self.in_header = False
            declared = list(self.declared.values()) or ["1"]
            for voice in [*declared, declared[0].split()[0]]:
                self._switch(voice)
            self._field("Q", self.tempo)

    def _clef(self, value: str) -> None:
        if (shift := abc_fields.transposition(value)) is not None:
            self.voice.shift = shift
        self.voice.is_drum |= re.search(r"\bperc\b", value) is not None

    def _switch(self, value: str) -> None:
        staff = value.split()[0]
        if self.in_header:
            self.declared[staff] = value
            return
        if staff not in self.voices:
            check_count(len(self.voices) + 1, MAX_PARTS, "parts")
            first = replace(self.header.bars[0], notes=[], tempos=[], signs=[])
            self.voices[staff] = replace(self.header, staff=staff, bars=[first], line=[])
            self.staves[staff] = Staff("" if staff.isdigit() else printable(staff))
        self.voice = self.voices[staff]
        self._clef(value)
        if name := re.search(r'\b(?:name|nm)=(?:"([^"]*)"|(\S+))', value):
            self.staves[staff].name = printable(name[1] or name[2] or "")
