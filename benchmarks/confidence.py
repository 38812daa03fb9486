"""Whether "sure" holds: for real hums with and without their song, for non-tunes, and in groups."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.harness import Row
from benchmarks.sung import right_that_are_sure, sure_that_are_right
from benchmarks.support.folds import copy_of, heard, out_of_fold, search_out_of_fold
from benchmarks.support.sounds import RATE, non_tunes
from humdex import InputError, Library, Melody, Result
from humdex.evaluation import Task, cache_folder, read_queries
from humdex.formats.tables import ListRow
from humdex.methods.hum import HumMethod
from humdex.parallel import map_in_threads

HUM_SECONDS = 8
OTHER_FILES = 1500
IN_LAKH = ("falling", "everlong", "takeonme")  # songs of `pop`


def run(data: Path) -> Iterator[Row]:
    for name in ("jang", "ioacas", "recordings"):
        yield from real_hums(Task.read(data / "tasks" / name))
    yield from strangers(data)
    yield from versions(data)


def _sure(results: Sequence[Result | InputError]) -> int:
    return sum(isinstance(result, Result) and result.verdict == "sure" for result in results)


def real_hums(task: Task) -> Iterator[Row]:
    name, alone, with_twins = f"`{task.folder.name}`", [], []
    with task.open_library() as library:
        results = search_out_of_fold(library, task.queries)
        yield Row(f"{name}: sure answers that are right", sure_that_are_right(results), "%")
        yield Row(f"{name}: right answers that are sure", right_that_are_sure(results), "%")
        for fold in "012":
            hums = heard([query for query in task.queries if query.extra["song_fold"] == fold])
            songs = {query.song for query, _ in hums}
            twins = {twin for song in songs for twin in _twins(library, song)}
            with copy_of(library) as copy:

                def search(hum: tuple[ListRow, Melody], copy: Library = copy) -> Result:
                    return copy.search(hum[1], method=out_of_fold(HumMethod(), hum[0]))

                for removed, answers in ((songs, with_twins), (twins, alone)):
                    copy.remove(*removed)
                    answers += map_in_threads(search, hums)
    for what, answers in (("song", with_twins), ("song and its twins", alone)):
        yield Row(
            f"{name}: sure, with the {what} removed", 100 * _sure(answers) / len(answers), "%"
        )


def _twins(library: Library, song: str) -> set[str]:
    """The songs that `similar` finds for it, or that the opening of a version is sure of."""
    twins = {match.song for match in library.similar(song) if match.confidence >= 0.5}
    for tune in library.tunes(song):
        line = library.lines(tune.id)[0]
        opening = line[line.voiced.argmax() :][: round(2 * HUM_SECONDS / line.hop)]
        if notes := line.notes:
            opening = Melody.from_notes(notes[notes.start < notes.start[0] + HUM_SECONDS])
        ranking = library.rank(opening)
        likely = ranking.tunes[ranking.scores > HumMethod.settings.settled]
        twins |= {library.tune(int(other)).song for other in likely}
    return twins - {song}


def strangers(data: Path) -> Iterator[Row]:
    """Sounds that are no tune, and whole records that the library lacks."""
    sounds = [(samples, RATE) for _, samples in non_tunes()]
    files = sorted(data.glob("jamendo/*.*")) + sorted(data.glob("ultrastar/*/audio.*"))
    files += sorted(data.glob("pop/*.mp3"))
    files = [path.resolve() for path in files]
    records = dict(zip(files, read_queries([ListRow(path) for path in files]), strict=True))
    with Library(cache_folder() / "five") as library:
        library.add(sorted(data.glob("essen/*.mid"))[:5])
        yield from _strangers(library, sounds, records)
    for name in ("recordings", "jang"):
        with Task.read(data / "tasks" / name).open_library() as library:
            yield from _strangers(library, sounds, records)
    covers = {
        row.path.resolve() for row in Task.read(data / "tasks/pop").songs if row.song in IN_LAKH
    }
    with Task.read(data / "tasks/clips-lakh").open_library() as library:
        yield from _strangers(library, sounds, {k: records[k] for k in records.keys() - covers})


def _strangers(library: Library, sounds: list, by_path: dict) -> Iterator[Row]:
    indexed = set(library.files())
    records = [melody for path, melody in by_path.items() if path not in indexed]
    among = f"among {library.count_songs():,} songs"
    answers = list(library.search_many(sounds))
    yield Row(f"of {len(sounds)} non-tunes, sure {among}", _sure(answers), "")
    refused = sum(isinstance(answer, InputError) for answer in answers)
    yield Row("those said to have no melody", refused, "")
    answers = list(library.search_many(records))
    yield Row(f"of {len(records)} absent records, sure {among}", _sure(answers), "")


def versions(data: Path) -> Iterator[Row]:
    """`clips-lakh` with each file a song of its own, as in a folder that nobody has labelled."""
    task = Task.read(data / "tasks/clips-lakh")
    wanted = {query.song for query in task.queries}
    others = [row for row in task.songs if row.song not in wanted]
    rows = [row for row in task.songs if row.song in wanted] + others[:: len(others) // OTHER_FILES]
    truth = {str(number): row.song for number, row in enumerate(rows)}
    with Library(cache_folder() / "versions") as library:
        library.add([ListRow(row.path, str(n)) for n, row in enumerate(rows)], refresh=True)
        answers = library.search_many([query.path for query in task.queries], top=30)
        found = [
            (q.song, a) for q, a in zip(task.queries, answers, strict=True) if isinstance(a, Result)
        ]
    right = [answer for song, answer in found if truth[answer[0].song] == song]
    sure = [(song, answer) for song, answer in found if answer.verdict == "sure"]
    members = [truth[m.song] == song for song, answer in sure for m in answer if m.group == 1]
    ungrouped = 100 * np.mean([answer[0].confidence >= 0.9 for answer in right])
    what = "each file a song: right answers that are sure"
    yield Row(what, 100 * _sure(right) / len(right), "%", "without groups", ungrouped)
    yield Row("sure answers that are right", 100 * _sure(right) / len(sure), "%")
    yield Row(f"of {len(members)} members of their groups, the song", 100 * np.mean(members), "%")
