import csv
import io

import numpy as np
import pytest

from humdex import formats
from humdex.errors import InputError
from humdex.formats.synthesis import synthesise
from humdex.formats.tables import ListRow, read_song_list, write_csv
from humdex.melody import Melody, Notes

from .samples import notes_of

NAN = np.nan


def melody_of(text, name):
    return formats.read_bytes(text.encode(), name)[0].content


@pytest.mark.parametrize(
    "text",
    [
        "0,440\n0.01,0\n0.02,220\n0.03,880\n",
        "\ufefftime,frequency\r\n0,440\r\n\r\n0.01,-440\r\n0.02,220\r\n0.03,880\r\n,\r\n",
        "Take 2\r\rZeit;Hz\r0;440,0\r0,01;\r0,02;220\r0,03;880",
        "0\t440\n0,01\tNaN\n0,02\t220\n0,03\t880\n",
        "# from Praat\n 0.00   440\n 0.01   --undefined--\n 0.02   220\n 0.03   880\n",
        '"0","440"\n"0,01","0"\n"0,02","220"\n"0,03","880"\n',
        "0, 440, 0.9\n1e-2, 0, 0.1\n2e-2, 220, 0.9\n3e-2, 880, 0.9\n",
        ",f0,time (ms)\n0,440,0\n1,,10\n2,220,20\n3,880,30\n",
        "0 440\n0.02 220\n0.03 880\n",
        "0,440,take 1 note\n0.01,0,\n0.02,220,A#3\n0.03,880,A5\n",
        "0\t440\t0.9\n0.01\t\t0.1\n0.02\t220\t0.9\n0.03\t880\t0.9\n",
        "0\t\t440\n0.01\t0\n0.02\t220 # low\n0.03\t880\n",
        "Time (ms)\tF0 (Hz)\n0\t440\n10\t#N/A\n20\t220\n30\t880\n",
        "time,pitch,confidence\n(ms),(MIDI),\n0,69,1\n10,90,0.1\n20,57,1\n30,81,1\n",
        "time,midi_pitch\n0,69\n0.01,0\n0.02,57\n0.03,81\n",
        "time,frequency,confidence\n0,440,0.9\n0.01,1900,0.1\n0.02,220,0.9\n0.03,880,0.6\n",
        "t,hz,confidence,voiced\n0,440,0.4,True\n0.01,99,0.6,False\n0.02,220,1,True\n0.03,880,1,True",
        "time,f0,confidence\n0,440,0.2\n0.01,nan,0.1\n0.02,220,0.3\n0.03,880,0.6\n",
    ],
)
def test_f0_as_tools_save_it(text):
    melody = melody_of(text, "a.F0")
    assert melody.hop == pytest.approx(0.01)
    np.testing.assert_allclose(melody.pitch, [69, NAN, 57, 81])


@pytest.mark.parametrize(
    "text",
    [
        '0.00,880\n0.01,"1,760.00"\n0.02,"1,760"\n',
        "0,00;880\n0,01;1.760,00\n0,02;1.760\n",
        "0,00\t880\n0,01\t1\u00a0760,00\n0,02\t1760\n",
        "0,00;880\n0,01;1760,000\n0,02;1760\n",
    ],
)
def test_a_whistle_with_thousands_separators(text):
    np.testing.assert_allclose(melody_of(text, "a.f0").pitch, [81, 93, 93])


@pytest.mark.parametrize("separator", [",", ";", "\t", " "])
def test_a_pv_file_in_one_row_is_read_to_its_end(separator):
    text = separator.join(["60.5", "NA", *["62"] * 20, ""])
    np.testing.assert_array_equal(melody_of(text, "a.pv").pitch, [60.5, NAN, *[62] * 20])


@pytest.mark.parametrize("hop", [128 / 44100, 512 / 44100, 0.032])
@pytest.mark.parametrize("omit_unvoiced", [False, True])
def test_f0_keeps_its_timing_through_rounding_and_missing_rows(hop, omit_unvoiced):
    times = np.arange(0, 60, hop) + hop / 2
    hz = np.where(times % 2 < 1, 0, 440)
    rows = (f"{t:.3f},{f}\n" for t, f in zip(times, hz, strict=True) if f or not omit_unvoiced)
    melody = melody_of("".join(rows), "a.f0")
    edges = melody.times[np.flatnonzero(np.diff(melody.voiced)) + 1]
    np.testing.assert_allclose(edges[:59], np.arange(1, 60), atol=1.6 * hop)


@pytest.mark.parametrize(
    "text",
    [
        "0 \n60.5 \n62 \n",
        "pitch\r\n-1\r\n60,5\r\n\r\n62",
        "nan 60.5 62",
        "#N/A\n60.5\n62\n",
        "0,60.5,62\n",
        ",pitch\n0,\n1,60.5\n2,62\n",
    ],
)
def test_pv_as_tools_save_it(text):
    melody = melody_of(text, "a.pv")
    assert melody.hop == 0.032
    np.testing.assert_array_equal(melody.pitch, [NAN, 60.5, 62])


@pytest.mark.parametrize(
    ("text", "name", "cause"),
    [
        ("t,f\n0,440\n0.01,4x0\n", "a.f0", 'line 3: "4x0"'),
        ("t,hz,confidence\n0,440,1\n0.01,440,#DIV/0!\n", "a.f0", 'line 3: "#DIV/0!"'),
        ("ms,midi\n0,6O\n10,60\n20,60\n", "a.f0", 'line 2: "6O"'),
        ("440\n441\n", "a.f0", "two columns"),
        ("0.5,440\n0.4,440\n", "a.f0", "backwards"),
        ("0,440\n10,440\n20,440\n", "a.f0", "must be seconds"),
        ("440\n441\n", "a.pv", "not hertz"),
        ("60\n#DIV/0!\n61\n", "a.pv", 'line 2: "#DIV/0!"'),
        ("hello\n", "a.pv", "no rows of numbers"),
    ],
)
def test_ambiguous_pitch_files_name_the_cause(text, name, cause):
    with pytest.raises(InputError, match=cause):
        melody_of(text, name)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        'path,song,title,singer\nsub/é.mid,007,"One, two",a\nb.mid,,,\n',
        "sep=;\r\nMy songs;;\r\n\r\nSong;PATH;Title;Singer;\r\n"
        "007;sub\\é.mid;One, two;a;\r\n;;;\r\n;b.mid",
        "File\t Song \ttitle\tsinger\rsub/é.mid\t007\tOne, two\ta\rb.mid\r",
        'path, song, title, singer\nsub/é.mid, 007, "One, two", a\n\nb.mid\n',
    ],
)
def test_song_lists_as_spreadsheets_save_them(text, encoding, tmp_path):
    (path := tmp_path / "list.csv").write_bytes(text.encode(encoding))
    assert read_song_list(path) == [
        ListRow(tmp_path / "sub/é.mid", "007", "One, two", None, {"singer": "a"}),
        ListRow(tmp_path / "b.mid", None, None, None, {"singer": ""}),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a.mid,1\n", 'no header with a "path"'),
        ("path,song\na, b.mid,1\n", "line 2 has 3 cells"),
        ("path,song\n\n,1\n", "line 3 has no usable path"),
        ('path,song\na.mid,"1\nb.mid,2\n', "line 2 opens a quote"),
        ("path,song,Song\n", "two columns"),
        ("PK\3\4\0\0x", "save the list as CSV"),
    ],
)
def test_ambiguous_lists_name_the_cause(text, cause, tmp_path):
    (path := tmp_path / "list.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_song_list(path)


def test_a_utf8_list_may_be_mostly_accents_in_either_normal_form(tmp_path):
    (path := tmp_path / "list.csv").write_bytes("path,title,artist\na,Á þá ég,Be\u0301la".encode())
    (row,) = read_song_list(path)
    assert (row.title, row.artist) == ("Á þá ég", "B\u00e9la")


def test_exported_text_stays_text():
    stream = io.StringIO()
    write_csv(stream, ["=a"], [["=1+1", " @x", "-2+3", "a;+b", "\t=c", "-3.5", -3, "AC-DC", None]])
    assert list(csv.reader(io.StringIO(stream.getvalue()))) == [
        ["'=a"],
        ["'=1+1", "' @x", "'-2+3", "a;'+b", "\ufffd=c", "-3.5", "-3", "AC-DC", ""],
    ]


def test_written_melodies_read_back(tmp_path):
    melody = Melody(np.repeat([NAN, 60.2, 64, NAN], 10), 0.016)
    formats.write_melody(melody, tmp_path / "a.f0")
    again = formats.read(tmp_path / "a.f0")[0].content
    np.testing.assert_allclose(again.pitch, melody.pitch, atol=1e-3)
    assert again.hop == pytest.approx(0.016)
    formats.write_melody(melody, tmp_path / "a.MID")
    assert notes_of((tmp_path / "a.MID").read_bytes()) == [(0.16, 0.32, 60), (0.32, 0.48, 64)]


def test_synthesis_has_the_pitch_and_parts_repeated_notes():
    samples = synthesise(Melody.from_notes(Notes([0, 1], [1, 2], [69, 69])), 8000)
    assert len(samples) == 16000
    assert np.abs(np.fft.rfft(samples[:8000])).argmax() == 440
    assert np.abs(samples[7940:7980]).max() < np.abs(samples).max() * 0.5


@pytest.mark.parametrize(("title", "encoding"), [("Катюша", "cp1251"), ("茉莉花", "gbk")])
def test_a_list_in_the_code_page_of_another_script(tmp_path, title, encoding):
    (path := tmp_path / "songs.csv").write_bytes(
        f"path|title\n{title}.mp3|{title}".encode(encoding)
    )
    assert read_song_list(path) == [ListRow(tmp_path / f"{title}.mp3", title=title)]


@pytest.mark.parametrize(
    ("title", "encoding"),
    [
        ("Płonie ognisko i szumią knieje; Błękitna gwiazdeczka; Pieśni żołnierskie", "cp1250"),
        ("Ach synku, synku; Škoda lásky; Černé oči jděte spát; Tři čuníci", "cp1250"),
        ("Üsküdar'a gider iken; Sarı gelin; Çanakkale içinde aynalı çarşı", "cp1254"),  # noqa: RUF001
        ("Ant kalno mūrai; Bijūnėlis žalias; Šią naktelę per naktelę", "cp1257"),
        ("طلعت يا محلا نورها", "cp1256"),
        ("Noël", "cp1252"),
        ("Mañana", "cp1252"),
        ("Là, où l'été s'achève; À côté de la forêt; Ça ira", "cp1252"),
    ],
)
def test_code_pages_are_told_apart_where_there_is_text_enough(tmp_path, title, encoding):
    (path := tmp_path / "songs.csv").write_bytes(f"path|title\na.mp3|{title}".encode(encoding))
    assert read_song_list(path)[0].title == title


@pytest.mark.parametrize("written", ["live/café.MP3", "Live\\Cafe\u0301.mp3", '"Live\\Café.mp3"'])
def test_a_name_is_found_as_another_system_wrote_it(written, tmp_path):
    (file := tmp_path / "Live" / "Café.mp3").parent.mkdir()
    file.touch()
    (tmp_path / "a.csv").write_text(f"path\n{written}", encoding="utf-8")
    (tmp_path / "a.m3u").write_text(written, encoding="utf-8")
    assert read_song_list(tmp_path / "a.csv")[0].path.samefile(file)
    assert formats.read_playlist(tmp_path / "a.m3u").files[0].samefile(file)


def test_a_list_that_humdex_wrote_reads_back(tmp_path):
    with (path := tmp_path / "a.csv").open("w") as stream:
        write_csv(stream, ["path", "song", "title"], [["-a;=b.mid", "+44 - Lycanthrope", "'Tis"]])
    assert read_song_list(path) == [ListRow(tmp_path / "-a;=b.mid", "+44 - Lycanthrope", "'Tis")]


def test_files_with_byte_order_marks_may_be_joined():
    book = b"".join(f"X:1\nT:{title}\nK:C\nCDEF|\n".encode("utf-8-sig") for title in "AB")
    assert [tune.title for tune in formats.read_bytes(book, "a.abc")] == ["A", "B"]
    assert len(melody_of("\ufeff60\n\ufeff61\n", "a.pv")) == 2


@pytest.mark.parametrize("gap", ['""\n""\n', "\n\n"], ids=["pandas", "a spreadsheet"])
def test_the_empty_cells_of_a_pv_file_keep_their_time(gap):
    melody = melody_of(f"60\n61\n{gap}62\n\n\n", "a.pv")
    np.testing.assert_array_equal(melody.pitch, [60, 61, NAN, NAN, 62])
