"""The programs in examples/ run, and their types fit those of the wheel."""

import os
import runpy
import subprocess
import sys
import zipfile
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from fastapi.testclient import TestClient
from hatchling.builders.wheel import WheelBuilder
from server.conftest import samples_of

from humdex import demo

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"


def run(name, monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
    runpy.run_path(EXAMPLES / name, run_name="__main__")


def test_the_web_service_answers_with_its_own_ids(library, tmp_path):
    app = runpy.run_path(EXAMPLES / "web_service.py")["create_app"](library, "key")
    client = TestClient(app, headers={"X-Key": "key"})
    assert TestClient(app).delete("/songs/17").status_code == 401
    hum = {"hum": demo.synthesised_hum()}
    (song,) = [row.path for row in demo.write_tunes(tmp_path) if row.song == demo.HUMMED]
    assert client.post("/songs/17?title=Air&owner=ann", content=song.read_bytes()).is_success
    (best,) = client.post("/find", files=hum).json()
    assert (best["id"], best["title"], best["owner"]) == ("17", "Air", "ann")
    assert client.post("/find", files={"hum": b"no sound"}).status_code == 422
    assert [client.delete("/songs/17").status_code for _ in range(2)] == [204, 404]
    assert client.post("/find", files=hum).json() == []


def test_the_live_microphone_names_a_hum(library, tmp_path, monkeypatch, capsys):
    library.add(demo.write_tunes(tmp_path), workers=0)
    samples, rate = samples_of(demo.synthesised_hum())
    blocks = iter(np.pad(samples, (0, 20 * rate - len(samples))).reshape(80, -1, 1))
    microphone = SimpleNamespace(read=lambda _: (next(blocks), False))
    sounddevice = SimpleNamespace(InputStream=lambda **_: nullcontext(microphone))
    monkeypatch.setitem(sys.modules, "sounddevice", sounddevice)
    run("live_microphone.py", monkeypatch)
    *_, guess, best, _, _ = capsys.readouterr().out.splitlines()
    assert (guess, best[5:]) == ("So far: Greensleeves", "Greensleeves")


def test_the_method_of_ones_own_is_evaluated(tmp_path, monkeypatch, capsys):
    songs = "".join(f'"{row.path}","{row.song}"\n' for row in demo.write_tunes(tmp_path))
    (tmp_path / "songs.csv").write_text(f"path,song\n{songs}", encoding="utf-8")
    (tmp_path / "hum.wav").write_bytes(demo.synthesised_hum())
    (tmp_path / "queries.csv").write_text(f"path,song\nhum.wav,{demo.HUMMED}\n")
    run("own_method.py", monkeypatch, tmp_path)
    assert capsys.readouterr().out.count("MRR 1.000") == 2


@pytest.mark.skipif(not os.environ.get("CI"), reason="slow; set CI=true")
def test_they_pass_mypy_against_the_wheel(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(installed := tmp_path / "site-packages")
    (wrong := tmp_path / "wrong.py").write_text("import humdex\nhumdex.Library().search(top='3')")
    command = [sys.executable, "-m", "mypy", "--strict", "--config-file=", "-v", wrong, EXAMPLES]
    environment = os.environ | {"PYTHONPATH": str(installed)}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    faulty = {line.partition(":")[0] for line in done.stdout.splitlines() if ": error:" in line}
    assert faulty == {"wrong.py"}, done.stdout
    assert str(installed / "humdex" / "__init__.py") in done.stderr
