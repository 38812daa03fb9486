"""Finding the files to add."""

import os
import re
import stat
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from humdex.errors import InputError
from humdex.formats import (
    PLAYLIST_SUFFIXES,
    SIDECAR_SUFFIXES,
    Sidecars,
    find_sidecars,
    read_playlist,
)
from humdex.formats.audio import SUFFIXES as AUDIO_SUFFIXES
from humdex.formats.tables import ListRow
from humdex.library.ingest.analysis import failure_of
from humdex.library.paths import split_tune_id
from humdex.library.records import Problem
from humdex.library.store.values import Found, Label

# Other names with a leading dot may be bands.
_SYSTEM_FOLDER = re.compile(
    r"""\.Trash(es|-\d+)? | \$RECYCLE\.BIN | [#@]recycle  # deleted files
    | \.git | \.stversions | \.zfs | [#.]snapshots? | @Recently-Snapshot  # old versions
    | @eaDir | \.@__thumb  # thumbnails
    | lost\+found | System\ Volume\ Information  # at a drive's root, and closed to users
    | \.(Spotlight|DocumentRevisions)-V100 | \.fseventsd | \.TemporaryItems""",
    re.IGNORECASE | re.VERBOSE,
)


_Beside = dict[str, tuple[Sidecars, int]]
"""By the name of a file: its sidecars, and a number that changes when they do."""


def find_files(
    rows: Iterable[ListRow], label: Label, *, but: Collection[str]
) -> Iterator[Found | Problem]:
    """The files that the rows name, and those in their folders, `but` for these real paths."""
    finder = _Finder(but)
    for row in rows:
        yield from finder.at(row.path, _label_of(row).over(label) if has_label(row) else label)


def has_label(row: ListRow) -> bool:
    return bool(row.song or row.title or row.artist or row.extra)


def _label_of(row: ListRow) -> Label:
    metadata = {name: value for name, value in row.extra.items() if value}
    return Label.of(row.song, row.title, row.artist, metadata=metadata)


class _Finder:
    def __init__(self, but: Collection[str]) -> None:
        self._but = but
        self._real, self._beside = cache(os.path.realpath), cache(_sidecars_in)

    def at(self, path: Path, label: Label, *, listed: bool = False) -> Iterator[Found | Problem]:
        """A playlist that is itself `listed` in one is not followed."""
        try:
            status = path.stat()
        except OSError as error:
            yield self._tune(path, label) or Problem(path, failure_of(error).reason)
            return
        except ValueError:
            yield Problem(path, "not a valid path")
            return
        suffix = path.suffix.lower()
        if stat.S_ISDIR(status.st_mode):
            yield from _walk(self._real(path), label, set(self._but))
        elif not stat.S_ISREG(status.st_mode):
            yield Problem(path, "not a regular file")
        elif suffix in PLAYLIST_SUFFIXES and not listed:
            yield from self._playlist(path, label)
        elif suffix in SIDECAR_SUFFIXES and (owners := self._owners(path)):
            for owner in owners:
                yield from self.at(owner, label, listed=True)
        else:
            name = path.name
            folder = self._real(str(path).removesuffix(name))  # `parent` costs as much as `stat`
            file = folder.removesuffix(os.sep) + os.sep + name
            yield _found(file, folder, status, label, self._beside(folder).get(name), named=True)

    def _tune(self, path: Path, label: Label) -> Found | None:
        """For an id, such as `reels.abc#22`."""
        file, number = split_tune_id(path)
        if number is None or not os.path.isfile(file):  # noqa: PTH113
            return None
        found = (one for one in self.at(file, Label(), listed=True) if isinstance(one, Found))
        return next((one._replace(tunes={number: label}, whole=False) for one in found), None)

    def _playlist(self, path: Path, label: Label) -> Iterator[Found | Problem]:
        try:
            playlist = read_playlist(path)
        except InputError as error:
            yield Problem(path, str(error))
            return
        for file in playlist.files:
            yield from self.at(file, label, listed=True)
        if count := len(playlist.addresses):
            yield Problem(path, f"left out its entries that are streams, and no files: {count:,}")

    def _owners(self, sidecar: Path) -> list[Path]:
        """The recordings that a cue sheet or an .lrc file speaks of."""
        folder = self._real(sidecar.parent)
        files = self._beside(folder).items()
        named = (Path(folder, n) for n, (own, _) in files if Path(folder, sidecar.name) in own)
        return [file for file in named if file.suffix.lower() in AUDIO_SUFFIXES]


def _sidecars_in(folder: str, names: Collection[str] | None = None) -> _Beside:
    try:
        names = os.listdir(folder) if names is None else names  # noqa: PTH208
    except OSError:  # a folder may let its files be read and not be listed
        return {}
    if not any(name.lower().endswith(SIDECAR_SUFFIXES) for name in names):
        return {}
    found = find_sidecars(Path(folder, name) for name in names)
    return {file.name: (sidecars, _stamp(sidecars)) for file, sidecars in found.items()}


def _stamp(sidecars: Sidecars) -> int:
    facts = []
    for path in filter(None, sidecars):
        with suppress(OSError):
            status = path.stat()
            facts.append((status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return zlib.crc32(repr(facts).encode())


def _walk(top: str, label: Label, seen: set[str]) -> Iterator[Found | Problem]:
    pending = [(top, top, -1)]
    while pending:
        folder, root, device = pending.pop()
        if folder in seen:
            continue
        seen.add(folder)
        try:
            if (own_device := Path(folder).stat().st_dev) != device:
                root = folder
            with os.scandir(folder) as scan:
                entries = sorted(scan, key=lambda entry: entry.name)
        except OSError as error:
            yield Problem(Path(folder), failure_of(error).reason)
            continue
        below, beside = [], _sidecars_in(folder, [entry.name for entry in entries])
        for entry in entries:
            try:
                status = entry.stat()
            except OSError as error:
                if not entry.is_symlink():  # a link to nowhere holds no music
                    yield Problem(Path(entry.path), failure_of(error).reason)
                continue
            if stat.S_ISREG(status.st_mode) and entry.path not in seen:
                yield _found(entry.path, root, status, label, beside.get(entry.name), named=False)
            elif stat.S_ISDIR(status.st_mode) and not _SYSTEM_FOLDER.fullmatch(entry.name):
                real = os.path.realpath(entry.path)  # `is_symlink` misses Windows' junctions
                below.append((real, root, own_device if real == entry.path else -1))
        pending += reversed(below)


def _found(
    path: str,
    root: str,
    status: os.stat_result,
    label: Label,
    beside: tuple[Sidecars, int] | None,
    *,
    named: bool,
) -> Found:
    """Only ever compared. A file from Windows can be dated 1601, which SQLite could not hold."""
    mtime, ctime = status.st_mtime_ns % 2**63, status.st_ctime_ns % 2**63
    inode = (status.st_ino ^ (status.st_dev << 32)) % 2**63 if status.st_ino else None
    return Found(path, root, status.st_size, mtime, ctime, inode, label, named, *(beside or ()))
