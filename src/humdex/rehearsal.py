"""Runs each default path once, so that no user's first search waits for its kernels to compile."""

import sys
import zlib
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from humdex.cache import cache_folder
from humdex.errors import HumdexError
from humdex.library import Library, read_melody
from humdex.pitch import SONG_EXTRACTOR
from humdex.version import __version__


def rehearse_once() -> None:
    """For each install. Numba's cache then holds the kernels."""
    if not (stamp := stamp_path()).exists():
        rehearse()
        with suppress(OSError):
            stamp.parent.mkdir(parents=True, exist_ok=True)
            stamp.touch()


def stamp_path() -> Path:
    numba = find_spec("numba")  # a file's time is far quicker to get than a version
    installed_at = numba and numba.origin and Path(numba.origin).stat().st_mtime
    install = repr((__file__, __version__, sys.version, installed_at))
    return cache_folder() / "compiled" / f"{zlib.crc32(install.encode()):08x}"


def rehearse() -> None:
    from humdex.demo import HUMMED, demo_library, synthesised_hum

    hum = synthesised_hum()
    with demo_library() as library:
        library.search(hum)
        library.add_melody(read_melody(hum, extractor=SONG_EXTRACTOR), "record")
        library.confirm(hum, HUMMED)
        library.search(hum, words=HUMMED)
        library.search_notes("C D E C E F G")
        library.search_contour("UUDUUU")
        library.similar(HUMMED)
        library.timeline(hum)


def warm_up(library: Library) -> None:
    """Load a library's index, the networks and the kernels, for a process that is to stay."""
    from humdex.demo import synthesised_hum

    with suppress(HumdexError):
        library.search(synthesised_hum())
    rehearse_once()
