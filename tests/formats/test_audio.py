import io
import random
import wave

import av
import numpy as np
import pytest

from humdex import formats
from humdex.errors import InputError, NotMusicError
from humdex.formats.audio import EXCERPT_RATE, excerpt_wav
from humdex.formats.synthesis import wav_bytes

from .samples import encode, sweep, time_told

RATE = 16000
FRAGMENTED = {"movflags": "frag_keyframe+empty_moov", "frag_duration": "500000"}
FORMS = {
    "8-bit wav": (8000, "wav", "pcm_u8", {}),
    "24-bit wav at 192 kHz": (192_000, "wav", "pcm_s24le", {}),
    "float wav": (44100, "wav", "pcm_f64le", {}),
    "streamed wav": (22050, "wav", "pcm_s16le", {"live": True}),
    "aiff": (22050, "aiff", "pcm_s16be", {}),
    "flac": (44100, "flac", "flac", {}),
    "mp3": (44100, "mp3", "libmp3lame", {}),
    "ogg opus": (48000, "ogg", "libopus", {}),
    "wma": (44100, "asf", "wmav2", {}),
    "raw aac": (44100, "adts", "aac", {}),
    "m4a, index last": (44100, "ipod", "aac", {}),
    "fragmented mp4": (44100, "mp4", "aac", {"live": True, "options": FRAGMENTED}),
    "webm, no duration": (48000, "webm", "libopus", {"live": True}),
}


def heard(data, name=""):
    return formats.read_bytes(data, name)[0].content.samples(RATE)


def assert_is_sweep(samples, seconds=4):
    assert len(samples) / RATE == pytest.approx(seconds, abs=0.15)
    assert time_told(samples, RATE, seconds - 1) == pytest.approx(3, abs=0.15)
    assert samples[-RATE:].std() > 0.1


@pytest.mark.parametrize("form", FORMS)
def test_every_form_is_read_by_content_and_can_be_excerpted(form, tmp_path, capfd):
    rate, container, codec, options = FORMS[form]
    data = encode(sweep(rate), rate, container, codec, **options)
    capfd.readouterr()
    assert_is_sweep(heard(data))
    (path := tmp_path / "曲 %d.JPG").write_bytes(data)
    assert_is_sweep(formats.read(path)[0].content.samples(RATE))
    with wave.open(io.BytesIO(excerpt_wav(path, 2.5, 0.5))) as excerpt:
        assert excerpt.getnframes() == EXCERPT_RATE // 2
        left = np.frombuffer(excerpt.readframes(EXCERPT_RATE), np.int16)[::2]
    assert time_told(left, EXCERPT_RATE, 0) == pytest.approx(2.5, abs=0.06)
    assert len(excerpt_wav(path, 60, 1)) == 44  # a header alone
    assert capfd.readouterr() == ("", "")


def test_a_name_that_is_not_valid_text(tmp_path):
    try:
        (path := tmp_path / "caf\udce9.wav").write_bytes(wav_bytes(sweep(RATE), RATE))
    except OSError:
        pytest.skip("this file system takes only valid names")
    assert_is_sweep(formats.read(path)[0].content.samples(RATE))


@pytest.mark.parametrize(
    "gains",
    [(1, -1), (1, -0.8), (0, 1), (0, 0, 3, 0, 0, 0), (0, 0, 4, 0, 0, 0, 0, 0)],
    ids=["opposite", "nearly opposite", "one side", "5.1", "7.1"],
)
def test_no_arrangement_of_channels_loses_the_sound(gains):
    channels = np.outer(gains, sweep(RATE)).astype(np.float32)
    assert_is_sweep(heard(encode(channels, RATE, "wav", "pcm_f32le")))


def test_stereo_keeps_its_sides():
    channels = np.stack([sweep(RATE), np.zeros(4 * RATE, np.float32)])
    audio = formats.read_bytes(encode(channels, RATE, "wav", "pcm_f32le"))[0].content
    np.testing.assert_array_equal(audio.samples(RATE, stereo=True), channels.T)


@pytest.mark.parametrize(
    ("container", "codec", "rate"),
    [("mp3", "libmp3lame", 22050), ("adts", "aac", 32000), ("ogg", "libopus", 48000)],
)
def test_rate_and_channels_may_change_midway(container, codec, rate):
    first = encode(sweep(48000, 2), 48000, container, codec)
    second = encode([sweep(rate)] * 2, rate, container, codec)
    assert_is_sweep(heard(first + second), seconds=6)


@pytest.mark.parametrize("form", ["mp3", "flac", "m4a, index last", "ogg opus"])
def test_what_follows_damage_keeps_its_time(form, capfd):
    rate, container, codec, _ = FORMS[form]
    data = bytearray(encode(sweep(rate), rate, container, codec))
    middle = len(data) * 2 // 5
    data[middle : middle + 400] = random.Random(0).randbytes(400)
    assert_is_sweep(heard(bytes(data)))
    assert capfd.readouterr() == ("", "")


def test_samples_that_are_not_numbers_become_silence():
    samples = sweep(RATE)
    samples[100:103] = np.nan, np.inf, -1e38
    assert np.abs(heard(encode(samples, RATE, "wav", "pcm_f32le"))).max() < 0.31


def test_a_picture_may_come_first_and_is_no_music_alone():
    def video(with_sound):
        stream = io.BytesIO()
        with av.open(stream, "w", format="matroska") as output:
            picture = output.add_stream("mjpeg", width=16, height=16, pix_fmt="yuvj420p")
            if with_sound:
                sound = output.add_stream("flac", rate=RATE, layout="mono")
                frame = av.AudioFrame.from_ndarray(sweep(RATE)[None], format="flt", layout="mono")
                frame.rate, frame.pts = RATE, 0
                output.mux(sound.encode(frame) + sound.encode(None))
            output.mux(picture.encode(av.VideoFrame(16, 16, "yuvj420p")) + picture.encode(None))
        return stream.getvalue()

    assert_is_sweep(heard(video(with_sound=True)))
    with pytest.raises(NotMusicError):
        formats.read_bytes(video(with_sound=False), "clip.mkv")


def test_a_huge_tag_does_not_hide_the_codec():
    size = 2 << 20
    tag = b"ID3\3\0\0" + bytes(size >> shift & 127 for shift in (21, 14, 7, 0)) + bytes(size)
    assert_is_sweep(heard(tag + encode(sweep(RATE), RATE, "adts", "aac"), "song.mp3"))


@pytest.mark.parametrize("form", ["flac", "mp3", "ogg opus", "m4a, index last", "wma"])
def test_tags(form):
    rate, container, codec, _ = FORMS[form]
    tags = {"title": " Кукушка\n", "artist": "Unknown Artist"}
    piece = formats.read_bytes(encode(sweep(rate, 1), rate, container, codec, tags=tags))[0]
    assert (piece.title, piece.artist) == ("Кукушка", None)


def test_tags_that_are_not_utf8():
    data = encode(sweep(RATE, 1), RATE, "wav", "pcm_s16le", tags={"title": "F?r Elise"})
    (piece,) = formats.read_bytes(data.replace(b"F?r Elise", "Für Elise".encode("cp1252")))
    assert piece.title == "Für Elise"


@pytest.mark.parametrize(
    "script",
    [
        "ffconcat version 1.0\nfile other.mp3\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\nother.mp3\n#EXT-X-ENDLIST\n",
    ],
    ids=["concat", "hls"],
)
@pytest.mark.parametrize("name", ["list.m3u8", "list.mp3"])
def test_a_file_cannot_lead_the_decoder_to_another(script, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.mp3").write_bytes(encode(sweep(RATE), RATE, "mp3", "libmp3lame"))
    # With a zero byte it is not passed over as text, and reaches FFmpeg.
    (tmp_path / name).write_bytes(script.encode() + b"#\0#\n")
    with pytest.raises(InputError):
        formats.read(tmp_path / name)
    with pytest.raises(InputError):
        excerpt_wav(tmp_path / name, 0, 1)


def test_an_unfinished_m4a_is_named_as_such():
    data = encode(sweep(RATE), RATE, "ipod", "aac")
    with pytest.raises(InputError, match="index is missing"):
        formats.read_bytes(data[: len(data) // 2])


def test_a_recording_that_vanishes_is_an_error_and_not_silence(tmp_path):
    (path := tmp_path / "a.wav").write_bytes(wav_bytes(sweep(RATE), RATE))
    audio = formats.read(path)[0].content
    path.unlink()
    with pytest.raises(InputError, match="no such file"):
        audio.samples(RATE)


@pytest.mark.parametrize(
    "arrange",
    [
        lambda x: x.astype(np.float64),
        lambda x: (x * 32767).astype(np.int16),
        lambda x: (x * 32767).astype(np.int16).tolist(),
        lambda x: (x * 2**23).astype(np.int32),
        lambda x: (x * 2**31).astype(np.int32),
        lambda x: (x * 127 + 128).astype(np.uint8),
        lambda x: np.column_stack([x, -x]),
        lambda x: np.stack([x, x]),
    ],
)
def test_arrays(arrange):
    samples = formats.audio_from_array(arrange(sweep(44100)), 44100).samples(RATE)
    np.testing.assert_allclose(samples[100:-100], sweep(RATE)[100:-100], atol=0.02)
