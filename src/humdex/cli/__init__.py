"""The command line. Its modules import the engine inside their commands: `--help` stays quick."""

import atexit
import gc
import io
import os
import sys

import click

from humdex.cli import (
    collection,
    confirm,
    demo,
    evaluate,
    experiment,
    listen,
    melody,
    search,
    serve,
    similar,
    task,
    timeline,
)
from humdex.cli.arguments import expand_patterns
from humdex.cli.failures import Commands
from humdex.cli.printing import explain_waits
from humdex.version import __version__


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="humdex")
def humdex() -> None:
    """Hum, sing or whistle a tune, and find it in your own recordings and scores.

    \b
      humdex demo
      humdex add ~/Music
      humdex search hum.m4a
    """


for _command in (
    demo.demo,
    collection.add,
    search.search,
    listen.listen,
    serve.serve,
    similar.similar,
    timeline.timeline,
    confirm.confirm,
    collection.list_,
    collection.remove,
    collection.relocate,
    collection.backup,
    collection.info,
    melody.melody,
    task.task,
    evaluate.evaluate,
    experiment.experiment,
):
    humdex.add_command(_command)


def main() -> None:
    # Files and queries are spread over the cores already, and idle BLAS threads slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Helper processes must not import a stray .py file from the folder that we are run in.
    os.environ["PYTHONSAFEPATH"] = "1"
    # Imports leave many objects. Searching them for garbage, as they come and again at
    # the exit, is a third of a one-off search.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    explain_waits()
    # On Windows, Click would also expand $NAME and %NAME% in a path, however it was quoted.
    arguments = expand_patterns(sys.argv[1:]) if os.name == "nt" else sys.argv[1:]
    humdex(arguments, prog_name="humdex")
