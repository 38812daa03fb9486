"""A recording with the files that lie beside it: an album's tracks, and lyrics."""

import math
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from humdex.errors import InputError
from humdex.formats.audio.cue_sheets import read_cue_sheet
from humdex.formats.audio.recording import Mark, Recording
from humdex.formats.audio.tags import with_tags
from humdex.formats.content import LyricLine, Piece
from humdex.formats.limits import MAX_SIDECAR_BYTES, MAX_TRACKS, check_count
from humdex.formats.source import Source, spelling_of
from humdex.formats.text import printable

SIDECAR_SUFFIXES = (".cue", ".lrc")
_LONGEST_LEAD_IN = 30  # seconds before the first track; more is a hidden track


class Sidecars(NamedTuple):
    """The files beside a recording that say something of it."""

    cue_sheet: Path | None = None
    lyrics: Path | None = None


def find_sidecars(files: Iterable[Path]) -> dict[Path, Sidecars]:
    """Those of the `files` that have sidecars among the others. Only cue sheets are opened."""
    by_name: dict[tuple[Path, str], list[Path]] = defaultdict(list)
    sidecars = []
    for file in sorted(files):
        if file.suffix.lower() in SIDECAR_SUFFIXES:
            sidecars += [] if file.name.startswith("._") else [file]
        else:
            for name in {file.name, file.stem}:
                by_name[file.parent, spelling_of(name)].append(file)

    def named(folder: Path, *names: str) -> list[Path]:
        return next(filter(None, (by_name.get((folder, spelling_of(name))) for name in names)), [])

    sheets: dict[Path, Path] = {}
    lyrics: dict[Path, Path] = {}
    for sidecar in sidecars:
        if sidecar.suffix.lower() == ".lrc":
            lyrics |= dict.fromkeys(named(sidecar.parent, sidecar.stem), sidecar)
            continue
        try:
            listed = [PureWindowsPath(name) for name in read_cue_sheet(_text_of(sidecar))]
        except InputError:  # which is reported when its recording is read
            listed = [PureWindowsPath(sidecar.stem)]
        for each in listed:
            # A sheet outlives the WAV file that it was made for, and is renamed with its album.
            own = [sidecar.stem] if len(listed) == 1 else []
            for file in named(sidecar.parent, each.name, each.stem, *own):
                if file not in sheets or sidecar.stem in (file.stem, file.name):
                    sheets[file] = sidecar
    return {file: Sidecars(sheets.get(file), lyrics.get(file)) for file in sheets | lyrics}


def split_album(whole: Piece, path: Path, sidecars: Sidecars | None) -> Iterator[Piece]:
    """The tracks of a recording, or else the recording itself."""
    from humdex.formats.lyrics import read_lyrics
    from humdex.formats.tags import tagged

    recording = whole.content
    assert isinstance(recording, Recording)
    if sidecars is None:
        sidecars = Sidecars()
        with suppress(OSError):  # a folder may let its files be read and not be listed
            sidecars = find_sidecars(path.parent.iterdir()).get(path, sidecars)
    whole = replace(whole, lyrics=read_lyrics(_text_of(sidecars.lyrics)) or whole.lyrics)
    beside = _marks_for(path, read_cue_sheet(_text_of(sidecars.cue_sheet)))
    if len(beside) > 1 and (lost := [mark for mark in beside if math.isnan(mark.start)]):
        track = printable(lost[0].tags["track_number"][0].split()[0][:20])
        raise InputError(f"in its cue sheet, track {track} needs a time such as INDEX 01 03:45:00")
    by_start = {mark.start: mark for mark in beside or recording.marks}
    # A sheet for the whole album may lie beside a file that was cut short.
    marks = [by_start[at] for at in sorted(by_start) if at < (recording.duration or math.inf)]
    check_count(len(marks), MAX_TRACKS, "tracks")
    if len(marks) < 2:  # the file is one track, and its own tags come first
        tags = beside[0].tags if len(beside) == 1 else {}
        yield with_tags(whole, {name: tags[name] for name in tags if not getattr(whole, name)})
        return
    if marks[0].start > _LONGEST_LEAD_IN:
        marks.insert(0, Mark(0, {}))
    marks[0] = marks[0]._replace(start=0)
    album = tagged(whole, album=[whole.album, whole.title])
    album = replace(album, title=None, other_titles=(), track_number=None)
    for mark, end in zip(marks, [*(mark.start for mark in marks[1:]), None], strict=True):
        until = end or recording.duration
        stretch = Recording(recording.source, until and until - mark.start, mark.start, end)
        lyrics = tuple(
            LyricLine(text, start - mark.start)
            for text, start in whole.lyrics
            if start is not None and mark.start <= start < (end or math.inf)
        )
        yield with_tags(replace(album, content=stretch, lyrics=lyrics), mark.tags)


def _marks_for(path: Path, sheet: dict[str, list[Mark]]) -> list[Mark]:
    for name, marks in sheet.items():
        if len(sheet) == 1 or spelling_of(PureWindowsPath(name).stem) == spelling_of(path.stem):
            return marks
    return []


def _text_of(sidecar: Path | None) -> str:
    """To pass over one that cannot be read would take an album's tracks from a library."""
    try:
        return Source.from_path(sidecar).text(MAX_SIDECAR_BYTES) if sidecar else ""
    except InputError as error:
        if not (sidecar and os.path.isfile(sidecar)):  # noqa: PTH113
            return ""
        raise type(error)(f"{printable(sidecar.name)}: {error}") from error.__cause__
