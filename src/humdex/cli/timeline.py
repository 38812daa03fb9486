"""The verb timeline."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from humdex.cli import arguments
from humdex.cli.failures import naming
from humdex.cli.printing import (
    clock,
    full_title,
    percent,
    progress_bar,
    say,
    show,
    show_json,
    title_width,
)
from humdex.errors import UsageError

if TYPE_CHECKING:
    from humdex.library.similar import Timeline


@click.command(short_help="Name what is played in a long recording.")
@click.argument("file", type=arguments.FILE)
@arguments.json_option
@click.option("--cue", type=arguments.FILE, metavar="OUT", help="Write a cue sheet.")
@click.option("--plot", type=arguments.FILE, metavar="PNG", help="Draw the stretches.")
@arguments.extractor_option("the recording")
@arguments.jobs_option
@arguments.library_option
def timeline(
    file: str,
    as_json: bool,
    cue: str | None,
    plot: str | None,
    extractor: str | None,
    jobs: int | None,
    folder: str | None,
) -> None:
    """Name the songs in a session, a concert or a run of memos, and say when each is played.
    Talk, pauses and unknown tunes stay unnamed.

    \b
      humdex timeline session.mp3
      humdex timeline session.mp3 --cue session.cue --plot session.png
    """
    from humdex.cli.plots import check_picture_name, plot_timeline
    from humdex.formats.provenance import is_written_cue_sheet, signed_cue_sheet
    from humdex.library.paths import as_path, real_path
    from humdex.library.similar import find_timeline
    from humdex.pitch import QUERY_EXTRACTOR

    if plot:
        check_picture_name(Path(plot))
    if cue:
        if Path(cue).suffix.lower() != ".cue":  # a slip must not overwrite a recording
            raise UsageError(f"cannot write a cue sheet to {cue}: use .cue")
        if not is_written_cue_sheet(Path(cue)):  # it may be an album's own, or corrected by hand
            arguments.check_new(Path(cue))
    library = arguments.open_library(folder)
    with naming(file), progress_bar("Listening") as advance:
        extractor = extractor or QUERY_EXTRACTOR
        found = find_timeline(library, file, extractor=extractor, progress=advance)
    if as_json:
        for match in found:
            show_json(match.to_json())
    else:
        _show(found)
    if not found:
        say("No song of this library was heard.")
    if cue:
        recording = real_path(as_path(file).parent) / as_path(file).name
        try:
            name = os.path.relpath(recording, real_path(Path(cue).parent))
        except ValueError:  # on another drive
            name = str(recording)
        Path(cue).write_bytes(signed_cue_sheet(found.cue_sheet(name).encode()))
    if plot:
        plot_timeline(found, Path(file).name, Path(plot))


def _show(found: "Timeline") -> None:
    width = title_width(found)
    digits = len(clock(found.duration))
    for match in found:
        start, end = clock(match.query_start or 0), clock(match.query_end or 0)
        title, sure = full_title(match.title, match.artist), percent(match.group_confidence or 0)
        row = f"{start:>{digits}}-{end:<{digits}}  {title:<{width}}  {sure:>4}"
        show(f"{row}  {match.source or ''}".rstrip())
