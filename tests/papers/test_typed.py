import numpy as np
import pytest

from humdex.errors import InputError, LimitError
from humdex.methods.typed import parse_contour, parse_notes

NAMES = ["C", "C#", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B"]


@pytest.mark.parametrize(
    "text",
    [
        "C D Eb F# Bb B",
        "c,d,eb,f#,bb,b",
        " C, D, EB, F#, BB, B.\r\n",
        "C-D-E\u266d-F\u266f-B\u266d-B\u266e",
        "C4 D4 D#4 Gb4 A#4 Cb5",
        "C D | Eb F#4 | Bb B",
        "CDEbF#BbB",
        "CDEb F#BbB",
        "do re mib fa# sib ti",
        "Do Ré Mi\u266d Fa # Sib Si",
        "C, D, E flat, F-sharp, Bflat, B natural",
        "['C4', 'D4', 'Eb4', 'F#4', 'Bb4', 'B4']",
        "C -> D \u2192 Eb / F#.Bb\u2026(B)",
        "\uff23\uff0cD\u00a0Eb\tF#;Bb\u2013B",
    ],
)
def test_notes_as_people_type_them(text):
    assert parse_notes(text).notes.pitch.tolist() == [60, 62, 63, 66, 70, 71]


@pytest.mark.parametrize("text", ["G:1.5 A2:.5 C5 B", "G:1,5, A2:0,5,C5,B", "G:3/2 A2:1/2 C5/B"])
def test_octaves_and_lengths(text):
    notes = parse_notes(text).notes
    assert notes.pitch.tolist() == [43, 45, 72, 71]
    assert (notes.end - notes.start).tolist() == [0.75, 0.25, 0.5, 0.5]


@pytest.mark.parametrize("text", ["UUDS", "u u d s", "*UUDR", "Up, up, down, same.", "UU-DS\n"])
def test_contours_as_people_type_them(text):
    assert np.diff(parse_contour(text).notes.pitch).tolist() == [1, 1, -1, 0]


@pytest.mark.parametrize(
    ("parse", "text", "cause"),
    [
        (parse_notes, "", "at least 2"),
        (parse_notes, "C", "at least 2"),
        (parse_notes, "C D H", "'H' is not a note"),
        (parse_notes, "cdebg", "note or a flat"),
        (parse_notes, "C D:0", "beats"),
        (parse_contour, " ", "at least 2"),
        (parse_contour, "UUX", "'x' is not a step"),
    ],
)
def test_bad_text_names_its_cause(parse, text, cause):
    with pytest.raises(InputError, match=cause):
        parse(text)


def test_too_much_text_is_refused():
    with pytest.raises(LimitError):
        parse_notes("C " * 1001)


def test_notes_are_found_in_every_key_despite_a_wrong_one(library, music):
    library.add(music.fill(30), workers=0, prepare=False)
    notes = music.melody(12).notes[10:22]
    for key in range(-6, 6):
        typed = [NAMES[int(pitch + key) % 12] for pitch in notes.pitch + (np.arange(12) == 5)]
        best = library.search_notes(" ".join(typed))[0]
        assert (best.title, best.transposition) == ("tune012", key)
        assert (best.start, best.end) == pytest.approx((notes.start[0], notes.end[-1]), abs=0.05)


def test_a_contour_is_found_despite_a_missing_step(library, music):
    library.add(music.fill(10), workers=0, prepare=False)
    steps = np.sign(np.diff(music.melody(4).notes.pitch[5:35])).astype(int)
    best = library.search_contour("".join("SUD"[step] for step in np.delete(steps, 9)))[0]
    assert (best.title, round(best.score)) == ("tune004", -1)


def test_octaves_rhythm_and_place_decide_between_equal_notes(library):
    songs = {
        "up": "C4 G4 A4 G4 F4 E4",
        "down": "C4 G3 A3 G3 F3 E3",
        "dotted": "C4:1.5 G4:.5 A4:1.5 G4:.5 F4:1.5 E4:.5",
        "late": "B3 F4 C4 G3 A3 G3 F3 E3",
    }
    for song, text in songs.items():
        library.add_melody(parse_notes(text), song)
    for song in ("down", "dotted"):
        first, second = library.search_notes(songs[song], top=2)
        assert first.song == song
        assert first.score > second.score
