"""The one place where errors become a line and an exit code."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from humdex.cli.printing import say
from humdex.errors import HumdexError, InputError, UsageError

FAILED = 1
WRONG_USAGE = 2
INTERRUPTED = 130  # as shells report Ctrl-C


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with _flushing():
                return super().invoke(ctx)
        except HumdexError as error:
            say(f"humdex: {error}")
            ctx.exit(WRONG_USAGE if isinstance(error, UsageError) else FAILED)
        except BrokenPipeError:
            raise  # click ends quietly
        except OSError as error:
            say(f"humdex: {error.filename or 'output'}: {error.strerror or error}")
            ctx.exit(FAILED)
        except (KeyboardInterrupt, click.Abort):
            say("humdex: interrupted")
            ctx.exit(INTERRUPTED)


@contextmanager
def _flushing() -> Iterator[None]:
    """Left to the exit, a closed pipe or a full disk would give a traceback and the code 120."""
    try:
        yield
    finally:
        try:
            sys.stdout.flush()
        except OSError:
            # What is still buffered has to go somewhere.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Put a file's name before the cause of an error."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
