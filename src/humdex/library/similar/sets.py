"""The sets of songs in a library that share a tune.

Each version is searched for by a few excerpts, among the versions that are longer, and compared
closely only with those that it hits. What is found is kept beside the index, so that a run which
was stopped, or one after an `add`, does only what is new.
"""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from humdex.formats.tables import write_csv
from humdex.library.index import Snapshot
from humdex.library.paths import AnyPath, as_path
from humdex.library.records import Tune
from humdex.library.similar.links import Links
from humdex.library.similar.sources import Progress, open_index
from humdex.library.store import catalogue
from humdex.parallel import map_in_threads

if TYPE_CHECKING:
    from humdex.library import Library

SAVE_SECONDS = 10


@dataclass(frozen=True)
class SongSet:
    """Songs that share a tune."""

    tunes: tuple[Tune, ...]
    """A version of each song, in the order of their names."""

    @property
    def songs(self) -> list[str]:
        return [tune.song for tune in self.tunes]

    def to_json(self) -> dict[str, Any]:
        return {"songs": self.songs, "tunes": [tune.to_json() for tune in self.tunes]}


def find_sets(library: "Library", *, progress: Progress | None = None) -> list[SongSet]:
    """The largest set first. `progress` counts versions; an error from it stops the work."""
    from humdex.methods.hum.versions import cluster, find_versions, fingerprint

    snapshot, search = open_index(library)
    entries, codes = snapshot.entries, snapshot.corpus["codes"]
    keys, version_of = _versions(snapshot)
    # One entry for each line of each version.
    firsts = np.flatnonzero(np.diff(entries["tune"], prepend=-1))
    chosen = entries["tune"][firsts[np.unique(version_of[firsts], return_index=True)[1]]]
    lines = np.flatnonzero(np.isin(entries["tune"], chosen))
    lines = lines[np.argsort(snapshot.rows[lines], kind="stable")]
    rows, versions = snapshot.rows[lines], version_of[lines]
    lengths = np.zeros(len(keys), np.int64)
    np.maximum.at(lengths, versions, (codes.ends - codes.starts)[rows])
    place = np.argsort(np.argsort(-lengths, kind="stable"))

    links = Links.open(library.folder, fingerprint(search), keys)

    def links_of(version: int) -> dict[int, float]:
        rivals = (place < place[version]) & links.uncompared(version)
        if not (among := rivals[versions]).any():
            return {}
        melodies = library.lines(int(chosen[version]))
        return find_versions(search, melodies, rows[among], versions[among])

    waiting, saved = links.waiting(), time.monotonic()
    try:
        answers = map_in_threads(links_of, waiting)
        for done, (version, found) in enumerate(zip(waiting, answers, strict=True), 1):
            links.put(version, found)
            if time.monotonic() - saved > SAVE_SECONDS:
                links.save()
                saved = time.monotonic()
            if progress:
                progress(len(keys) - len(waiting) + done, len(keys))
    finally:
        if waiting:
            links.save()

    members = list(_sets(entries[firsts], version_of[firsts], cluster(links.pairs)))
    with library.database.reading() as db:
        tunes = catalogue.tunes_by_id(db, (tune for some in members for tune in some))
    sets = [
        sorted((tunes[t] for t in some if t in tunes), key=lambda t: t.song) for some in members
    ]
    sets.sort(key=lambda some: (-len(some), [tune.song for tune in some]))
    return [SongSet(tuple(some)) for some in sets if len(some) > 1]


def write_song_list(library: "Library", sets: Iterable[SongSet], path: AnyPath) -> None:
    """A list with which `add` would make each set one song. Tunes with no file have no row."""
    rows = []
    for found in sets:
        versions = {song: [t for t in library.tunes(song) if t.path] for song in found.songs}
        # Under the name of a song that cannot be listed, the others join it.
        name = min(found.songs, key=lambda song: (bool(versions[song]), len(song)))
        rows += [(t.source, name, t.title, t.artist) for own in versions.values() for t in own]
    with as_path(path).open("w", encoding="utf-8", newline="") as stream:
        write_csv(stream, ("path", "song", "title", "artist"), rows)


def _versions(snapshot: Snapshot) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Tunes with the same lines count as one. Gives their keys, and each entry's place in those."""
    is_first = np.diff(snapshot.entries["tune"], prepend=-1) != 0
    sums = np.add.reduceat(snapshot.entries["checksum"], np.flatnonzero(is_first))
    keys, versions = np.unique(sums, return_inverse=True)
    return keys, versions[np.cumsum(is_first) - 1]


def _sets(
    tunes: NDArray[np.void], versions: NDArray[np.int64], pairs: Iterable[tuple[int, int]]
) -> Iterator[list[int]]:
    """For each set of linked versions, one tune of each song that has one of them."""
    leaders = list(range(int(versions.max()) + 1))

    def leader(version: int) -> int:
        while leaders[version] != version:
            leaders[version] = leaders[leaders[version]]
            version = leaders[version]
        return version

    same_song = np.flatnonzero(np.diff(tunes["song"]) == 0)
    for one, other in (*pairs, *zip(versions[same_song], versions[same_song + 1], strict=True)):
        leaders[leader(one)] = leader(other)
    found: dict[int, dict[int, int]] = {}
    for (song, tune, *_), version in zip(tunes.tolist(), versions.tolist(), strict=True):
        found.setdefault(leader(version), {}).setdefault(song, tune)
    return (list(songs.values()) for songs in found.values() if len(songs) > 1)
