"""The songs and hums that the matcher learns from."""

import random
from dataclasses import dataclass
from pathlib import Path

from humdex import formats
from humdex.errors import InputError
from humdex.evaluation import Task, cache_folder
from humdex.formats.content import Audio, Piece, Score
from humdex.formats.tables import ListRow
from humdex.melody import Melody
from humdex.pitch import parts, voice
from training import rendered
from training.checkpoints import checkpoint

NO_FOLD = -1
POP_SONGS = 400  # from each of POP909 and Lakh


@dataclass(frozen=True)
class Song:
    name: str
    melody: Melody
    fold: int = NO_FOLD
    recording: Melody | None = None
    """What the extractor heard when the song was rendered to audio."""


@dataclass(frozen=True)
class Hum:
    song: str
    melody: Melody
    singer_fold: int
    song_fold: int
    source: str


def read_melody(path: Path) -> Melody | None:
    try:
        piece = formats.read(path)[0]
        content = piece.content if isinstance(piece, Piece) else None
        if isinstance(content, Audio):
            return voice.extract(content)[0]
    except InputError:
        return None
    return next(iter(parts.tune_lines(content)), None) if isinstance(content, Score) else content


def folds_of(query: ListRow) -> tuple[int, int]:
    """Singer and song. IOACAS has no singer column, but its file names begin with the singer."""
    singer = query.extra.get("singer_fold") or int(query.path.name.split("_")[0]) % 3
    return int(singer), int(query.extra["song_fold"])


def read_corpus(data: Path) -> tuple[list[Song], list[Hum]]:
    """Kept in the cache, since tracking the hums takes minutes."""
    hums = checkpoint(cache_folder() / "matcher" / "hums.pkl", lambda: read_hums(data))
    return read_songs(data, hums), hums


def read_hums(data: Path) -> list[Hum]:
    hums = []
    for source in ("jang-all", "ioacas"):
        for query in Task.read(data / "tasks" / source).queries:
            melody = read_melody(query.path)
            if melody and melody.voiced_duration > 2:
                hums.append(Hum(str(query.song), melody, *folds_of(query), source))
    return hums


def read_songs(data: Path, hums: list[Hum]) -> list[Song]:
    """The hums' songs, Essen's folk songs, and some pop."""
    paths = {
        str(row.song): row.path
        for source in ("jang-all", "ioacas")
        for row in Task.read(data / "tasks" / source).songs
    }
    for folder in ("pop909", "lakh"):
        files = sorted((data / folder).rglob("*.mid"))
        for path in random.Random(0).sample(files, POP_SONGS):
            paths[f"{folder}-{path.name.split('.')[0]}"] = path
    folds = {hum.song: hum.song_fold for hum in hums}
    melodies = {name: read_melody(path) for name, path in paths.items()}
    return [
        Song(name, melody, folds.get(name, NO_FOLD))
        for name, melody in melodies.items()
        if melody and len(melody.notes) >= 16
    ]


def read_recorded_songs(data: Path, cache: Path) -> list[Song]:
    songs = []
    for path, recording in rendered.hear(rendered.lakh_files(data, for_training=True), cache):
        if melody := read_melody(path):
            into = melody.notes.start - rendered.START
            notes = melody.notes[(into > 0) & (into < rendered.SECONDS)]
            if len(notes) >= 40:
                name = f"lakh-{path.name.split('.')[0]}"
                songs.append(Song(name, Melody.from_notes(notes), recording=recording))
    return songs
