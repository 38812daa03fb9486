"""The verb search."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from humdex.cli import arguments
from humdex.cli.failures import FAILED
from humdex.cli.printing import (
    NEGLIGIBLE,
    clock,
    full_title,
    percent,
    say,
    show,
    show_json,
    title_width,
)
from humdex.errors import HumdexError, InputError, LibraryError

if TYPE_CHECKING:
    from humdex.library import Match, Result

_VERDICTS: dict[str | None, str] = {
    "not sure": "Not sure.",
    "not in this library": "Probably not in this library.",
}
QUOTED = 3  # the matches whose lyrics are shown


@click.command(short_help="Find the song that a hum is from.")
@click.argument("queries", type=arguments.FILE, nargs=-1, metavar="QUERY...")
@click.option("--notes", metavar="TEXT", help='Search for typed notes, such as "C D E C".')
@click.option("--contour", metavar="TEXT", help='Search for steps Up, Down or Same, as "UUDS".')
@click.option("--top", type=click.IntRange(1), default=10, metavar="N", help="Songs to show: 10.")
@arguments.fields_option
@arguments.words_option
@arguments.json_option
@click.option("--play", is_flag=True, help="Play the best match from the matched moment.")
@click.option("--m3u", type=arguments.FILE, metavar="FILE", help="Write the matches as a playlist.")
@click.option(
    "--plot", type=arguments.FILE, metavar="PNG", help="Draw the query over the best match."
)
@arguments.from_start_option
@arguments.method_option
@arguments.options_option
@arguments.extractor_option("the queries")
@arguments.jobs_option
@arguments.scheduler_option
@arguments.library_option
def search(
    queries: tuple[str, ...],
    notes: str | None,
    contour: str | None,
    top: int,
    where: tuple[str, ...],
    words: str | None,
    as_json: bool,
    play: bool,
    m3u: str | None,
    plot: str | None,
    from_start: bool,
    method: str | None,
    options: dict[str, str],
    extractor: str | None,
    jobs: int | None,
    scheduler: str | None,
    folder: str | None,
) -> None:
    """Find the songs that recordings of humming, singing or whistling are from.

    \b
      humdex search hum.m4a
      humdex search hums/*.wav --top 3 --json
      humdex search hum.m4a --where year=1980-1989 --words "paper boats" --play
      humdex search --notes "C C G G A A G"
    """
    if sum([bool(queries), notes is not None, contour is not None]) != 1:
        raise click.UsageError("Give query files, or --notes, or --contour.")
    if (plot or play) and len(queries) > 1:
        raise click.UsageError("--plot and --play take one query.")
    from humdex.cli import playing
    from humdex.cli.plots import check_picture_name, plot_match
    from humdex.pitch import QUERY_EXTRACTOR

    if plot:
        check_picture_name(Path(plot))
    if m3u:
        playing.check_playlist_name(Path(m3u))
    texts = queries or (notes or contour or "",)
    default = None if queries else "contour" if notes is None else "notes"
    asked: dict[str, Any] = {"top": top, "where": where, "words": words, "from_start": from_start}
    asked["method"] = arguments.make_method(method or default, options)
    results: Iterable[Result | HumdexError]
    with _failing_all(texts if as_json else ()):
        library = arguments.open_library(folder, scheduler)
        if queries:
            extractor = extractor or QUERY_EXTRACTOR
            results = library.search_many(queries, threads=jobs, extractor=extractor, **asked)
        else:
            typed = library.search_contour if notes is None else library.search_notes
            results = (typed(text, **asked) for text in texts)
    failed, answers = False, iter(results)
    found: list[Match] = []
    for place, query in enumerate(texts):
        try:
            with _failing_all(islice(texts, place, None) if as_json else ()):
                result = next(answers)
        except InputError as error:
            result = error
        if isinstance(result, HumdexError):
            failed = True
            say(f"humdex: {query}: {result}" if query else f"humdex: {result}")
            if as_json:
                _show_failure(query, result)
            continue
        if as_json:
            show_json({"query": query, **result.to_json()})
        else:
            if len(queries) > 1:
                show(f"{query}:")
            show_result(result)
        sys.stdout.flush()
        found += result if m3u else []
        if plot and result:
            plot_match(result.melody, library.line(result[0].line), result[0], Path(plot))
        if play and result:
            playing.play(library, result[0])
    if m3u and (found or not failed):
        playing.write_matches(library, found, Path(m3u))
    sys.exit(FAILED if failed else 0)


@contextmanager
def _failing_all(unanswered: Iterable[str]) -> Iterator[None]:
    """Each query gets its line of JSON, even from a library that cannot be used."""
    try:
        yield
    except LibraryError as error:
        for query in unanswered:
            _show_failure(query, error)
        raise


def _show_failure(query: str, error: HumdexError) -> None:
    from humdex.library import Result

    show_json({"query": query, **Result.failure_json(error)})


def show_result(result: "Result", *, paths: bool = True) -> None:
    """One line for each tune, and under it its other versions."""
    if heading := " ".join(filter(None, [_VERDICTS.get(result.verdict), result.advice])):
        show(heading + (" Try: humdex timeline FILE" if result.several_songs else ""))
    groups: dict[int, list[tuple[int, Match]]] = {}
    for rank, match in enumerate(result, start=1):
        if result.verdict != "sure" or (match.group_confidence or 0) >= NEGLIGIBLE:
            groups.setdefault(match.group, []).append((rank, match))
    rows = [row for group in groups.values() for row in group]
    width = title_width(match for _, match in rows)
    for rank, match in rows:
        strength = _strength(match) if groups[match.group][0][0] == rank else "same"
        title, path = full_title(match.title, match.artist), (match.source or "") if paths else ""
        show(f"{rank:>2}. {title:<{width}}  {strength:>4}  {_place(match)}{path}".rstrip())
        if match.lyrics and strength != "same" and rank <= QUOTED:
            show(f"    {match.lyrics[:200]}")


def _strength(match: "Match") -> str:
    if match.group_confidence is not None:
        return percent(match.group_confidence)
    return f"{match.quality:5}" if match.quality else f"{match.score:8.4g}"


def _place(match: "Match") -> str:
    if match.start is None or match.end is None:
        return ""
    return f"at {clock(match.start)}-{clock(match.end)}  "
