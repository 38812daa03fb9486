"""What a program asks of the API: options, its own ids, a stream, and an exact description."""

import io
import json
import wave

import numpy as np
import pytest
import schemathesis
from formats.samples import TUNE_ABC, encode
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis.checks import CHECKS, load_all_checks
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from humdex import Melody, demo
from humdex.formats.synthesis import synthesise, wav_bytes
from humdex.library.store import trash
from humdex.server import lanes, playback

from .conftest import add_cover, karaoke, samples_of, without_workers
from .test_api import best, search, upload


@pytest.fixture
def library(library):
    return without_workers(library)


def test_a_search_takes_the_command_lines_options_in_any_place(client, library, hum):
    options = {"top": 2, "extractor": "mix"}
    options |= {"words": "night", "where": ["kind=score", "title=silent"]}
    wanted = library.search(hum, **options).to_json()["matches"]
    assert [match["song"] for match in wanted] == ["Silent Night"]
    like_curl = {"content-type": "application/x-www-form-urlencoded"}
    for answer in [
        search(client, hum, **options),
        client.post("/api/search", files={"file": hum}, data=options),
        client.post("/api/search", content=hum, params=options),
        client.post("/api/search", content=hum, params=options, headers=like_curl),
    ]:
        assert answer.json()["matches"] == wanted
    by_lot = library.search(hum, method="random").to_json()["matches"]
    assert search(client, hum, method="random").json()["matches"] == by_lot
    assert client.get("/api/songs", params={"where": "title=night"}).json()["total"] == 1


def test_no_parameter_is_ignored(client, hum):
    for answer, reason in [
        (search(client, hum, extracter="mix"), "no parameter 'extracter'"),
        (client.post("/api/search", files={"hum": hum}), "no parameter 'hum'"),
        (client.post("/api/songs", files={"file": hum}, data={"album": "a"}), "no parameter"),
        (client.get("/api/songs?query=a"), "no parameter 'query'"),
        (client.delete("/api/songs/1?undo=true"), "no parameter 'undo'"),
        (search(client, hum, top=[1, 2]), "twice"),
        (search(client, hum, where="beatles"), "FIELD=TEXT"),
        (search(client, hum, method="humdex.methods.hum:HumMethod"), "choose from hum"),
        (search(client, hum, extractor="humdex.pitch.voice:extract"), "choose from auto"),
        (client.post("/api/search", json={"notes": "C D E"}), "never JSON"),
        (client.post("/api/songs", files={"file": hum}, data={"metadata": "{"}), "JSON object"),
        (client.post("/api/songs", files={"file": hum}, data={"metadata": "[]"}), "metadata"),
    ]:
        assert (answer.status_code, reason in answer.text) == (422, True), answer.text
    assert client.get("/api/health").json()["songs"] == len(demo.TUNES)


def test_a_song_is_added_under_the_callers_own_id(client, library, music):
    data = music.write("a.mid", 0).read_bytes()
    own = {"song": "id-7", "title": "Seven", "artist": "Ann", "metadata": {"row": [7]}}
    form = own | {"metadata": json.dumps(own["metadata"])}
    assert client.post("/api/songs", files={"file": data}, data=form).json()["songs"] == ["id-7"]
    match = best(search(client, data))
    assert {name: match[name] for name in own} == own
    for song, counts in [("id-7", {"unchanged": 1}), ("id-8", {"added": 1})]:
        answer = client.post("/api/songs", content=data, params={"song": song, "name": "upload"})
        assert answer.json()["counts"] == counts
    assert len(library.tunes("id-7")) == len(library.tunes("id-8")) == 1


def test_the_files_of_one_upload_stay_together(client, library):
    songs = [karaoke(number) for number in range(5)]
    upload(client, songs[0][0])  # with no audio, which leaves a place for another's
    upload(client, *songs[1])
    upload(client, songs[2][0], songs[3][0], songs[2][1], songs[3][1])
    shelf = upload(client, songs[4][1]).json()["upload"]
    client.post("/api/songs", files={"file": songs[4][0]}, params={"upload": shelf})
    scores = [tune for tune in library.tunes_in(library.folder) if tune.kind == "score"]
    sounds = {tune.title: tune.recording and tune.recording.read_bytes() for tune in scores}
    assert sounds == {f"Karaoke {n}": songs[n][1][1] if n else None for n in range(5)}
    assert upload(client, *songs[1]).json()["counts"] == {"unchanged": 2}


def test_an_uploaded_playlist_adds_no_file_of_the_server(client, library, music):
    private = music.write("private.mid", 0)
    assert upload(client, ("list.m3u", f"{private}\n{music.folder}\n".encode())).status_code == 422
    assert (private not in library, list(library.folder.glob("uploads/*"))) == (True, [])


def test_a_track_of_an_album_is_played_from_its_place(client, library, monkeypatch):
    monkeypatch.setattr(playback, "CHUNK_SECONDS", 1)
    sound = synthesise(Melody(np.repeat([60, 64, 62, 67, 69, 72, 71, 65], 100), 0.01), 44100)
    tracks = (f'TRACK 0{n} AUDIO\nTITLE "Side {n}"\nINDEX 01 00:0{4 * n - 4}:00\n' for n in (1, 2))
    sheet = ("album.cue", f'FILE "album.flac" WAVE\n{"".join(tracks)}'.encode())
    shelf = upload(client, sheet, ("cover.jpg", b"\xff\xd8\xff")).json()["upload"]
    album = ("album.flac", encode(sound, 44100, "flac", "flac"))
    client.post("/api/songs", files={"file": album}, params={"upload": shelf})
    (track,) = library.tunes(text="side 2")
    whole = client.get(url := f"/api/tunes/{track.id}/wav").content
    samples, _ = samples_of(whole)
    np.testing.assert_allclose(samples[: 3 * 44100], sound[4 * 44100 : 7 * 44100], atol=0.25)
    with wave.open(io.BytesIO(whole)) as wav:
        assert wav.getnframes() == len(samples) == pytest.approx(4 * 44100, rel=0.02)
    for asked, part in [("30-400000", whole[30:400001]), ("176443-", whole[176443:])]:
        answer = client.get(url, headers={"Range": f"bytes={asked}"})
        assert (answer.status_code, answer.content == part) == (206, True)
    assert client.get(url, headers={"Range": "bytes=-5"}).content == whole[-5:]
    assert client.get(url, headers={"Range": f"bytes={len(whole)}-"}).status_code == 416


def test_an_upload_is_deleted_only_once_its_removal_is_final(client, library, monkeypatch):
    upload(client, ("four.abc", TUNE_ABC))
    (tune,) = library.tunes_in(library.folder)
    removal = client.delete(f"/api/songs/{tune.id}?undoable=true").json()["removal"]
    answers = [client.post(f"/api/trash/{removal}/restore") for _ in range(2)]
    assert [answer.status_code for answer in answers] == [200, 410]
    client.delete(f"/api/songs/{tune.id}?undoable=true")
    client.delete("/api/songs/1")
    assert tune.path.exists()
    monkeypatch.setattr(trash, "KEPT_SECONDS", 0)
    client.delete("/api/songs/2")
    assert list(library.folder.glob("uploads/*")) == []


def test_similar_sets_and_timeline_answer_as_python_does(client, library, hum):
    cover = add_cover(library)
    similar = client.get(f"/api/tunes/{cover.id}/similar").json()
    assert similar == {"query": "Cover", **library.similar(cover).to_json()}
    assert best(client.post("/api/similar", content=hum))["song"] == "Greensleeves"
    while (sets := client.get("/api/sets")).status_code == 202:
        assert sets.json()["sets"] is None
    assert ["Cover", "Original"] in [found["songs"] for found in sets.json()["sets"]]
    stretches = client.post("/api/timeline", content=hum).json()["matches"]
    assert stretches == [match.to_json() for match in library.timeline(hum)] != []


def listening(client, query, **options):
    url = f"ws://{client.base_url.netloc.decode()}/api/listen?{query}"
    return connect(url, proxy=None, **options)


def test_a_hum_over_a_websocket_ends_as_its_file(tunes, serve, hum):
    client = serve(token="right")
    samples, rate = samples_of(hum)
    samples = np.pad(samples, (0, 3 * rate))
    file, told = wav_bytes(samples, rate), []
    with listening(client, f"rate={rate}&samples=int16&top=2&token=right") as socket:
        for start in range(44, len(file), rate):
            socket.send(file[start : start + rate])
            told.append(json.loads(socket.recv()))
        socket.send("end")
        (last,) = map(json.loads, socket)
    assert {"query": "hum.wav", **last["answer"]} == search(client, file, top=2).json()
    guesses = [message["answer"]["matches"][0]["song"] for message in told if message["answer"]]
    assert (guesses[-1], told[-6]["stopped"], told[-1]["stopped"]) == ("Greensleeves", False, True)


def test_a_websocket_is_guarded_as_a_request_is(tunes, serve, monkeypatch):
    monkeypatch.setattr(lanes, "STALL_SECONDS", 0.5)
    client = serve(token="right")
    for query, origin, status in [("", None, 401), ("token=right", "http://other.example", 403)]:
        with pytest.raises(InvalidStatus, match=str(status)):
            listening(client, f"rate=8000&{query}", origin=origin)
    for query, message, reason in [
        ("", None, "rate"),
        ("rate=8000&tpo=1", None, "no parameter 'tpo'"),
        ("rate=8000", b"odd", "whole samples"),
        ("rate=8000", "stop", "`end`"),
        ("rate=8000", "end", "no melody"),
        ("rate=8000", None, "no samples came"),
    ]:
        with listening(client, f"{query}&token=right") as socket:
            if message:
                socket.send(message)
            assert reason in json.loads(socket.recv())["error"]


def test_every_answer_is_within_the_description(client, library, hum):
    """Made-up requests find the refusals. One for each route is real, to find its answer."""
    load_all_checks()
    kinds = ("status_code", "content_type", "response_schema")
    checks = CHECKS.get_by_names(["not_a_server_error", *(f"{k}_conformance" for k in kinds)])
    token = {"Authorization": client.headers["authorization"]}
    library.add(library.tune(1).path, metadata={"row": 1})
    schema = schemathesis.openapi.from_dict(client.get("/openapi.json").json())
    origin, served = str(client.base_url), set()

    def check(case):
        answer = case.call_and_validate(origin, headers=token, checks=checks)
        served.add((case.operation.label, answer.status_code // 100))

    for operation in (found.ok() for found in schema.get_all_operations()):
        tune = library.confirm(hum, "Greensleeves")
        real = {"tune": tune.id, "key": "a", "removal": library.trash(library.tunes()[0]).id}
        path = {name: value for name, value in real.items() if f"{{{name}}}" in operation.path}
        body = {"body": hum, "media_type": "application/octet-stream"} if operation.body else {}
        query = {"title": "New"} if operation.label == "POST /api/confirmations" else {}
        check(operation.Case(path_parameters=path, query=query, **body))
        library.add(demo.write_tunes(library.folder.parent))
        fuzz = given(operation.as_strategy())(check)
        quick = {"deadline": None, "phases": [Phase.generate], "database": None}
        settings(max_examples=8, derandomize=True, suppress_health_check=HealthCheck, **quick)(
            fuzz
        )()
    unserved = {label for label, _ in served if (label, 2) not in served}
    assert unserved == {"GET /api/tunes/{tune}/file"}  # no tune here is a recording


def test_the_empty_boxes_of_a_form_are_not_given(client):
    boxes = {"notes": "C D E C", "contour": "", "where": "", "words": ""}
    form = "".join(
        f'--b\r\nContent-Disposition: form-data; name="{name}"{file}\r\n\r\n{text}\r\n'
        for name, file, text in [("file", '; filename=""', ""), *((n, "", boxes[n]) for n in boxes)]
    )
    kind = {"Content-Type": "multipart/form-data; boundary=b"}
    assert client.post("/api/search", content=f"{form}--b--", headers=kind).json()["matches"]
    assert client.get("/api/songs?where=").json()["total"] == 12


def test_a_tune_never_shows_the_text_of_another(client, library, tmp_path):
    first, second = "X:1\nT:One\nK:C\nCDEF|GABc|\n\n", "X:2\nT:Two\nK:C\ncBAG|FEDC|\n\n"
    (book := tmp_path / "book.abc").write_text(f"L:1/4\n\n{first}{second}")
    library.add(book, workers=0)
    route = f"/api/tunes/{library.tunes_in(book)[1].id}"
    assert client.get(route).json()["abc"] == "X:2\nL:1/4\nT:Two\nK:C\ncBAG|FEDC|"
    book.write_text(f"L:1/4\n\n{second}{first}")
    assert client.get(route).json()["abc"] is None


def test_a_bad_cue_sheet_does_not_cost_an_earlier_upload(client, library):
    first = client.post("/api/songs", files={"file": karaoke(1)[1]}).json()
    sheet = "FILE audio.wav WAVE\nTRACK 1 AUDIO\nINDEX 01 0:00:00\nTRACK 2 AUDIO\nINDEX 01 soon"
    more = {"upload": first["upload"]}
    second = client.post("/api/songs", data=more, files={"file": ("audio.cue", sheet)}).json()
    assert "track 2 needs a time" in second["skipped"][0]["reason"]
    assert library.tunes(first["songs"][0])[0].path.exists()
