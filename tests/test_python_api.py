"""What a program may rely on: its own ids, clear errors, JSON, and a reference that is true."""

import dataclasses
import doctest
import inspect
import io
import json
import os
import re
import shutil
import typing
from pathlib import Path

import numpy as np
import pytest

import humdex
from humdex import (
    InputError,
    Library,
    LimitError,
    Melody,
    Notes,
    UsageError,
    demo,
    formats,
    methods,
    pitch,
)
from humdex.formats.synthesis import synthesise, wav_bytes

REFERENCE = (Path(__file__).parents[1] / "docs" / "reference.md").read_text(encoding="utf-8")
PUBLIC = {name: getattr(humdex, name) for name in humdex.__all__}
DOCUMENTED = {name: thing for name, thing in PUBLIC.items() if inspect.isfunction(thing)} | {
    "Library": Library,
    "Evaluation.against": humdex.Evaluation.against,
    **{f"Library.{name}": thing for name, thing in inspect.getmembers(Library) if name[0] != "_"},
}
QUICK = {"workers": 0, "extractor": "voice"}


@pytest.mark.parametrize("form", ["bytes", "file", "samples", "pair"])
def test_music_without_a_path_comes_back_under_the_callers_id(library, music, form):
    samples = synthesise(music.melody(1), 8000)[:112_000]
    wav = wav_bytes(samples, 8000)
    given = {"bytes": wav, "file": io.BytesIO(wav), "samples": 3 * samples, "pair": (samples, 8000)}
    own = {"song": "../7", "title": "Mine", "metadata": {"tags": ["é", 1.5], "note": ""}}
    assert library.add(given[form], rate=8000 if form == "samples" else None, **own, **QUICK).ok
    match = library.search(io.BytesIO(wav))[0]
    assert {name: getattr(match, name) for name in own} == own
    assert library.tune(match.tune).recording.is_relative_to(library.folder)
    assert library.remove("../7") == 1
    assert not list((library.folder / "added").iterdir())


def test_the_same_bytes_are_one_version_of_a_song_and_may_be_two_songs(library, music):
    data = music.write("a.mid", 1).read_bytes()
    for song in "aab":
        library.add(data, song=song, name="../Air?.mid", **QUICK)
    assert sorted((tune.song, tune.title) for tune in library.tunes()) == [
        ("a", "Air_"),
        ("b", "Air_"),
    ]
    library.remove("a")
    assert library.tunes("b")[0].path.read_bytes() == data


def test_a_copy_of_a_library_deletes_only_its_own_files(library, music, tmp_path):
    library.add(music.write("a.mid", 1).read_bytes(), song="a", **QUICK)
    library.close()
    with Library(shutil.copytree(library.folder, tmp_path / "copy")) as copy:
        copy.remove("a")
    assert [len(list(each.folder.glob("added/*/*"))) for each in (library, copy)] == [1, 0]


def test_bad_bytes_are_a_problem_and_leave_nothing(library):
    report = library.add(b"MThd", io.BytesIO(), song="a", **QUICK)
    assert (report.ok, len(report.problems), library.problems()) == (False, 2, [])
    assert not list((library.folder / "added").iterdir())
    with pytest.raises(LimitError):
        library.add(b"MThd", metadata={"text": "x" * 70_000})


@pytest.mark.parametrize(
    "call",
    """Library(5); add(None); add(5); add(np.zeros(9)); add([0.1], rate="8k"); add(hum)
    add(io.StringIO("x")); add("a", song=7); add("a", metadata=[1]); add("a", metadata={"a": {1}})
    add("a", metadata={"a": np.nan}); add("a", workers="2"); add("a", progress=1)
    add("a", extractor=3); add_melody([60], "a"); add_melody(hum, 1); borrow_recordings("a")
    search(None); search(np.zeros(9)); search([[1], [1, 2]], 8000); search(hum, top="3")
    search(hum, top=1.5); search(hum, method=3); search(hum, method=type(get_method()))
    search(hum, where=5); search(hum, where={"year": None}); search(hum, words=["a"])
    search(hum, method="os:getcwd"); search(hum, extractor="os:getcwd"); search_many(5)
    search_many([hum], threads="2"); search_notes(5); search_contour(None); rank("a"); prepare(1)
    stream("a"); stream(8000, top=0); stream(8000, where="a=b"); similar(5); similar(hum, top="1")
    timeline(5); confirm(hum, None); remove(5); remove(["a"]); trash(None); restore("a"); songs(5)
    page(limit=0); page(after="x"); page(offset=-1); tunes(5); tunes_in(None); tune("1")
    lines(None); line(1.5); relocate(1, "."); backup(None); setting(1); set_setting("a", {1})
    evaluate(None); get_method(5); get_method("pls", share=[1]); register_method(int)
    register_extractor(5); read_melody(5); Melody("a", 1); Melody([60], "a"); Melody(None, 1)
    Melody.from_hz(["a"], 1); Melody.from_notes([60]); Notes("a", 1, 2)""".replace(
        "\n    ", "; "
    ).split("; "),
)
def test_misuse_is_a_usage_error(library, music, call):
    library.add_melody(music.melody(1), "a")
    names = {name: getattr(library, name) for name in dir(Library)} | PUBLIC
    with pytest.raises(UsageError):
        eval(call, names | {"hum": music.hum(1), "np": np, "io": io, "Notes": Notes})


def test_every_result_turns_into_json(library, music):
    report = library.add(music.fill(3), "gone.mid", metadata={"a": 1}, workers=0)
    found = library.search(music.hum(1))
    results = [report, found, found[0], library.page(), library.summary(), library.tunes()[0]]
    results += [library.similar(music.melody(1)), library.trash(found[0].song)]
    for result in results:
        assert json.loads(json.dumps(result.to_json(), allow_nan=False)) == result.to_json()


@pytest.mark.parametrize("name", PUBLIC)
def test_the_reference_has_every_public_name(name):
    thing = PUBLIC[name]
    if typing.get_origin(thing) or not inspect.isclass(thing) or issubclass(thing, Exception):
        assert re.search(rf"`{name}\b", REFERENCE)
        return
    (section,) = (text for text in REFERENCE.split("\n## ") if text.startswith(f"{name}\n"))
    ours = [cls for cls in thing.__mro__ if cls.__module__.startswith("humdex")]
    members = {member for cls in ours for member in (*vars(cls), *inspect.get_annotations(cls))}
    missing = {m for m in members if m[0] != "_" and not re.search(rf"`{m}\b", section)}
    assert not missing


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    (folder / "Music").mkdir()
    rows = demo.write_tunes(folder / "Music")
    hum = demo.synthesised_hum("Auld Lang Syne", slice(0, 16))
    for name in ("hum.wav", "song.wav", "MIR-QBSH-corpus/waveFile/year/person/1.wav"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(hum)
    (midi := folder / "MIR-QBSH-corpus" / "midiFile").mkdir()
    shutil.copy(folder / "Music" / "Auld Lang Syne.mid", midi / "1.mid")
    humdex.build_task("mir-qbsh", midi.parent, output=folder / "task")
    return folder, [dataclasses.replace(row, path=Path("Music", row.path.name)) for row in rows]


@pytest.mark.parametrize("name", DOCUMENTED)
def test_a_docstring_names_its_arguments_and_its_example_runs(
    name, prepared, library, tmp_path, monkeypatch
):
    thing, text = DOCUMENTED[name], inspect.getdoc(DOCUMENTED[name])
    if callable(thing) and not re.search("options.* as for `search`", text, re.DOTALL):
        for argument in inspect.signature(thing).parameters.keys() - {"self"}:
            assert re.search(rf"\b{argument}[:`]", text), argument
    monkeypatch.chdir(shutil.copytree(prepared[0], tmp_path / "home"))
    monkeypatch.setattr(methods, "_methods", dict(methods._methods))
    monkeypatch.setattr(pitch, "_registered", {})
    monkeypatch.setattr("humdex.library.ingest.workers.count_cores", lambda: 0)
    library.add(prepared[1], workers=0, prepare=False)
    samples = formats.read(Path("hum.wav"))[0].content.samples(16000)
    names = {"library": library, "microphone": np.array_split(samples, 4), "os": os}
    names |= {"dataclasses": dataclasses, **PUBLIC}
    if "match." in text:
        names["match"] = library.search(Melody.from_notes(demo.notes_of("Auld Lang Syne")))[0]
    example = doctest.DocTestParser().get_doctest(text, names, name, None, 0)
    failed, tried = doctest.DocTestRunner(verbose=False).run(example)
    assert (failed, tried > 0) == (0, True)


@pytest.mark.parametrize(
    ("name", "kept"),
    [
        ("../../up.mid", "up.mid"),
        ("C:\\Music\\what?.mid", "what_.mid"),
        ("con.mid", "_con.mid"),
        ("..", "untitled"),
        ("é" * 300 + ".mid", "é" * 100 + ".mid"),
    ],
    ids=range(5),
)
def test_bytes_are_kept_under_a_name_that_any_system_can_store(library, music, name, kept):
    library.add(music.write("tune.mid", 1).read_bytes(), name=name, workers=0)
    (path,) = library.files()
    assert (path.parents[2], path.name) == (library.folder, kept)


def test_two_common_slips_are_named(library, music):
    library.add(path := music.write("a.mid", 0), workers=0)
    with path.open("rb") as file:
        library.search(file)
        with pytest.raises(UsageError, match=r"seek\(0\)"):
            library.search(file)
    with pytest.raises(InputError, match="from_hz"):
        library.search(Melody(np.repeat([262, 294, 330, 262, 349], 50), 0.01))
