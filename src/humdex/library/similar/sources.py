"""What this package reads: a library's index."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from humdex.library.index import Snapshot

if TYPE_CHECKING:
    from humdex.library import Library
    from humdex.methods.hum.search import Search

Progress = Callable[[int, int], None]
"""Is told the work that is done, and all of it or 0 if that is unknown."""


def open_index(library: "Library") -> tuple[Snapshot, "Search"]:
    """With no priors: confirmed hums say nothing of where in a song another piece resembles it."""
    from humdex.methods.hum import HumMethod
    from humdex.methods.hum.priors import Priors

    method = HumMethod()
    snapshot = library.searcher.snapshot(method)
    return snapshot, method.search(snapshot.corpus, Priors())


def songs_by_line(snapshot: Snapshot) -> NDArray[np.int64]:
    """One of the songs that have each line of the corpus."""
    return np.asarray(snapshot.entries["song"][np.unique(snapshot.rows, return_index=True)[1]])
