import io
import zipfile

import pytest

from humdex import formats
from humdex.errors import InputError

from . import samples
from .samples import musicxml, mxl, notes_of, pitches_of, xml_note

C, D, E, F, G, A, B = 60, 62, 64, 65, 67, 69, 71


def abc(body, key="C", fields=""):
    return f"X:1\nT:Test\nM:4/4\nL:1/4\n{fields}K:{key}\n{body}\n"


@pytest.mark.parametrize(
    "data",
    [samples.TUNE_ABC, samples.TUNE_KERN, samples.TUNE_XML, mxl(samples.TUNE_XML)],
    ids=["abc", "kern", "musicxml", "mxl"],
)
def test_every_notation_gives_the_notes_of_the_midi_file(data):
    assert notes_of(data) == notes_of(samples.TUNE_MIDI)
    assert formats.read_bytes(data)[0].title == "Four Ways"


@pytest.mark.parametrize(
    "data",
    [samples.TUNE_ABC, samples.TUNE_KERN, samples.ULTRASTAR],
    ids=["abc", "kern", "ultrastar"],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_text_as_any_editor_saves_it(data, encoding, line_end):
    text = data.decode().replace("Four Ways", "Sí Mhór").replace("Round", "Sí Mhór")
    saved = text.replace("\n", line_end).encode(encoding)
    assert notes_of(saved) == notes_of(data)
    assert formats.read_bytes(saved)[0].title == "Sí Mhór"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("C,c c'C,,", [48, 72, 84, 36]),
        ("^FF f=F|F__B", [66, 66, 78, F, F, A]),
        ("C:|D:|", [C, C, D, D]),
        ("C|:D::E:|F", [C, D, D, E, E, F]),
        ("C||D:|", [C, D, D]),
        ("|:C||D:|", [C, D, C, D]),
        ("|:C::|", [C, C, C]),
        ("|:C|1D:|2E|F|G:|", [C, D, C, E, F, G, F, G]),
        ("|:C|[1,3D:|[2E:|[4F|]", [C, D, C, E, C, D, C, F]),
        ("|:C|1D:|E|", [C, D, C, E]),
        ("|:C|1D:|2E||:F|1G:|2A|]", [C, D, C, E, F, G, F, A]),
        ('"Am"!trill!~C {ag}.D (uEvF) +fermata+G % fade', [C, D, E, F, G]),
        ("|:C|1D|2E|", [C, D, E]),
        ("|:C:|2E|", [C, C, E]),
        ("\u201cAm\u201dc\u2019 \u201cG\u201dD|", [84, D]),
        ("%%propagate-accidentals octave\n^FFf|F", [66, 66, 77, F]),
        ("[I:propagate-accidentals not]^FF|", [66, F]),
        ("F[K:G]F|\nK:F\nB", [F, 66, 70]),
        ("CD|\\\nEF|!\nG|", [C, D, E, F, G]),
        ("CD|\n\nEF|\n\nA bad cafe gave me this.", [C, D, E, F]),
        ("CD|\nPlayed at dances in the north\nE|", [C, D, E]),
        ("C|\n%%begintext\nA cabbage\n%%endtext\nD|\nW:a bee", [C, D]),
    ],
)
def test_abc_pitches(body, expected):
    assert pitches_of(abc(body)) == expected


@pytest.mark.parametrize(
    ("body", "quarters"),
    [
        ("C2 C/ C// C3/2 C/4", [2, 0.5, 0.25, 1.5, 0.25]),
        ("C>D E<F G>>A", [1.5, 0.5, 0.5, 1.5, 1.75, 0.25]),
        ("(3CDE F (3:2:2C2D (2CD", [2 / 3] * 3 + [1, 4 / 3, 2 / 3, 1.5, 1.5]),
        ("^C2-|C -C D-E", [4, 1, 1]),
        ("[CE]2 [C/E/]-[CE]", [2, 2, 1.5, 1.5]),
        ("C [L:1/8]C [Q:1/4=60]C", [1, 0.5, 1]),
    ],
)
def test_abc_lengths(body, quarters):
    lengths = [2 * (end - start) for start, end, _ in notes_of(abc(body))]
    assert lengths == pytest.approx(quarters, abs=0.005)


@pytest.mark.parametrize(
    ("key", "sharps", "flats"),
    [
        ("Ador", "F", ""),
        ("E minor", "F", ""),
        ("Bb", "", "BE"),
        ("F#m", "FCG", ""),
        ("D Mixolydian clef=treble", "F", ""),
        ("D Phr ^f", "F", "BE"),
        ("D exp _b", "", "B"),
        ("edor", "FC", ""),
        ("B\u266d", "", "BE"),
        ("G m=d", "F", ""),
        ("Dmix=c", "F", ""),
        ("D=c clef=bass middle=d", "F", ""),
        ("Dm=b", "", ""),
        ("alto", "", ""),
        ("HP", "FC", ""),
        ("bass", "", ""),
        ("none", "", ""),
    ],
)
def test_abc_keys(key, sharps, flats):
    naturals = dict(zip("CDEFGAB", (C, D, E, F, G, A, B), strict=True))
    expected = [pitch + (name in sharps) - (name in flats) for name, pitch in naturals.items()]
    assert pitches_of(abc("CDEFGAB|", key), "a.abc") == expected


def test_abc_rests_overlays_and_default_lengths():
    assert notes_of(abc("z x|Z2|C2&E|D")) == [(5, 6, C), (5, 5.5, E), (6, 6.5, D)]
    assert notes_of("X:1\nM:2/4\nK:C\nC") == [(0, 0.125, C)]
    assert notes_of("T:No number\nQ:3/8=40\nK:C\nC") == [(0, 0.5, C)]


def test_a_book_says_how_far_accidentals_reach():
    assert pitches_of("I:propagate-accidentals octave\n\n" + abc("^FFf|")) == [66, 66, 77]


def test_abc_part_order():
    assert pitches_of(abc("P:A\nC:|\nP:B\nD|", fields="P:(AB)2.B\n")) == [C, C, D, C, C, D, D]


def test_abc_voices_and_words():
    voices = 'V:S name="Soprano"\nV:B clef=treble-8\nV:D clef=perc\n'
    tune = abc("[V:S]cd|\nw:la la\n[V:B]C2|\n[V:D]A2|\n[V:S]e|\n[V:B]G|", fields=voices)
    score = formats.read_bytes(tune.encode())[0].content
    assert [part.name for part in score.parts] == ["Soprano", "B"]
    assert notes_of(tune, part=1) == [(0, 1, 48), (1, 1.5, 55)]
    assert score.syllables.tolist() == [0, 0.5]


def test_an_abc_book_keeps_its_numbering_past_a_bad_tune():
    book = (
        "My tunes\nL:1/2\n\nX:7\nT:Caf\\'e &amp; Cr\\`eme\nT:The Other\nC:Trad.\nK:C\nC\n\n"
        "X:8\nT:Words only\n\nX:9\nT:Untitled\nC:O'Carolan\nK:C\nD\n"
    )
    first, second, third = formats.read_bytes(book.encode(), "book.txt")
    assert (first.title, first.other_titles, first.artist) == ("Café & Crème", ("The Other",), None)
    assert "K:" in second.reason
    assert (third.title, third.artist) == (None, "O'Carolan")
    assert notes_of(book, tune=2) == [(0, 1, D)]


def test_musicxml_staves_chords_graces_and_words():
    data = musicxml(
        xml_note("B4", 0, "<grace/>")
        + xml_note("C5", 2, "<lyric><text>la</text></lyric>")
        + xml_note("E5", 2, "<chord/>")
        + xml_note("A5", 2, "<cue/>")
        + "<backup><duration>4</duration></backup><forward><duration>1</duration></forward>"
        + xml_note("C3", 1, "<staff>2</staff>"),
        xml_note("D5"),
    )
    assert notes_of(data) == [(0, 0.5, 72), (0, 0.5, 76), (1, 1.5, 74)]
    assert notes_of(data, part=1) == [(0.25, 0.5, 48)]
    assert formats.read_bytes(data)[0].content.syllables.tolist() == [0]


def test_musicxml_sounds_as_transposed_at_the_printed_tempo():
    data = musicxml(
        "<attributes><transpose><chromatic>-2</chromatic><octave-change>-1</octave-change>"
        "</transpose></attributes><direction><metronome><beat-unit>quarter</beat-unit>"
        "<beat-unit-dot/><per-minute>c. 40</per-minute></metronome></direction>" + xml_note("D5")
    )
    assert notes_of(data) == [(0, 1, C)]


def test_musicxml_by_time_and_in_utf16():
    parts = f'<part id="a">{xml_note("C4")}</part><part id="b">{xml_note("E4")}</part>'
    measures = f"<measure>{parts}</measure>" * 2
    data = f'<?xml version="1.0" encoding="UTF-16"?><score-timewise>{measures}</score-timewise>'
    assert notes_of(data.encode("utf-16"), part=1) == [(0, 1, E), (1, 2, E)]


def test_musicxml_does_not_expand_entities():
    data = samples.TUNE_XML.replace(b"?>", b'?><!DOCTYPE s [<!ENTITY a "b">]>')
    with pytest.raises(InputError, match="entities"):
        formats.read_bytes(data)


def test_kern_spines_that_split_and_join():
    rows = [
        "**kern|**kern|**text",
        '*|*I"Voice|*',
        "2C|4c|la",
        ".|8qg|.",
        ".|4d 4f|.",
        "*|*^|*",
        "4D-|8e|4cc|la",
        ".|8r|.|.",
        "*|*v|*v|*",
        "4CC|4g|.",
        "*-|*-|*-",
    ]
    data = "\n".join(rows).replace("|", "\t").encode()
    assert pitches_of(data) == [C, D, F, E, 72, G]
    assert notes_of(data, part=1) == [(0, 1, 48), (1, 1.5, 49), (1.5, 2, 36)]
    score = formats.read_bytes(data)[0].content
    assert (score.parts[0].name, score.syllables.tolist()) == ("Voice", [0, 1])


def test_kern_movements_and_repeat_signs():
    data = "!!!OTL: One\n**kern\n4c\n=:|!\n4d\n*-\n!!!OTL: Two\n**kern\n0e\n*-\n"
    assert [piece.title for piece in formats.read_bytes(data.encode())] == ["One", "Two"]
    assert pitches_of(data) == [C, C, D]
    assert notes_of(data, tune=1) == [(0, 4, E)]


def test_ultrastar():
    piece = formats.read_bytes(samples.ULTRASTAR, "song.txt")[0]
    assert (piece.title, piece.artist, piece.audio_file) == ("Round", "The Testers", "round.mp3")
    notes = piece.content.parts[0].notes
    assert notes.pitch.tolist() == [C, D, E, 55]
    assert notes.start == pytest.approx([1.0005, 1.5005, 2.0005, 3.0005])
    assert piece.content.syllables == pytest.approx([1.0005, 1.5005, 3.0005])


def test_ultrastar_relative_beats_and_duets():
    song = "#BPM:15\n#RELATIVE:yes\nP1\n: 0 1 0 a\n- 2 4\n: 1 1 2 b\nP2\n: 3 1 4 c\nE"
    assert notes_of(song) == [(0, 1, C), (5, 6, D)]
    assert notes_of(song, part=1) == [(3, 4, E)]


def test_ultrastar_2_counts_beats_and_not_quarters():
    assert notes_of("#VERSION:2.0.0\n# BPM : 60\n: 1 2 0 a\nE") == [(1, 3, C)]


@pytest.mark.parametrize("name", ["../a.mp3", "/a.mp3", "C:\\a.mp3", "http://a.invalid/a.mp3"])
def test_ultrastar_cannot_point_outside_its_folder(name):
    song = samples.ULTRASTAR.replace(b"round.mp3", name.encode())
    assert formats.read_bytes(song)[0].audio_file is None


@pytest.mark.parametrize(
    ("title", "stated", "encoding"),
    [
        ("N°5 ★", "", "utf-8"),
        ("Été…", "", "cp1252"),
        ("Żółć", "CP1250", "cp1250"),
        ("Żółć", "CP1250", "utf-8"),
        ("Катюша", "windows-1251", "cp1251"),
        ("Dvořák", "iso-8859-2", "iso-8859-2"),
    ],
)
def test_a_stated_code_page_counts_unless_the_text_is_utf8(title, stated, encoding):
    abc = f"%%abc-charset {stated}\nX:1\nT:{title}\nK:C\nCDEF|"
    ultrastar = f"#ENCODING:{stated}\n#TITLE:{title}\n#BPM:15\n: 0 1 0 a\nE"
    for text in (abc, ultrastar):
        assert formats.read_bytes(text.encode(encoding))[0].title == title


PLAIN = abc("G A B c|d>B G2|\ne<d c<b d>B|A F G2|]", "G")


@pytest.mark.parametrize(
    "found",
    [
        f"Here it is.\n\n{PLAIN}\nBest regards\nFiddle | The Testers | Cambridge",
        f"{PLAIN}Played fast | see the other book\n",
        "".join(f"> {line}\n" for line in PLAIN.splitlines()),
        PLAIN.replace("\n", "<br>\n"),
        f"<html><pre>{PLAIN.replace('<', '&lt;').replace('>', '&gt;')}</pre></html>",
        PLAIN.replace("G A B", '"^50% faded"G "_G\\"ade"A "Am B'),
        PLAIN.replace("|\n", "|\nw:|a bad egg\ns:|!f! a\n"),
        PLAIN.replace("T:Test\n", "").replace("K:G\n", "K:G\nT:Test\n"),
    ],
    ids=["mail", "text", "quoted", "br", "pre", "annotations", "words", "title after key"],
)
def test_abc_as_it_is_passed_around(found):
    assert notes_of(found, "a.txt") == notes_of(PLAIN)
    assert [piece.title for piece in formats.read_bytes(found.encode())] == ["Test"]


def test_abc_without_a_key_or_bar_lines():
    assert pitches_of("X:1\nT:Test\nFA|B|", "a.abc") == [F, A, B]
    assert pitches_of(abc("^GAG\nG|]", fields="%%MIDI nobarlines\n")) == [68, A, G, G]


@pytest.mark.parametrize(
    ("first", "second"), [("", "\n"), ("", ""), ("X:1\n", "\n"), ("", "\nX:2\n")]
)
def test_abc_tunes_without_their_numbers(first, second):
    book = f"{first}T:One\nK:C\nC|\nw:la\n{second}T:Two\nL:1/4\nK:D\nF|\n"
    assert [piece.title for piece in formats.read_bytes(book.encode())] == ["One", "Two"]
    assert (pitches_of(book), notes_of(book, tune=1)) == ([C], [(0, 0.5, 66)])


def test_a_kern_spine_that_is_added():
    data = "**kern\n4c\n*+\n*\t**kern\n4d\t4f\n*-\t*-\n"
    assert (pitches_of(data), notes_of(data, part=1)) == ([C, D], [(0.5, 1, F)])


def test_a_percussion_clef_silences_only_its_staff():
    clef = '<attributes><clef number="2"><sign>percussion</sign></clef></attributes>'
    data = musicxml(xml_note("C4"), clef + xml_note("D4") + xml_note("E4", 2, "<staff>2</staff>"))
    (part,) = formats.read_bytes(data)[0].content.parts
    assert part.notes.pitch.tolist() == [C, D]


@pytest.mark.parametrize(
    ("title", "stated", "encoding"),
    [
        ("紙の船", "Shift_JIS", "shift_jis"),
        ("Łódź", "windows-1250", "cp1250"),
        ("Été", "UTF-16", "utf-8"),
        ("Été", "UTF-8", "cp1252"),
        ("Salt & Pepper", "UTF-8", "utf-8"),
    ],
)
def test_musicxml_as_programs_write_it(title, stated, encoding):
    text = samples.TUNE_XML.decode().replace("Four Ways", title)
    data = text.replace("?>", f' encoding="{stated}"?>').encode(encoding)
    assert formats.read_bytes(data)[0].title == formats.read_bytes(mxl(data))[0].title == title


def test_an_archive_whose_container_is_not_well_formed():
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("META-INF/container.xml", "<rootfile full-path='Day's & Boat.xml'/>")
        archive.writestr("part.xml", musicxml(xml_note("C4")))
        archive.writestr("Day's & Boat.xml", samples.TUNE_XML)
    assert notes_of(stream.getvalue()) == notes_of(samples.TUNE_XML)


def test_an_ultrastar_duet_without_its_markers():
    first, second = ": 0 1 0 a\n: 9 1 2 b\n: 8 1 4 c\n", ": 1 1 5 a\n: 9 1 7 b\n"
    song = f"#BPM:15\n{first}- 11\n{second}E"
    assert (pitches_of(song), pitches_of(song, part=1)) == ([C, E, D], [F, G])


def test_kern_that_was_pasted_with_spaces_for_tabs():
    kern = "**kern\t**kern\n2C 2E\t4c\n.\t4d\n*-\t*-\n"
    pasted = "".join(f"    {line.expandtabs()}\n" for line in kern.splitlines())
    assert notes_of(pasted) == notes_of(kern) == [(0, 0.5, C), (0.5, 1, D)]


def test_ultrastar_with_a_space_at_the_end_of_every_line():
    song = "#BPM:15\n: 0 1 0 Hel\n: 1 1 0 lo \n: 2 1 0 you\nE\n".replace("\n", " \n")
    assert formats.read_bytes(song.encode())[0].lyrics[0].text == "Hello you"


@pytest.mark.parametrize(
    ("title", "encoding"),
    [
        ("Калинка", "cp1251"),
        ("Sí Beag, Sí Mór", "cp1252"),
        ("O\u2019Neill\u2019s Rock\u2019n\u2019roll", "cp1252"),
    ],
)
def test_the_code_page_of_a_book_is_told_by_its_words(title, encoding):
    text = f"X:1\nT:{title}\nK:D\n" + '"D"d2f "A"ecA|"G"BGB "D"AFD|\n' * 100
    assert formats.read_bytes(text.encode(encoding))[0].title == title
