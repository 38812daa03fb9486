"""The one way in which humdex compiles a function."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, ParamSpec, TypeVar, cast

import numba
from numba.core import caching, event

from humdex.version import __version__

P = ParamSpec("P")
R = TypeVar("R")


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile on first use, without the GIL.

    Numba caches beside the source, or in the user's cache folder if the install is read-only.
    NumPy's error model drops the checks on division that would stop loops from vectorising.
    """
    # Numba checks only a kernel's own file for changes, and not those of what it calls.
    # Its cache goes by this name, so an upgrade never runs the last release's code.
    function.__qualname__ += "_" + __version__.replace(".", "_")
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # no folder is writable
        compiled._cache = _Cache(function)
    return cast(Callable[P, R], compiled)


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """Numba's own fails the call on a full disk, and every later one on a file left cut off."""

    def load_overload(self, *arguments: object) -> Any:
        try:
            return super().load_overload(*arguments)
        except Exception:  # unpickling can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *arguments: object) -> None:
        with suppress(Exception):
            super().save_overload(*arguments)


@cache
def _explain_wait() -> None:
    logging.getLogger(__name__).info(
        "Compiling for this machine: some seconds, normally only once."
    )


class _Compiling(event.Listener):  # type: ignore[misc]
    def on_start(self, _: object) -> None:
        _explain_wait()

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _Compiling())
