"""The one way in which humdex compiles a function."""

import hashlib
import logging
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

import numba
from numba.core import caching, event
from numba.core.runtime import rtsys

P = ParamSpec("P")
R = TypeVar("R")

_IMPORT = re.compile(r"^from humdex\.(\S+) import (\([^)]*\)|.*)", re.MULTILINE)


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile on first use, without the GIL.

    Numba caches beside the source, or in the user's cache folder if the install is read-only.
    NumPy's error model drops the checks on division that would stop loops from vectorising.
    """
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # no folder is writable
        compiled._cache = _Cache(function)
    return cast(Callable[P, R], compiled)


@cache
def _digest(file: Path) -> str:
    """Of a source file, and of all that it imports of humdex, however indirectly."""
    seen, waiting = set(), [file]
    while waiting:
        if (path := waiting.pop()) not in seen:
            seen.add(path)
            waiting += _read(path)[1]
    return hashlib.sha256(b"".join(sorted(_read(path)[0] for path in seen))).hexdigest()


@cache
def _read(file: Path) -> tuple[bytes, list[Path]]:
    """The source, and the files that it imports. Each imported name may be a module too."""
    source, imported = file.read_bytes(), []
    for package, names in _IMPORT.findall(source.decode()):
        folder = Path(__file__).parent.joinpath(*package.split("."))
        imported += [folder.with_suffix(".py"), folder / "__init__.py"]
        imported += [folder / f"{name}.py" for name in re.findall(r"\b[a-z_]+\b", names)]
    return source, [path for path in imported if path.is_file()]


class _Pickling(caching.CompileResultCacheImpl):  # type: ignore[misc]
    """Leaves out the environments of those functions of Numba's own that hold no Python object.

    Only object mode would read them, and to unpickle one imports its module, and even SciPy.
    """

    def reduce(self, compiled: object) -> tuple[object, ...]:
        *code, environments = super().reduce(compiled)
        used = (e for e in environments if e.consts or not _is_numbas(e))
        return *code, tuple(used)


def _is_numbas(environment: Any) -> bool:
    return bool(environment.globals["__name__"].startswith("numba."))


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """Numba's own fails the call on a full disk, and every later one on a file left cut off.

    It also notices changes only in a kernel's own file, and not in what that file imports.
    """

    _impl_class = _Pickling

    def __init__(self, function: Callable[..., object]) -> None:
        super().__init__(function)
        self._cache_file._source_stamp = _digest(Path(function.__code__.co_filename))

    def load_overload(self, signature: object, context: object) -> Any:
        # Compiled code needs only the runtime. Numba's own would first import and register all
        # that it can compile, which takes longer than a search.
        rtsys.initialize(context)
        try:
            return self._load_overload(signature, context)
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
        "Compiling for this machine, which is done once for each method and extractor."
    )


class _Compiling(event.Listener):  # type: ignore[misc]
    def on_start(self, _: object) -> None:
        _explain_wait()

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _Compiling())
