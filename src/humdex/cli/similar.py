"""The verb similar."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from humdex.cli import arguments
from humdex.cli.printing import (
    NEGLIGIBLE,
    clock,
    full_title,
    percent,
    plural,
    progress_bar,
    say,
    show,
    show_json,
    title_width,
)
from humdex.errors import InputError, LibraryError

if TYPE_CHECKING:
    from humdex.library import Library, Match
    from humdex.library.similar import Similar

_VERDICTS: dict[str | None, str] = {
    "not sure": "No song surely shares a melody with it.",
    "not in this library": "No song seems to share a melody with it.",
}


@click.command(short_help="Find the songs that share a melody.")
@click.argument("piece", type=arguments.FILE, required=False, metavar="[SONG_OR_FILE]")
@click.option("--top", type=click.IntRange(1), metavar="N", help="Songs to show: 10. Or sets: all.")
@arguments.json_option
@click.option(
    "--plot", type=arguments.FILE, metavar="PNG", help="Draw the passage that the best one shares."
)
@click.option("--play", is_flag=True, help="Play the best one from that passage.")
@click.option("--m3u", type=arguments.FILE, metavar="FILE", help="List both passages, in turn.")
@click.option(
    "--song-list", type=arguments.FILE, metavar="CSV", help="Write a list that groups the sets."
)
@arguments.extractor_option("the file")
@arguments.jobs_option
@arguments.library_option
def similar(
    piece: str | None,
    top: int | None,
    as_json: bool,
    plot: str | None,
    play: bool,
    m3u: str | None,
    song_list: str | None,
    extractor: str | None,
    jobs: int | None,
    folder: str | None,
) -> None:
    """Find the songs that share a melody with a song or a file. With neither, find all sets of
    songs that share a tune; that can be stopped, and goes on where it was.

    \b
      humdex similar memo.m4a
      humdex similar "Auld Lang Syne" --plot shared.png
      humdex similar --song-list covers.csv
    """
    if piece is None:
        if plot or play or m3u or extractor:
            raise click.UsageError("--plot, --play, --m3u and --extractor need a song or a file.")
        _show_sets(arguments.open_library(folder), top, as_json, song_list)
        return
    if song_list:
        raise click.UsageError("--song-list is for the whole library: give no song or file.")
    from humdex.cli import playing
    from humdex.cli.failures import naming
    from humdex.cli.plots import check_picture_name, plot_match
    from humdex.library import Result
    from humdex.library.similar import find_similar
    from humdex.pitch import QUERY_EXTRACTOR

    if plot:
        check_picture_name(Path(plot))
    if m3u:
        playing.check_playlist_name(Path(m3u))
    with naming(piece):
        try:
            library = arguments.open_library(folder)
            extractor = extractor or QUERY_EXTRACTOR
            found = find_similar(library, piece, top=top or 10, extractor=extractor)
        except (InputError, LibraryError) as error:
            if as_json:
                show_json({"query": piece, **Result.failure_json(error)})
            raise
    if as_json:
        show_json({"query": piece, **found.to_json()})
    else:
        _show_similar(found)
    if plot and found:
        plot_match(found.passage(found[0]), library.line(found[0].line), found[0], Path(plot))
    if m3u:
        _write_passages(library, found, piece, Path(m3u))
    if play and found:
        playing.play(library, found[0])


def _write_passages(library: "Library", found: "Similar", piece: str, path: Path) -> None:
    from humdex.formats.tables.playlists import Entry, write_playlist
    from humdex.library import Tune
    from humdex.library.paths import real_path, split_tune_id

    def entries(tune: Tune | None, start: float, end: float) -> list[Entry]:
        if tune is None:
            return [Entry(real_path(split_tune_id(piece)[0]), piece, end - start, start, end)]
        file, offset = tune.recording or tune.path, tune.offset or 0
        title = full_title(tune.title, tune.artist)
        return [Entry(file, title, end - start, offset + start, offset + end)] if file else []

    both = []
    for match in _worth_showing(found):
        both += entries(found.tune, match.query_start or 0, match.query_end or 0)
        both += entries(library.tune(match.tune), match.start or 0, match.end or 0)
    write_playlist(path, both)


def _worth_showing(found: "Similar") -> list["Match"]:
    return [m for m in found if found.verdict != "sure" or (m.confidence or 0) >= NEGLIGIBLE]


def _show_similar(found: "Similar") -> None:
    if heading := _VERDICTS.get(found.verdict):
        show(heading)
    shown = _worth_showing(found)
    width = title_width(shown)
    for rank, match in enumerate(shown, start=1):
        here = f"{clock(match.query_start or 0)}-{clock(match.query_end or 0)}"
        there = f"{clock(match.start or 0)}-{clock(match.end or 0)}"
        title, sure = full_title(match.title, match.artist), percent(match.confidence or 0)
        row = f"{rank:>2}. {title:<{width}}  {sure:>4}  {here} is its {there}"
        show(f"{row}  {match.source or ''}".rstrip())


def _show_sets(library: "Library", top: int | None, as_json: bool, song_list: str | None) -> None:
    from humdex.library.similar import find_sets, write_song_list

    if song_list:
        arguments.check_new(Path(song_list))  # it may be the list that holds the user's labels
    with progress_bar("Comparing") as advance:
        sets = find_sets(library, progress=advance)[:top]
    for number, found in enumerate(sets, start=1):
        if as_json:
            show_json(found.to_json())
            continue
        for place, tune in enumerate(found.tunes):
            label = "" if place else f"{number}."
            show(f"{label:>5} {full_title(tune.title, tune.artist)}  {tune.source or ''}".rstrip())
    songs = plural(sum(len(found.tunes) for found in sets), "song")
    say(f"{plural(len(sets), 'set')}, of {songs} in all." if sets else "No two songs share a tune.")
    if song_list and sets:
        write_song_list(library, sets, song_list)
        say(f"Check {song_list}; `humdex add --list` with it makes each set one song.")
