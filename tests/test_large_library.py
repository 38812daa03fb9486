"""What a search does in a large library, with its budgets cut down to fit a small one."""

import os
from dataclasses import replace

import numpy as np
import pytest

from humdex import Library, Melody
from humdex.align.codes import END
from humdex.formats.tables import ListRow
from humdex.library import index
from humdex.library.index import columns
from humdex.library.search import streaming
from humdex.methods import get_method, shards
from humdex.methods.hum import HumMethod, embedding
from humdex.methods.hum.retrieve import LookupTable
from humdex.methods.hum.settings import SETTINGS

METHOD = get_method()


@pytest.fixture
def large(monkeypatch):
    """A pass keeps to six segments, the codes are read on threads, and pages are given up."""
    monkeypatch.setattr(HumMethod, "settings", replace(SETTINGS, segments=6))
    monkeypatch.setattr(shards, "RUN_BYTES", 1000)
    monkeypatch.setattr(columns, "RELEASED_BYTES", 0)


def add(library, music, numbers):
    library.add([music.write(f"tune{n:03}.mid", n) for n in numbers], workers=0)


def found(library, melody, **options):
    return int(library.search(melody, **options)[0].path.stem.removeprefix("tune"))


def files_of(library):
    return set(library.folder.glob("index/*/*.bin"))


def test_an_embedding_is_the_same_in_any_key(music):
    melody = music.melody(1)
    plain, moved, other = (
        METHOD.encode(line)["codes"]
        for line in (
            melody,
            Melody(melody.pitch + 7, melody.hop, notes=melody.notes),
            music.melody(2),
        )
    )
    assert np.mean(plain == moved) > 0.98
    assert np.mean(plain[:30] == other[:30]) < 0.1
    assert (plain[-1] == END).all()


def test_the_best_match_is_that_of_a_search_of_every_line(library, music, request):
    add(library, music, range(90))
    hums = {number: music.hum(number) for number in range(0, 90, 9)}
    everywhere = {number: library.search(hum)[0] for number, hum in hums.items()}
    request.getfixturevalue("large")
    for number, hum in hums.items():
        assert np.isfinite(library.rank(hum).by_line.start).sum() <= 6
        best = library.search(hum)[0]
        assert (best.song, best.start) == (everywhere[number].song, everywhere[number].start)
        assert found(library, hum) == number


@pytest.mark.parametrize("stretch", [0.3, 0.55, 0.8, 1.3, 1.8])
def test_any_tempo_passes(library, music, large, stretch):
    add(library, music, range(60))
    melody = music.melody(7)
    assert found(library, Melody(melody.pitch[200:] + 3, melody.hop * stretch)) == 7


def test_a_second_pass_rereads_only_the_likeliest_lines(library, music, large, monkeypatch):
    add(library, music, range(60))
    read, scores, melody = [], LookupTable.scores, music.melody(7)

    def counted(table, codes):
        read.append(len(codes))
        return scores(table, codes)

    monkeypatch.setattr(LookupTable, "scores", counted)
    monkeypatch.setattr(HumMethod, "settings", replace(HumMethod.settings, settled=np.inf))
    hum = Melody(melody.pitch[200:1100] + 3, melody.hop / 1.41)
    whole = library.rank(hum).by_line
    assert sum(read) == 5 * 60

    read.clear()
    monkeypatch.setattr(HumMethod, "settings", replace(HumMethod.settings, codes_reread=1500))
    narrowed = library.rank(hum).by_line
    assert 60 < sum(read) < 2 * 60
    best = whole.score.argmax()
    assert (narrowed.score.argmax(), narrowed.start[best]) == (best, whole.start[best])
    assert found(library, hum) == 7


def test_odd_queries_still_get_their_songs(library, music, large):
    add(library, music, range(60))
    library.add_melody(Melody(np.full(3, 60.0), 0.01), "a click")
    tune = music.melody(5)
    assert found(library, Melody(tune.pitch[:350], tune.hop), from_start=True) == 5
    assert found(library, Melody(np.tile(tune.pitch, 4), tune.hop)) == 5
    for pitch in (np.repeat([60.0, 64.0], 55), np.random.default_rng(0).uniform(30, 100, 500)):
        matches = library.search(Melody(pitch, 0.01), top=40)
        assert len({match.song for match in matches}) == 40
        assert np.isfinite([(match.score, match.confidence) for match in matches]).all()


def test_it_follows_adds_and_removals_without_a_rebuild(library, music, large):
    add(library, music, range(60))
    files = files_of(library)
    for number in range(60, 66):
        add(library, music, [number])
        assert found(library, music.hum(number)) == number
    library.remove(music.folder / "tune003.mid")
    assert [found(library, music.hum(n)) == n for n in (2, 3, 4, 61)] == [True, False, True, True]
    assert files_of(library) == files


def test_another_song_encoder_gets_an_index_of_its_own(library, music, monkeypatch):
    add(library, music, range(5))
    files = files_of(library)
    monkeypatch.setattr(embedding, "checksum", lambda: 0)
    with Library() as reopened:
        assert found(reopened, music.hum(3)) == 3
    assert len(files_of(library) - files) == len(files)


def test_only_idle_indexes_of_our_own_are_dropped(tmp_path):
    folders = [tmp_path / index.FOLDER / name for name in ("a" * 16, "b" * 16, "my cards")]
    for folder in folders:
        folder.mkdir(parents=True)
    for folder in folders[1:]:
        os.utime(folder, (0, 0))
    index.drop_idle(tmp_path, but=get_method())
    assert [folder.exists() for folder in folders] == [True, False, True]


def test_an_add_after_a_quiet_month_keeps_the_default_index(library, music):
    library.add(music.fill(2), workers=0)
    before = files_of(library)
    for folder in (library.folder / index.FOLDER).iterdir():
        os.utime(folder, (0, 0))
    library.add(music.folder, workers=0)
    assert files_of(library) == before


def test_variants_of_a_method_share_its_open_index(library, music):
    add(library, music, [1])
    first, other = (library.searcher.snapshot(m) for m in (HumMethod(), streaming._FirstPass()))
    assert first is other


def test_remembered_names_follow_other_writers(library, music):
    assert (library.count_songs(), library.songs()) == (0, [])
    path = music.write("one.mid", 1)
    library.add(ListRow(path, "one", "Alpha"), workers=0)
    assert (library.count_songs(), library.songs("alpha")) == (1, ["one"])
    with Library() as other:
        other.add(ListRow(path, "one", "Beta"), workers=0)
        assert (library.songs("alpha"), library.songs("beta")) == ([], ["one"])
        other.remove("one")
    assert (library.count_songs(), library.songs()) == (0, [])
