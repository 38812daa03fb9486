"""Cue sheets and chapters: where the tracks of an album start."""

import math
import re

from humdex.formats.audio.recording import Mark
from humdex.formats.audio.tags import Tags, from_container

_COMMAND = re.compile(r"\s*(?:REM\s+)?(\w+)\s+(.*)", re.IGNORECASE)
# By the format, minutes:seconds:frames. People also type hours, decimals or no frames.
_INDEX = re.compile(
    r"""(?P<number>\d{1,2})\s+ (?:(?P<hours>\d{1,2}):(?=\d+:\d+[:.,]\d))?
    (?P<minutes>\d{1,4}):(?P<seconds>\d{1,2})
    (?: :(?P<frames>\d{1,2}) | [:.,](?P<decimals>\d{1,9}) )? (?!\S)""",
    re.VERBOSE,
)
_FRAMES = 75  # a second, on a compact disc
_OF_EITHER = {"SONGWRITER": "composer", "COMPOSER": "composer", "GENRE": "genre", "DATE": "year"}
_OF_ALBUM = _OF_EITHER | {"TITLE": "album", "PERFORMER": "album_artist"}
_OF_TRACK = _OF_EITHER | {"TITLE": "title", "PERFORMER": "artist"}


def read_cue_sheet(text: str) -> dict[str, list[Mark]]:
    """The tracks of each file that the sheet names. One whose time is unreadable starts at NaN."""
    tracks: list[tuple[str, Mark]] = []
    file, is_audio = "", False
    album: Tags = {}
    tags, names = album, _OF_ALBUM
    for line in text.splitlines():
        if not (command := _COMMAND.match(line[:2000])):
            continue
        word, value = command[1].upper(), command[2].strip()
        if word == "FILE":
            file = _unquoted(re.sub(r"\s[A-Za-z\d]+$", "", value))  # less its type: WAVE, MP3
        elif word == "TRACK":
            is_audio = "MODE" not in value.upper()  # a data track
            tags, names = album | {"track_number": [value]}, _OF_TRACK
            tracks += [(file, Mark(math.nan, tags))] * is_audio
        elif word in names:
            tags[names[word]] = [_unquoted(value)]
        elif word == "INDEX" and is_audio:
            index = _INDEX.match(value)
            if index and (int(index["number"]) == 1 or math.isnan(tracks[-1][1].start)):
                tracks[-1] = file, Mark(_seconds(index), tags)
    files: dict[str, list[Mark]] = {}
    for file, mark in tracks:
        files.setdefault(file, []).append(mark)
    return files


def _seconds(index: re.Match[str]) -> float:
    hours, minutes, seconds, frames = (
        int(index[name] or 0) for name in ("hours", "minutes", "seconds", "frames")
    )
    return (
        3600 * hours
        + 60 * minutes
        + seconds
        + frames / _FRAMES
        + float(f"0.{index['decimals'] or 0}")
    )


def _unquoted(value: str) -> str:
    """Text editors make quotes curly as they are typed."""
    quoted = re.fullmatch('["\u201c\u201e](.*?)["\u201c\u201d]?', value := value.strip())
    return quoted[1] if quoted else value


def embedded_marks(tags: Tags, chapters: list[tuple[float, dict[str, str]]]) -> tuple[Mark, ...]:
    """From a cue sheet in a file's tags, or else from its chapters."""
    sheet = read_cue_sheet(tags.get("cuesheet", [""])[0])
    if len(sheet) == 1:
        return tuple(mark for mark in next(iter(sheet.values())) if mark.start >= 0)
    return tuple(
        Mark(max(start, 0), {"track_number": [str(number)]} | from_container(own))
        for number, (start, own) in enumerate(chapters, 1)
    )
