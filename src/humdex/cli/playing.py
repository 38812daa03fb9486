"""Matches in the user's own player."""

import os
import shlex
import subprocess
from collections.abc import Iterable
from pathlib import Path

import click

from humdex.cache import cache_folder
from humdex.cli.arguments import check_folder_of
from humdex.cli.printing import full_title
from humdex.errors import HumdexError, UsageError
from humdex.formats.tables.playlists import Entry, is_written_playlist, write_playlist
from humdex.library import Library, Match
from humdex.library.search.presenting import excerpt

LONGEST_SECONDS = 300  # 53 MB


def play(library: Library, match: Match) -> None:
    """Players share no way to be told a time, so they are given a WAV file that starts at it."""
    tune, start = library.tune(match.tune), match.start or 0
    seconds = min(max(tune.duration - start, 1), LONGEST_SECONDS)
    file = cache_folder() / "playing.wav"  # it has to outlast us, and the next one replaces it
    file.parent.mkdir(parents=True, exist_ok=True)
    file.unlink(missing_ok=True)
    file.touch(0o600)
    file.write_bytes(excerpt(tune, library.line(match.line), start, seconds))
    if player := os.environ.get("HUMDEX_PLAYER", "").strip():
        command = [word.strip('"') for word in shlex.split(player, posix=os.name == "posix")]
        code = subprocess.call([*command, file], stdout=2)  # stdout is for results
    else:
        code = click.launch(str(file))
    if code:
        raise HumdexError(f"no player could open {file}; name one in HUMDEX_PLAYER")


def check_playlist_name(path: Path) -> None:
    check_folder_of(path)
    if path.exists() and path.stat().st_size and not is_written_playlist(path):
        raise UsageError(f"{path} exists, and humdex did not write it: choose another name")


def write_matches(library: Library, matches: Iterable[Match], path: Path) -> None:
    """Each from its matched moment. A score that is timed to a recording gives the recording."""
    entries = []
    for match in matches:
        tune = library.tune(match.tune)
        if file := tune.recording or tune.path:
            title, start = full_title(tune.title, tune.artist), match.start or 0
            end = None if tune.offset is None else tune.offset + tune.duration
            entries.append(Entry(file, title, tune.duration, (tune.offset or 0) + start, end))
    write_playlist(path, entries)
