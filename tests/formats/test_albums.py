"""Albums in one file, the files beside a recording, and playlists."""

import io
import random
import re
from fractions import Fraction

import av
import pytest

from humdex import formats
from humdex.errors import InputError
from humdex.formats import Sidecars

from .samples import encode, sweep, time_told
from .test_bad_input import ROUNDS, mutated

RATE = 8000
FLAC = encode(sweep(RATE, 6), RATE, "flac", "flac")
SHEET = """REM GENRE Folk
REM DATE 1984
PERFORMER "The Testers"
TITLE "Rivers"
FILE "album.wav" WAVE
  TRACK 01 AUDIO
    TITLE "First Light"
    INDEX 01 00:00:00
  TRACK 02 AUDIO
    TITLE "Für "Elise""
    PERFORMER Ann
    INDEX 00 00:01:00
    INDEX 01 00:02:15
  TRACK 03 AUDIO
    TITLE "Last Ferry"
    INDEX 01 00:04:00
"""
TITLES = ["First Light", 'Für "Elise"', "Last Ferry"]


def folder_with(folder, files):
    for name, data in files.items():
        (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return folder / next(iter(files))


def assert_is_the_album(tracks):
    assert [(track.title, track.album, track.track_number) for track in tracks] == [
        (title, "Rivers", number) for number, title in enumerate(TITLES, 1)
    ]
    for track, start, end in zip(tracks, (0, 2.2, 4), (2.2, 4, 6), strict=True):
        sound = track.content.samples(RATE)
        assert track.content.start == pytest.approx(start)
        assert len(sound) / RATE == pytest.approx(end - start, abs=0.01)
        assert time_told(sound, RATE, 0.5) == pytest.approx(start + 0.5, abs=0.03)


@pytest.mark.parametrize(
    "files",
    [
        {"album.flac": FLAC, "album.cue": SHEET},
        {"Album.flac": FLAC, "Disc 1.CUE": SHEET.replace("\n", "\r\n").encode("cp1252")},
        {"new.flac": FLAC, "new.flac.cue": SHEET.replace("INDEX", "index").encode("utf-16")},
        {"a.flac": encode(sweep(RATE, 6), RATE, "flac", "flac", tags={"CUESHEET": SHEET})},
        {"album.flac": FLAC, "a.cue": re.sub('"(.*)"', "\u201c\\1\u201d", SHEET)},
        {"album.flac": FLAC, "a.cue": SHEET.replace("02:15", "02.2").replace("00:04:00", "0:04")},
        {"album.flac": FLAC, "a.cue": SHEET.replace("01 00:", "01 00:00:")},
    ],
    ids=["beside it", "under another name", "renamed", "inside it", "curly", "typed", "with hours"],
)
def test_a_cue_sheet_gives_the_tracks(files, tmp_path):
    tracks = formats.read_tracks(path := folder_with(tmp_path, files))
    assert_is_the_album(tracks)
    assert [track.artist for track in tracks] == ["The Testers", "Ann", "The Testers"]
    assert {(track.year, track.genre) for track in tracks} == {(1984, "Folk")}
    assert len(formats.read(path)) == 1


def test_chapters_are_tracks(tmp_path):
    path = tmp_path / "a.mka"
    with av.open(io.BytesIO(FLAC)) as source, av.open(path, "w", format="matroska") as output:
        output.metadata["title"] = "Rivers"
        spans = zip(TITLES, (0, 22, 40), (22, 40, 60), strict=True)
        tenths = {"time_base": Fraction(1, 10)}
        output.set_chapters(
            [
                {"id": start + 1, "start": start, "end": end, "metadata": {"title": title}} | tenths
                for title, start, end in spans
            ]
        )
        stream = output.add_stream("pcm_s16le", rate=RATE, layout="mono")
        for frame in source.decode():
            output.mux(stream.encode(frame))
    assert_is_the_album(formats.read_tracks(path))


def test_a_sheet_for_a_file_a_track_only_fills_gaps(tmp_path):
    sheet = 'TITLE "Rivers"\n' + "".join(
        f'FILE "{n}.wav" WAVE\nTRACK {n} AUDIO\nTITLE "Song {n}"\nINDEX 01 00:00:00\n' for n in "12"
    )
    own = encode(sweep(RATE, 1), RATE, "flac", "flac", tags={"title": "Own"})
    folder_with(tmp_path, {"1.flac": own, "2.flac": FLAC, "3.flac": FLAC, "3.cue": sheet})
    pieces = [piece for n in "123" for piece in formats.read_tracks(tmp_path / f"{n}.flac")]
    assert [(p.title, p.album) for p in pieces] == [
        ("Own", "Rivers"),
        ("Song 2", "Rivers"),
        (None, None),
    ]


def test_lyrics_beside_an_album_go_to_their_tracks(tmp_path):
    files = {"album.flac": FLAC, "album.cue": SHEET, "album.LRC": "[00:01]Dawn\n[00:05]Home"}
    path = folder_with(tmp_path, files | {"other.flac": FLAC})
    sidecars = formats.find_sidecars(tmp_path.iterdir())
    assert sidecars == {path: Sidecars(tmp_path / "album.cue", tmp_path / "album.LRC")}
    lyrics = [track.lyrics for track in formats.read_tracks(path, sidecars[path])]
    assert lyrics == [(("Dawn", 1),), (), (("Home", 1),)]
    assert [track.lyrics for track in formats.read_tracks(path, Sidecars())] == [()]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("album.cue", SHEET.replace("00:04:00", "4 s"), "track 03 needs a time"),
        ("album.cue", SHEET.ljust(2 << 20), "album.cue: larger than the limit"),
        ("album.lrc", "la".ljust(2 << 20), "album.lrc: larger than the limit"),
    ],
    ids=["no time", "a long sheet", "long lyrics"],
)
def test_a_sidecar_that_cannot_be_used_is_reported(name, text, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        formats.read_tracks(folder_with(tmp_path, {"album.flac": FLAC, name: text}))


def test_no_damage_to_a_sidecar_costs_any_sound_in_silence(tmp_path):
    rng = random.Random(0)
    for _ in range(ROUNDS // 3):
        sheet, words = mutated(SHEET.encode(), rng), mutated(b"[offset:5]\n[00:01.5]la", rng)
        path = folder_with(tmp_path, {"album.flac": FLAC, "album.cue": sheet, "album.lrc": words})
        try:
            stretches = [track.content for track in formats.read_tracks(path)]
        except InputError as error:
            assert "needs a time" in str(error)
            continue
        assert [each.end for each in stretches] == [*(each.start for each in stretches[1:]), None]
        assert stretches[0].start == 0, sheet


PLAYLISTS = {
    "a.m3u": "#EXTM3U\r\n#EXTINF:1,x\r\nsub\\a & é.mp3\r\n\r\n{url}\r\n{stream}\r\nsub/a & é.mp3",
    "a.M3U8": "\ufeffsub/a%20&%20%C3%A9.mp3\n{stream}\n{folder}/b c.mp3\n",
    "a.pls": "[playlist]\nFile1=sub/a & é.mp3\nTitle1=x\nfile2={url}\nFile3={stream}\n",
    "a.xspf": "<playlist><location>self.xspf</location><trackList>"
    "<track><location>sub/a%20&amp;%20%C3%A9.mp3</location></track><track><title>x</title></track>"
    "<track>\n<location>{url}</location></track><track><location>{stream}</location></track>",
    "a.wpl": '<smil><media src="sub\\a &amp; é.mp3"/><media src="b c.mp3"/><media src="{stream}"/>',
}


@pytest.mark.parametrize("name", PLAYLISTS)
def test_playlists(name, tmp_path):
    files, stream = [tmp_path / "sub/a & é.mp3", tmp_path / "b c.mp3"], "http://radio.invalid/a"
    text = PLAYLISTS[name].format(url=files[1].as_uri(), folder=tmp_path, stream=stream)
    assert formats.read_playlist(folder_with(tmp_path, {name: text})) == (files, [stream])


@pytest.mark.parametrize(
    ("text", "cause"),
    [("#EXTM3U\n", "empty"), ("http://radio.invalid/a", "only streams"), ("\0a", "not a playlist")],
)
def test_a_playlist_without_files_says_so(text, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        formats.read_playlist(folder_with(tmp_path, {"a.m3u": text}))
