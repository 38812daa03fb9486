"""The options that verbs share, and the way from their values to the engine's objects."""

import os
import re
import sys
from collections.abc import Callable, Iterable
from glob import glob
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from humdex.errors import UsageError

if TYPE_CHECKING:
    from humdex.library import Library
    from humdex.methods import Method


class _Completed(click.types.StringParamType):
    """A path for the shell to complete. The verb checks it, so that one bad path stops no other."""

    def __init__(self, kind: str) -> None:
        self.kind = kind

    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> Any:
        from click.shell_completion import CompletionItem

        return [CompletionItem(incomplete, type=self.kind)]


FILE, FOLDER = _Completed("file"), _Completed("dir")


def _pairs(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    for value in values:
        if "=" not in value:
            raise click.BadParameter(f"{value!r} is not NAME=VALUE")
    return {name.strip(): value for name, _, value in (pair.partition("=") for pair in values)}


def _limit_threads(ctx: click.Context, _: click.Parameter, jobs: int | None) -> int | None:
    if jobs:
        from humdex.parallel import at_most

        ctx.with_resource(at_most(jobs))
    return jobs


def pairs_option(*names: str, help: str) -> Callable[[Any], Any]:
    return click.option(*names, multiple=True, callback=_pairs, metavar="NAME=VALUE", help=help)


library_option = click.option(
    "--library",
    "folder",
    type=FOLDER,
    metavar="DIR",
    help="The library. Default: HUMDEX_LIBRARY, or one in your data directory.",
)
# Accepted, so that a script may pass it to every verb.
unused_library_option = click.option("--library", hidden=True, expose_value=False)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, one object a line.")
jobs_option = click.option(
    "--jobs",
    "-j",
    type=click.IntRange(1),
    callback=_limit_threads,
    metavar="N",
    help="Cores to use. Default: all.",
)
scheduler_option = click.option(
    "--scheduler",
    metavar="ADDRESS",
    help="Use the workers of this Dask scheduler: tcp://HOST:PORT.",
)
method_option = click.option(
    "--method",
    metavar="NAME",
    help="How to rank: hum (the default), qmax, pls, ..., or your own: package.module:Class.",
)
options_option = pairs_option("--option", "options", help="An option of the method. Repeatable.")
where_option = pairs_option("--where", help="Only queries with this value in a column. Repeatable.")
fields_option = click.option(
    "--where",
    multiple=True,
    metavar="FIELD=TEXT",
    help="Only songs with these words in a field: title, artist, album, composer, genre, "
    "year (1980-1989), folder, kind, or a column of your song list. Repeatable.",
)
words_option = click.option(
    "--words", metavar="TEXT", help="Only songs with these words in their lyrics or title."
)
methods_option = click.option(
    "--method",
    "names",
    multiple=True,
    metavar="NAME",
    help="A method, or your own: package.module:Class. Repeat it to compare with the first.",
)
limit_option = click.option(
    "--limit", type=click.IntRange(1), metavar="N", help="Only N queries, evenly spaced."
)
from_start_option = click.option(
    "--from-start", is_flag=True, help="Each query begins where its song does."
)


def extractor_option(subject: str) -> Callable[[Any], Any]:
    text = f"How to extract the melody of {subject}: voice, mix, melodia, dp, or module:name."
    return click.option("--extractor", metavar="NAME", callback=load_extractor, help=text)


def load_extractor(_: click.Context, __: click.Parameter, name: str | None) -> str | None:
    if name and ":" in name:
        from humdex.pitch import register_extractor

        register_extractor(_importable(name))
    return name


def open_library(folder: str | None, scheduler: str | None = None) -> "Library":
    import logging

    from humdex.library import Library

    # Dask would print tracebacks for a lost scheduler, which we report in a line.
    logging.getLogger("distributed.client").disabled = True
    return click.get_current_context().with_resource(Library(folder, scheduler=scheduler))


def make_method(name: str | None, options: dict[str, str]) -> "Method":
    return make_methods([name], options)[0]


def make_methods(names: Iterable[str | None], options: dict[str, str]) -> list["Method"]:
    """An option goes to each method that has it. One that none has is an error."""
    from humdex import methods, plugins

    classes = [
        methods.check_class(plugins.load(_importable(name)))
        if name and ":" in name
        else methods.method_class(name or methods.DEFAULT_METHOD)
        for name in names
    ]
    takers = {
        option: [c for c in classes if option.replace("-", "_") in methods.option_names(c)]
        for option in options
    }
    return [
        methods.make_method(cls, {k: v for k, v in options.items() if cls in (takers[k] or [cls])})
        for cls in classes
    ]


def _importable(name: str) -> str:
    """The user's module may lie in the current folder. That comes last, so it hides no other."""
    if (folder := str(Path.cwd())) not in sys.path:
        sys.path.append(folder)
    return name


def expand_patterns(words: Iterable[str]) -> list[str]:
    """As a Unix shell does with `~`, `*` and `?`, which no name on Windows has. `[` is a letter."""
    expanded = []
    for word in words:
        word = os.path.expanduser(word) if re.match(r"~([/\\]|$)", word) else word  # noqa: PTH111
        is_pattern = "*" in word or "?" in word
        found = sorted(glob(word.replace("[", "[[]"), recursive=True)) if is_pattern else []  # noqa: PTH207
        expanded += found or [word]
    return expanded


def check_folder_of(path: Path) -> None:
    """Before the work whose result is to go there."""
    if not path.parent.is_dir():
        raise UsageError(f"cannot write {path}: there is no folder {path.parent}")


def check_new(path: Path) -> None:
    check_folder_of(path)
    if path.exists():
        raise UsageError(f"{path} exists already: name a new file")
