"""The manual's examples run, and its commands and links are real."""

import re
import shlex
import shutil
from pathlib import Path

import click
import pytest
from test_cli import run

from humdex import demo, formats, methods
from humdex.cli import humdex

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def text_of(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def commands(text):
    """The arguments of each example that stands on a line of its own."""
    lines = re.findall(r"^(?:    |\$ )humdex (.*)", text, re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines]


def python_of(name):
    return "\n".join(re.findall(r"```python\n(.*?)```", text_of(name), re.DOTALL))


@pytest.fixture
def home(tmp_path, monkeypatch):
    """The files that the examples name. The hum is of Auld Lang Syne."""
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    monkeypatch.chdir(tmp_path)
    for folder in ("Music", "tunes", "hums", "live", "midi", "task"):
        Path(folder).mkdir()
    rows = demo.write_tunes(tmp_path / "Music")
    shutil.copy(rows[-1].path, "midi/YESTERDY.MID")
    Path("tunes/reels.abc").write_text("X:1\nT:Scales\nK:C\nCDEF GABc|cBAG FEDC|\n")
    hum = demo.synthesised_hum("Auld Lang Syne", slice(0, 16))
    for name in ("hum.m4a", "hum.wav", "hums/a.wav", "song.mp3"):  # files are read by content
        Path(name).write_bytes(hum)
    Path("live/yesterday.mp3").write_bytes(demo.synthesised_hum(rows[-1].song, slice(0, 8)))
    listed = re.search(r"    path,song.*?\n\n", text_of("guide.md"), re.DOTALL)[0]
    Path("songs.csv").write_text(listed)
    Path("task/songs.csv").write_text(
        f"path,song\n../Music/Auld Lang Syne.mid,a\n{rows[-1].path},b"
    )
    Path("task/queries.csv").write_text("path,song\n../hum.wav,a")
    return tmp_path


def test_the_guide_runs(home, library):
    for arguments in commands(text_of("guide.md")):
        globbed = [next(Path().glob(word)) if "*" in word else word for word in arguments]
        result = run(*globbed)
        if arguments == ["search", "hum.m4a"]:
            assert " 1. Auld Lang Syne" in result.stdout
    # The two that are listed, and the file that one of them is a copy of.
    assert [tune.title for tune in library.tunes("yesterday")] == ["Yesterday"] * 3


def test_the_feedback_page_runs(home, library):
    library.add("Music", workers=0)
    *confirming, undoing = commands(text_of("feedback.md"))
    for arguments in confirming:
        run(*arguments)
    (hum,) = library.confirmations()
    run(*undoing[:-1], hum.id)
    exec(python_of("feedback.md"), {"library": library})
    assert (hum.title, library.confirmations()) == ("Grandma's lullaby", [])


def test_the_python_page_runs(home, monkeypatch, capsys):
    monkeypatch.setattr(methods, "_methods", dict(methods._methods))
    exec(python_of("python.md"), {"__name__": __name__})
    printed = capsys.readouterr().out.splitlines()
    assert printed[1].startswith("Auld Lang Syne ")
    assert "id-7 {'mood': 'calm'}" in printed
    assert printed[-2].startswith("1.000")


def test_the_papers_page_runs(home, library):
    library.add("Music", workers=0)
    for arguments in commands(text_of("papers.md")):
        if arguments[0] == "search":
            assert " 1. " in run(*arguments).stdout
    samples = formats.read(home / "hum.wav")[0].content.samples(44100)
    exec(python_of("papers.md"), names := {"hum_samples": samples, "song_samples": samples})
    assert names["found"].value[0] > 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_options_and_links_exist(page):
    text = page.read_text(encoding="utf-8")
    for verb, rest in re.findall(r"(?:^    |\$ |`)humdex ([a-z]+)\b([^`\n#]*)", text, re.MULTILINE):
        known = {name for option in humdex.commands[verb].params for name in option.opts}
        assert set(re.findall(r"(?<![\w-])--[a-z][a-z\d-]*", rest)) <= {*known, "--help"}
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


@pytest.mark.parametrize("verb", humdex.commands)
def test_every_option_is_in_its_verbs_section(verb):
    common, *sections = re.split(r"(?m)^## ", text_of("cli.md"))
    (own,) = (text for text in sections if verb in text.partition("\n")[0].split(", "))
    named = set(re.findall(r"(?<![\w-])--[a-z][a-z\d-]*", common + own))
    options = (
        option for option in humdex.commands[verb].params if isinstance(option, click.Option)
    )
    assert {max(option.opts, key=len) for option in options} - named == set()
