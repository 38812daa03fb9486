"""The verb serve."""

import gc
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from humdex.cli import arguments
from humdex.cli.printing import plural, say, show

if TYPE_CHECKING:
    from humdex.library import Library

DEFAULT_PORT = 8440
_PEM = click.Path(exists=True, dir_okay=False, path_type=Path)


def address_options(command: Callable[..., None]) -> Callable[..., None]:
    host = click.option(
        "--host", default="127.0.0.1", help="Default: 127.0.0.1. Any other takes a token."
    )
    port = click.option(
        "--port",
        type=click.IntRange(0, 65535),
        default=DEFAULT_PORT,
        metavar="PORT",
        help=f"Default: {DEFAULT_PORT}. 0 takes any free one.",
    )
    return host(port(command))


@click.command(short_help="Hum into a web page; also an HTTP API.")
@address_options
@click.option("--open", "browse", is_flag=True, help="Open the page in your browser.")
@click.option("--token", envvar="HUMDEX_TOKEN", help="Require this token. Or set HUMDEX_TOKEN.")
@click.option("--certificate", type=_PEM, help="Serve HTTPS, which a phone's microphone needs.")
@click.option("--key", type=_PEM, help="The certificate's private key, if in a file of its own.")
@arguments.scheduler_option
@arguments.library_option
def serve(folder: str | None, scheduler: str | None, **options: Any) -> None:
    """Serve a page to hum into, and an API that is described at /docs. Prints the page's address.

    \b
      humdex serve --open
      humdex serve --host 192.168.1.20 --certificate cert.pem --key key.pem
    """
    serve_library(arguments.open_library(folder, scheduler), **options)


def serve_library(library: "Library", *, browse: bool, **options: Any) -> None:
    import webbrowser

    from humdex.server import Server

    server = Server(library, **options)
    say(f"Serving {plural(library.count_songs(), 'song')}. Ctrl-C stops.")
    if not server.is_local and not options.get("certificate"):
        say("Without --certificate nothing is encrypted, and other devices get no microphone.")
    show(server.url)
    sys.stdout.flush()
    if browse:  # some browsers return only when they are closed
        threading.Thread(target=webbrowser.open, args=(server.url,), daemon=True).start()
    gc.freeze()  # imports are over: from here on, collect garbage at Python's usual pace
    gc.set_threshold(700)
    server.run()
