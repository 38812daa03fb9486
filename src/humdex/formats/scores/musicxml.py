"""MusicXML, by part or by time, plain or compressed (.mxl)."""

import html
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from humdex.errors import InputError
from humdex.formats.content import Piece, Unreadable
from humdex.formats.limits import (
    MAX_BARS,
    MAX_SIDECAR_BYTES,
    MAX_XML_BYTES,
    check_count,
    check_size,
    file_tally,
)
from humdex.formats.lyrics import hyphenated
from humdex.formats.scores.notation import STEPS, Bar, Note, Sign, Staff, dotted, perform
from humdex.formats.scores.repeats import (
    CODA,
    DA_CAPO,
    DAL_SEGNO,
    FINE,
    JUMPS,
    SEGNO,
    TO_CODA,
    play_out,
    read_sign,
)
from humdex.formats.source import Source, UnknownFormatError
from humdex.formats.tags import clean_tag, tagged
from humdex.formats.text import one_line, printable

NAME = "MusicXML"
SUFFIXES = frozenset({".musicxml", ".mxl"})

_BEAT_UNITS = {"whole": 4, "half": 2, "quarter": 1, "eighth": 0.5, "16th": 0.25}
_SOUNDS = {"dacapo": DA_CAPO, "dalsegno": DAL_SEGNO, "tocoda": TO_CODA}
_SOUNDS |= {"fine": FINE, "coda": CODA, "segno": SEGNO}
_CONTAINER = "META-INF/container.xml"
_SCORE_ENTRY = re.compile(r"(?!META-INF/|__MACOSX/).*xml", re.IGNORECASE)
# What programs copy from a title or lyric unescaped: control characters, and a bare ampersand.
_NOT_XML = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f&](?<!&(?=#?\w{1,9};))")
_LARGEST_NUMBER = 1e9
_MAX_ELEMENTS = 3_000_000  # a real score takes over 20 bytes an element


def recognises(source: Source) -> bool:
    if source.head.startswith(b"PK\3\4"):
        # Books and office files are archives too, but they start with a media type of their own.
        first_entry = source.head[30:200]
        is_marked = first_entry.startswith(_CONTAINER.encode()) or b"musicxml" in first_entry
        return is_marked or source.suffix in SUFFIXES
    text = source.head_text
    return text.lstrip().startswith("<") and re.search("<score-(part|time)wise", text) is not None


def read(source: Source) -> list[Piece | Unreadable]:
    score = _unzipped(source) if source.head.startswith(b"PK") else source
    root = _parse(score.text(MAX_XML_BYTES))
    listed = {part.get("id", ""): part for part in root.iterfind("part-list/score-part")}
    bars: list[Bar] = []
    staves: dict[str, Staff] = {}
    for number, (key, measures) in enumerate(_parts(root)):
        reader = _PartReader(str(number), listed.get(key, Element("score-part")), staves)
        check_count(len(measures), MAX_BARS, "bars")
        bars += [Bar() for _ in measures[len(bars) :]]
        for measure, bar in zip(measures, bars, strict=False):
            reader.read(measure, bar)
    return [_with_tags(perform([play_out(bars)], staves, file_tally()), root)]


def _with_tags(piece: Piece, root: Element) -> Piece:
    def stated(path: str) -> list[str | None]:
        return [element.text for element in root.iterfind(path)]

    def printed(kind: str) -> list[str | None]:
        credits = root.iterfind(f"credit[credit-type='{kind}']")
        return [credit.findtext("credit-words") for credit in credits]

    titles = [*stated("movement-title"), *stated("work/work-title"), *printed("title")]
    composers = stated("identification/creator[@type='composer']") + printed("composer")
    return tagged(
        piece,
        title=titles if any(map(clean_tag, titles)) else _headline(root),
        artist=composers,
        composer=composers,
        album=stated("work/work-title") if clean_tag(root.findtext("movement-title")) else (),
        track_number=stated("movement-number"),
    )


def _headline(root: Element) -> list[str | None]:
    """Of the first page's texts that do not say what they are, the largest centred one."""
    texts = [
        words
        for credit in root.iterfind("credit")
        if credit.get("page", "1") == "1" and credit.find("credit-type") is None
        for words in credit.findall("credit-words")[:1]
        if words.get("justify", words.get("halign", "center")) == "center"
        and words.get("valign") != "bottom"
    ]
    texts.sort(key=lambda words: -_number(words.get("font-size")))
    return [words.text for words in texts[:1]]


def _unzipped(source: Source) -> Source:
    def member(name: str) -> Source:
        entry = archive.getinfo(name)
        check_size(entry.file_size, MAX_XML_BYTES)
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError("an .mxl archive must be compressed with DEFLATE")
        with archive.open(entry) as stream:
            return Source.from_bytes(stream.read(entry.file_size))  # however much it really holds

    try:
        with zipfile.ZipFile(io.BytesIO(source.data(MAX_XML_BYTES))) as archive:
            names = [name for name in archive.namelist() if _SCORE_ENTRY.fullmatch(name)]
            if len(names) > 1 and _CONTAINER in archive.namelist():
                # Not parsed: programs write names into it unescaped, or in another code page.
                listed = html.unescape(member(_CONTAINER).text(MAX_SIDECAR_BYTES))
                first = re.search(r"full-path=.(.{,1000})", listed)
                names.sort(key=lambda name: not (first and first[1].startswith(name)))
            if names and recognises(score := member(names[0])):
                return score
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise InputError("damaged or encrypted .mxl archive") from error
    raise (InputError if source.suffix in SUFFIXES else UnknownFormatError)(
        "the archive holds no score"
    )


def _parse(text: str) -> Element:
    if "<!ENTITY" in text:
        raise InputError("XML that defines entities is not read")
    check_count(text.count("<") - text.count("</"), _MAX_ELEMENTS, "XML elements")
    try:
        return ElementTree.fromstring(_NOT_XML.sub(_made_legal, text).lstrip())
    except (ElementTree.ParseError, ValueError) as error:
        raise InputError(f"damaged XML: {printable(str(error))}") from error


def _made_legal(slip: re.Match[str]) -> str:
    return "&amp;" if slip[0] == "&" else ""


def _parts(root: Element) -> Iterator[tuple[str, list[Element]]]:
    """Each part's id, and the elements that hold its measures' music."""
    if root.tag == "score-timewise":
        parts: dict[str, list[Element]] = {}
        for part in root.iterfind("measure/part"):
            parts.setdefault(part.get("id", ""), []).append(part)
        return iter(parts.items())
    return ((part.get("id", ""), part.findall("measure")) for part in root.iterfind("part"))


def _number(text: str | None, default: float = 0) -> float:
    try:
        value = float(text or "")
    except ValueError:
        return default
    return value if abs(value) < _LARGEST_NUMBER else default


@dataclass
class _PartReader:
    key: str
    listing: Element
    staves: dict[str, Staff]
    divisions: float = 1
    shift: float = 0
    endings: frozenset[int] = field(default_factory=frozenset)
    clefs: dict[str, str] = field(default_factory=dict)
    """By the number of their staff."""

    def __post_init__(self) -> None:
        program = round(_number(self.listing.findtext("midi-instrument/midi-program")))
        name = one_line(self.listing.findtext("part-name", "")[:100])
        self.staff = Staff(name, program - 1 if 1 <= program <= 128 else None)

    def read(self, measure: Element, bar: Bar) -> None:
        position = onset = 0.0
        bar.endings = bar.endings or self.endings
        for element in measure:
            length = max(_number(element.findtext("duration")), 0) / self.divisions
            if element.tag == "note" and element.find("grace") is None:
                if element.find("chord") is None:
                    onset, position = position, position + length
                self._note(element, bar, onset, length)
            elif element.tag == "backup":
                position = max(position - length, 0)
            elif element.tag == "forward":
                position += length
            elif element.tag == "attributes":
                self._attributes(element)
            elif element.tag in ("direction", "sound"):
                if tempo := _tempo(element):
                    bar.tempos.append((position, tempo))
                bar.opens_repeat |= any(
                    s.get("forward-repeat") == "yes" for s in element.iter("sound")
                )
                bar.signs += _signs(element, position)
            elif element.tag == "barline":
                self._barline(element, bar)
                bar.signs += _signs(element, position)
            bar.length = max(bar.length, position)

    def _note(self, note: Element, bar: Bar, onset: float, length: float) -> None:
        pitch, number = note.find("pitch"), note.findtext("staff", "1").strip()
        if pitch is None or self.clefs.get(number) == "percussion" or note.find("cue") is not None:
            return
        if (step := STEPS.get(pitch.findtext("step", "").strip().upper())) is None:
            return
        octave, alter = _number(pitch.findtext("octave"), 4), _number(pitch.findtext("alter"))
        staff = f"{self.key} {number}"
        self.staves.setdefault(staff, self.staff)
        ties = (*note.iter("tie"), *note.iter("tied"))
        is_tied = any(tie.get("type") in ("start", "continue") for tie in ties)
        semitones = 12 * (octave + 1) + step + alter + self.shift
        bar.notes.append(Note(onset, length, semitones, staff, is_tied))
        for place, lyric in enumerate(note.findall("lyric"), 1):
            if syllable := " ".join(text.text for text in lyric.findall("text") if text.text):
                verse = re.search(r"\d{1,2}$", lyric.get("number", ""))  # or "part1verse2"
                goes_on = lyric.findtext("syllabic") in ("begin", "middle")
                bar.notes[-1].sing(
                    int(verse[0]) if verse else place,
                    syllable.rstrip("- ") if goes_on else hyphenated(syllable),
                )

    def _attributes(self, attributes: Element) -> None:
        if (divisions := _number(attributes.findtext("divisions"))) > 1 / _LARGEST_NUMBER:
            self.divisions = divisions
        if (transpose := attributes.find("transpose")) is not None:
            octaves = _number(transpose.findtext("octave-change"))
            self.shift = _number(transpose.findtext("chromatic")) + 12 * octaves
        for clef in attributes.findall("clef"):
            self.clefs[clef.get("number", "1")] = clef.findtext("sign", "").strip()

    def _barline(self, barline: Element, bar: Bar) -> None:
        if (repeat := barline.find("repeat")) is not None:
            if repeat.get("direction") == "forward":
                bar.opens_repeat = True
            else:
                bar.plays = round(_number(repeat.get("times"), 2))
                self.endings = frozenset()
        for ending in barline.findall("ending"):
            self.endings = frozenset()
            if ending.get("type") == "start":
                turns = re.findall(r"\d{1,2}", ending.get("number", ""))
                bar.endings = self.endings = frozenset(map(int, turns))
        if bar.opens_repeat and 1 not in bar.endings:  # a last ending, in which a new repeat begins
            bar.endings = self.endings = frozenset()


def _signs(element: Element, position: float) -> list[Sign]:
    """As they are to sound, or else as they are printed."""
    printed = " ".join(
        part.text or "" if part.tag == "words" else part.tag
        for part in element.iter()
        if part.tag in ("words", SEGNO, CODA)
    )
    signs = [
        read_sign(f"{kind} {printed}" if kind in JUMPS else kind, position, name)
        for sound in (element, *element.findall("sound"))
        for attribute, kind in _SOUNDS.items()
        if (name := sound.get(attribute, "no")) != "no"
    ]
    return list(filter(None, signs or [read_sign(printed, position)]))


def _tempo(element: Element) -> float:
    """Quarters a minute: as it is to sound, or else as it is printed."""
    for sound in element.iter("sound"):
        if tempo := _number(sound.get("tempo")):
            return tempo
    for mark in element.iter("metronome"):
        if rate := re.search(r"\d{1,4}(\.\d+)?", mark.findtext("per-minute", "")):
            beat = _BEAT_UNITS.get(mark.findtext("beat-unit", ""), 0)
            return float(rate[0]) * beat * dotted(len(mark.findall("beat-unit-dot")))
    return 0
