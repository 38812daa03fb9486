import pytest

from .samples import musicxml, pitches_of, xml_note


def letters(data, part=0):
    return "".join("C D EF G A B"[int(pitch) % 12] for pitch in pitches_of(data, part=part))


def abc(body, fields=""):
    return f"X:1\nL:1/4\n{fields}K:C\n{body}\n"


@pytest.mark.parametrize(
    ("body", "played"),
    [
        ("C|D!D.C.!|]", "CDCD"),
        ("C|!fine!D||E|!dacapo!F|]", "CDEFCD"),
        ('C|D||"^Fine"\nE|F|]"_D.C. al Fine"y', "CDEFCD"),
        ("C+fine+|D+D.C.+|]", "CDC"),
        ("C!fine!|D!D.C. al fine!|]", "CDC"),
        ("C|!segno!D|E!fine!|F!D.S.alfine!|]", "CDEFDE"),
        ('CCC S|D|E O|F"D.S. al Coda"||\nO G|]', "CCCDEFDEG"),
        ('C|"To Coda"D|E"D.C. al Coda"||\nP:Coda\n|:G:|', "CDECDGG"),
        ("C!dacoda!|D!D.C.!||!coda!E|]", "CDCE"),
        ("|:C|1D:|2E!fine!||:F!D.C.!:|", "CDCEFFCE"),
        ("|:C|1D!fine!:|2E||F!D.C.!|]", "CDCEFCD"),
        ("|:C|1D:|2E!D.C.!|3F|]", "CDCECF"),
        ("C!fine!|D!D.C.!|]E|]", "CDCE"),
        ('SC|D O|E"D.S."|F"D.S. al Coda"||OG|]', "CDECDEFCDG"),
        ("C|D!D.S.!|]", "CD"),
        ('SC!fine!|"D/C"D O|"Dsus4"E"a fine tune"|]', "CDE"),
    ],
)
def test_abc(body, played):
    assert letters(abc(body)) == played


def test_a_part_order_replaces_the_jumps():
    assert letters(abc("P:A\nC!fine!|\nP:B\nD!D.C.!|", "P:ABA\n")) == "CDC"


def test_every_voice_follows_the_one_that_has_the_jump():
    tune = abc("V:1\nC|S D!fine!|E|]!D.S.!\nV:2\nF|SG|A|]")
    assert (letters(tune), letters(tune, part=1)) == ("CDED", "FGAG")


def direction(printed="", sound=""):
    return f"<direction><direction-type>{printed}</direction-type><sound {sound}/></direction>"


C, D, E, F, G = (xml_note(f"{letter}4") for letter in "CDEFG")


@pytest.mark.parametrize(
    ("measures", "played"),
    [
        ([C + '<sound fine="yes"/>', D + '<sound dacapo="yes"/>'], "CDC"),
        ([direction("<words>Fine</words>") + C, direction("<words>Da Capo</words>") + D], "CDC"),
        (
            [
                C,
                direction("<segno/>", 'segno="s"') + D,
                direction("<coda/>", 'tocoda="c"') + E,
                F + direction("<words>D.S. al Coda</words>", 'dalsegno="s"'),
                direction("<coda/>", 'coda="c"') + G,
            ],
            "CDEFDEG",
        ),
        (
            [
                '<barline location="left"><segno/></barline>' + C,
                D + direction("<words>To </words><coda/>"),
                E + direction("<words>D.S. al </words><coda/>"),
                direction("<coda/>") + F,
            ],
            "CDECDF",
        ),
        (
            ['<sound segno="a"/>' + C, '<sound segno="b"/>' + D, E + '<sound dalsegno="a"/>'],
            "CDECDE",
        ),
        ([C, D + '<sound dacapo="no"/>'], "CD"),
        (
            [
                C,
                '<sound forward-repeat="yes"/>'
                + D
                + '<barline><repeat direction="backward"/></barline>',
            ],
            "CDD",
        ),
    ],
)
def test_musicxml(measures, played):
    assert letters(musicxml(*measures)) == played


def test_a_repeat_may_open_in_a_last_ending():
    back = '<barline><repeat direction="backward"/></barline>'
    first = '<barline location="left"><ending number="1" type="start"/></barline>'
    second = first.replace('"1"', '"2"').replace("/>", '/><repeat direction="forward"/>')
    stop = '<barline><ending number="2" type="discontinue"/></barline>'
    assert letters(musicxml(C, first + D + back, second + E + stop, F + back)) == "CDCEFEF"


def test_a_hum_across_a_jump_is_found(library, tmp_path):
    start, end = "CEGc|BGFD|", "dAcF|^GEB^C"
    (tmp_path / "tunes.abc").write_text(
        abc(f"{start}E4|{end}|]", "T:Straight\n")
        + abc(f"{start}E4!fine!|{end}!D.C.!|]", "T:Back\n")
    )
    library.add(tmp_path / "tunes.abc", workers=0, prepare=False)
    best, other = library.search_notes("G# E B C# C E G C")
    assert (best.title, round(best.score)) == ("Back", 0)
    assert other.score < -2
