"""A library of format 1 with a history: labels, hums, uploads and an unplugged drive."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from test_identity import files_of, retag, songs

from humdex import Library, Melody, demo
from humdex.library.store import migrations
from humdex.pitch import mix, voice

FIXTURE = Path(__file__).with_name("fixtures") / "collection-1.0.0"
LISTED = json.loads((FIXTURE / "listed.json").read_text())
ALLEGRO = "Orchestra - I. Allegro"

pytestmark = pytest.mark.skipif(os.name != "posix", reason="its paths are those of Linux")

# Dies as by kill -9 after so many steps of SQLite, with a cache so small that pages are on disk.
DYING = """
import os, sqlite3, sys
from humdex.library.store import migrations
left = int(sys.argv[1])
for folder in sys.argv[2:]:
    if os.fork():
        os.wait()
        left += int(sys.argv[1])
        continue
    def step():
        global left
        if not (left := left - 1):
            os._exit(9)
    db = sqlite3.connect(folder + "/library.db", isolation_level=None)
    db.execute("PRAGMA cache_size = 1")
    db.set_progress_handler(step, 100)
    migrations.migrate(db)
    os._exit(0)
"""


def listed(library):
    """In the fields that the old release had."""
    known = {name for tune in LISTED for name in tune}
    return [{k: v for k, v in tune.to_json().items() if k in known} for tune in library.tunes()]


def format_of(folder):
    with closing(sqlite3.connect(folder / "library.db")) as db:
        return db.execute("PRAGMA user_version").fetchone()[0]


@pytest.fixture
def old(tmp_path):
    with Library(shutil.copytree(FIXTURE / "library", tmp_path / "old")) as library:
        yield library


@pytest.fixture
def folder(old, tmp_path):
    """Its music, as if the old release had added it from there."""
    folder = shutil.copytree(FIXTURE / "music", tmp_path / "music")
    columns = [("files", "path"), ("files", "root"), ("tunes", "recording"), ("tunes", "song")]
    with closing(sqlite3.connect(old.database.path, isolation_level=None)) as db:
        for table, column in columns:
            moved = f"CAST(replace({column}, ?, ?) AS {'TEXT' if column == 'song' else 'BLOB'})"
            db.execute(f"UPDATE {table} SET {column} = {moved}", ("/collection/music", str(folder)))
    return folder


def add(library, *paths):
    return library.add(*paths, workers=0, prepare=False)


def hum_of(library, ending):
    (hum,) = (hum for hum in library.confirmations() if hum.song.endswith(ending))
    return hum


def test_it_reads_as_it_did_before_and_after_its_first_write(old):
    assert (listed(old), format_of(old.folder)) == (LISTED, 1)
    assert old.search(demo.synthesised_hum("Greensleeves", slice(2, 20), seed=5))[0].song == "green"
    assert old.prune() == 0
    assert (listed(old), format_of(old.folder)) == (LISTED, migrations.FORMAT)
    with old.database.reading() as db:
        assert db.execute("PRAGMA foreign_key_check").fetchall() == []
    highest = max(tune["tune"] for tune in LISTED) + 1  # it was removed
    assert old.add_melody(Melody([60.0], 1), "new").id == highest + 1


def test_a_reader_sees_what_another_has_migrated_and_written(old):
    assert old.count_songs() == len({tune["song"] for tune in LISTED})
    with Library(old.folder) as other:
        other.remove("green")
    assert "green" not in old.songs()


def test_it_opens_read_only(old):
    hum = demo.synthesised_hum("Greensleeves", slice(2, 20), seed=5)
    expected = old.search(hum)  # also imports all that another user could not
    with tempfile.TemporaryDirectory() as name:
        shutil.copy(FIXTURE / "library" / "library.db", name)
        for path in (Path(name), Path(name, "library.db")):
            path.chmod(0o555)
        user = os.geteuid()
        os.seteuid(user or 65534)  # root could write all the same
        try:
            with Library(name) as frozen:
                assert (listed(frozen), frozen.search(hum)) == (LISTED, expected)
        finally:
            os.seteuid(user)


def test_a_kill_during_the_migration_loses_nothing(tmp_path):
    folders = [shutil.copytree(FIXTURE / "library", tmp_path / str(n)) for n in range(40)]
    subprocess.run([sys.executable, "-c", DYING, "8", *folders], check=True)
    formats = [format_of(folder) for folder in folders]
    assert formats.count(1) > 10 and formats[-1] == migrations.FORMAT
    for folder in folders:
        with Library(folder) as library:
            library.set_setting("written", True)
        with Library(folder) as library:
            upload = "/collection/library/uploads/1/up.abc"
            moved = {upload: str(folder / "uploads/1/up.abc")}
            expected = {t["tune"]: t | {"path": moved.get(t["path"], t["path"])} for t in LISTED}
            assert {tune["tune"]: tune for tune in listed(library)} == expected


def test_wrongly_merged_songs_come_apart_without_a_new_extraction(old, folder, monkeypatch):
    for extractor in (mix, voice):
        monkeypatch.setattr(extractor, "extract", None)
    hum, before = hum_of(old, ALLEGRO), songs(old)
    assert add(old, folder).counts == {"unchanged": 10}
    parted = dict.fromkeys(["2.mp3", "4.mp3"], f"{ALLEGRO} (2)")
    assert songs(old) == before | parted
    assert files_of(old, hum) == [folder / name for name in parted]
    assert {tune.id for tune in old.tunes()} == {tune["tune"] for tune in LISTED}


def test_it_gains_tags_and_lyrics_without_a_new_extraction(old, folder, monkeypatch):
    for extractor in (mix, voice):
        monkeypatch.setattr(extractor, "extract", None)
    assert old.songs("allegro", where={"artist": "orchestra"}) == [ALLEGRO]
    hum = hum_of(old, "untagged.mp3")
    (folder / "untagged.lrc").write_text("[00:01.00]Morning bells are ringing")
    assert add(old, folder).ok
    assert old.songs(words="bells") == [hum.song]
    assert {tune.id for tune in old.tunes()} == {tune["tune"] for tune in LISTED}


def test_files_may_change_before_they_are_seen_again(old, folder, monkeypatch):
    sung, booked = hum_of(old, "untagged.mp3"), hum_of(old, "book.abc#2")
    monkeypatch.setattr(mix, "extract", lambda a: [m.resample(0.02) for m in voice.extract(a)])
    tagged = retag(folder / "untagged.mp3", folder / "named.mp3", title="Round", artist="Monks")
    book = folder / "book.abc"
    book.write_text(book.read_text().split("\n\n", 1)[1])
    (folder / "twin 2.mid").rename(folder / "twin 3.mid")
    assert add(old, folder).missing == 0
    assert files_of(old, sung) == [tagged]
    assert old.tune(booked.id).song == f"{book}#1"
    assert old.tune(old.tune(booked.id).rival).song == "green"
    assert [songs(old)[f"twin {n}.mid"] for n in (1, 3)] == ["twin 1", "twin 2"]


def test_its_uploads_are_found_where_it_lies_now(old):
    hum = hum_of(old, "up.abc")
    assert add(old, old.folder).counts["moved"] == 1
    assert files_of(old, hum) == [old.folder / "uploads" / "1" / "up.abc"]
