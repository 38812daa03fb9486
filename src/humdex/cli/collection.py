"""The verbs that keep a library: add, list, remove, relocate, backup and info."""

import sys
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import click

from humdex.cli import arguments
from humdex.cli.arguments import open_library
from humdex.cli.failures import FAILED, naming
from humdex.cli.printing import adding_progress, clock, full_title, plural, say, show, show_json

if TYPE_CHECKING:
    from humdex.library import Library

NAMED = 5  # of the copies, or the folders that are kept


@click.command(short_help="Index music files and folders.")
@click.argument("paths", type=arguments.FILE, nargs=-1, metavar="[PATH]...")
@click.option(
    "--list",
    "song_list",
    type=arguments.FILE,
    metavar="CSV",
    help="Columns: path; song, title, artist; others are metadata.",
)
@arguments.extractor_option("recordings")
@click.option("--refresh", is_flag=True, help="Redo what an older extractor analysed.")
@click.option("--retry", is_flag=True, help="Try again the files that were skipped.")
@click.option("--verify", is_flag=True, help="Tell what changed by the bytes, not by the times.")
@click.option("--verbose", "-v", is_flag=True, help="Name each file once it is stored.")
@arguments.jobs_option
@arguments.scheduler_option
@arguments.library_option
def add(
    paths: tuple[str, ...],
    song_list: str | None,
    extractor: str | None,
    refresh: bool,
    retry: bool,
    verify: bool,
    verbose: bool,
    jobs: int | None,
    scheduler: str | None,
    folder: str | None,
) -> None:
    """Index recordings, scores, pitch files and playlists. Stop it at any time: run again, it
    does only what is left or has changed. With no PATH, --refresh, --retry and --verify take the
    whole library.

    \b
      humdex add ~/Music ~/tunes.abc
      humdex add --list songs.csv
    """
    if not (paths or song_list or refresh or retry or verify):
        raise click.UsageError("Name a file or folder, or a --list.")
    library = open_library(folder, scheduler)
    rows = []
    if song_list:
        from humdex.formats.tables import read_song_list

        with naming(song_list):
            rows = read_song_list(Path(song_list))
    with adding_progress(verbose=verbose) as progress:
        report = library.add(
            paths if paths or song_list else library.files(),
            rows,
            extractor=extractor,
            refresh=refresh,
            retry=retry,
            verify=verify,
            workers=jobs,
            progress=progress,
        )
    if not report.indexed:
        say("humdex: no music was indexed" if report.problems else "humdex: no music was found")
    if any(path.lower().endswith(".csv") for path in paths):
        say("humdex: to add the files that a CSV names, use --list")
    if report.missing:
        say(f"{plural(report.missing, 'file')} not there any more; see `humdex remove --missing`")
    _name_copies(report.copies, every=verbose)
    if outdated := library.count_outdated():
        say(f"`humdex add --refresh` would improve {plural(outdated, 'tune')}")
    show(str(report))
    if report.indexed and not scheduler:
        from humdex.rehearsal import rehearse_once

        rehearse_once()
    sys.exit(0 if report.ok else FAILED)


def _name_copies(copies: dict[Path, Path], *, every: bool) -> None:
    for copy, original in islice(copies.items(), None if every else NAMED):
        say(f"{copy} is a copy of {original}")
    if not every and len(copies) > NAMED:
        say(f"and {len(copies) - NAMED:,} more; `humdex list` shows each copy with its song")


@click.command("list", short_help="List the tunes in the library.")
@click.argument("text", nargs=-1, metavar="[TEXT]")
@arguments.fields_option
@arguments.words_option
@click.option("--skipped", is_flag=True, help="List what could not be added, and why.")
@arguments.json_option
@arguments.library_option
def list_(
    text: tuple[str, ...],
    where: tuple[str, ...],
    words: str | None,
    skipped: bool,
    as_json: bool,
    folder: str | None,
) -> None:
    """List tunes, each with its title, its song and its file: all of them, or those with TEXT in
    a title, an artist, an album or a file's name.

    \b
      humdex list yesterday
      humdex list --where artist=beatles --where year=1960s --json
      humdex list --skipped
    """
    if skipped and (text or where or words):
        raise click.UsageError("--skipped lists all that was skipped, and takes no filter.")
    library = open_library(folder)
    if skipped:
        for problem in library.problems():
            if as_json:
                show_json(problem.to_json())
            else:
                show(str(problem))
        return
    tunes = library.tunes(text=" ".join(text), where=where, words=words)
    for tune in tunes:
        if as_json:
            show_json(tune.to_json())
            continue
        title, place = full_title(tune.title, tune.artist), tune.source or tune.kind
        if tune.song not in (title, place):
            title += f" [{tune.song}]"
        show(f"{title:<40}  {clock(tune.duration):>6}  {place}")
    if not tunes and library.count_songs():
        say("No song is as you described.")
    elif not tunes:
        say(f"The library {library.folder} is empty. Fill it with: humdex add FOLDER")


@click.command(short_help="Forget songs, files or folders.")
@click.argument("targets", type=arguments.FILE, nargs=-1, metavar="SONG_OR_PATH...")
@click.option("--missing", is_flag=True, help="Forget deleted files, but not an unplugged drive's.")
@arguments.library_option
def remove(targets: tuple[str, ...], missing: bool, folder: str | None) -> None:
    """Take songs, files or whole folders out of the library. The files are not touched.

    \b
      humdex remove "The Beatles - Yesterday" ~/Music/Podcasts
      humdex remove --missing
    """
    if not (targets or missing):
        raise click.UsageError("Name a song, file or folder, or use --missing.")
    library = open_library(folder)
    unknown = [target for target in targets if target not in library]
    for target in unknown:
        hint = _hint(library, target)
        say(f"humdex: {target}: no such song, file or folder in the library; {hint}")
    known = [target for target in targets if target not in unknown]
    removed = library.remove(*known) + (library.prune() if missing else 0)
    show(f"{plural(removed, 'tune')} removed")
    if missing:
        _say_what_is_kept(library.absent_folders())
    sys.exit(FAILED if unknown else 0)


def _hint(library: "Library", name: str) -> str:
    """A title is not enough to remove by, as it is to confirm."""
    from humdex.library.songs import such_as

    near = library.songs(name) if any(map(str.isalnum, name)) else []
    return f"name one, {such_as(near)}" if near else "see `humdex list`"


def _say_what_is_kept(absent: dict[Path, int]) -> None:
    for folder, count in list(absent.items())[:NAMED]:
        say(f"kept {plural(count, 'file')} of {folder}")
    if len(absent) > NAMED:
        say(f"and those of {plural(len(absent) - NAMED, 'more folder')}")
    if absent:
        say("Their drive may be unplugged. If they are gone for good: humdex remove FOLDER")


@click.command(short_help="Tell the library that a music folder has moved.")
@click.argument("old", type=arguments.FOLDER)
@click.argument("new", type=arguments.FOLDER)
@arguments.library_option
def relocate(old: str, new: str, folder: str | None) -> None:
    """Change the paths under OLD to lie under NEW, without reading any music.

    \b
      humdex relocate /media/old-drive/Music ~/Music
    """
    moved = open_library(folder).relocate(old, new)
    if not moved:
        say(f"humdex: no file of the library is under {old}; see `humdex list`")
    show(f"{plural(moved, 'file')} relocated")
    sys.exit(0 if moved else FAILED)


@click.command(short_help="Copy the library to one file.")
@click.argument("file", type=arguments.FILE)
@arguments.library_option
def backup(file: str, folder: str | None) -> None:
    """Write the library's songs, labels, hums and uploads to FILE, also while it is in use. To
    restore them, copy FILE into an empty folder as library.db.

    \b
      humdex backup ~/humdex-backup.db
    """
    arguments.check_folder_of(Path(file))
    open_library(folder).backup(file)


@click.command(short_help="Say where the library is and what it holds.")
@arguments.json_option
@arguments.library_option
def info(as_json: bool, folder: str | None) -> None:
    """Say where the library is and what it holds.

    \b
      humdex info --library ~/folk-tunes
    """
    library = open_library(folder)
    summary = library.summary()
    if as_json:
        show_json({"library": str(library.folder), **summary.to_json()})
        return
    kinds = ", ".join(f"{kind} {count:,}" for kind, count in summary.tunes.items())
    facts = {
        "library": f"{library.folder} (format {summary.format}, {summary.bytes / 1e6:.1f} MB)",
        "songs": f"{summary.songs:,}",
        "tunes": f"{sum(summary.tunes.values()):,}" + (f" ({kinds})" if kinds else ""),
        "files": f"{summary.files:,}",
        "music": f"{summary.hours:,} hours",
        "lines": ", ".join(f"{count:,} by {name}" for name, count in summary.lines.items()),
        "skipped": summary.skipped and f"{summary.skipped:,}; see `humdex list --skipped`",
        "outdated": summary.outdated
        and f"{plural(summary.outdated, 'tune')}; `humdex add --refresh` would improve them",
    }
    for name, fact in facts.items():
        if fact:
            show(f"{name:<9}{fact}")
