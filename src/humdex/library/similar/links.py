"""Which versions were compared, and which are one tune. Like the index, it can be deleted."""

import secrets
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from humdex.library.index import folder_named

_ARRAYS = ("keys", "arrived", "searched", "pairs", "log_odds")


@dataclass
class Links:
    """Versions are numbered by their place in `keys`, which ascend. Runs are numbered from 1."""

    path: Path
    keys: NDArray[np.int64]
    arrived: NDArray[np.int64]
    """The run that first saw each version."""
    searched: NDArray[np.int64]
    """The run up to whose arrivals each version was searched for."""
    pairs: dict[tuple[int, int], float]
    """With the log-odds that they share a melody."""

    @classmethod
    def open(cls, library_folder: Path, matcher: str, keys: NDArray[np.int64]) -> "Links":
        """What is known of those versions. `matcher` names all that the links depend on."""
        path = folder_named(library_folder, f"links {matcher}") / "links.npz"
        try:
            with path.open("rb") as stream, np.load(stream, allow_pickle=False) as saved:
                old, *runs, pairs, log_odds = (saved[name] for name in _ARRAYS)
        except Exception:  # missing, or damaged in one of many ways
            return cls(path, keys, np.ones_like(keys), np.zeros_like(keys), {})
        arrived, searched = np.full_like(keys, np.max(runs) + 1), np.zeros_like(keys)
        _, here, there = np.intersect1d(keys, old, return_indices=True)
        arrived[here], searched[here] = (run[there] for run in runs)
        kept = np.isin(pairs, keys).all(axis=1)
        places = ((one, other) for one, other in np.searchsorted(keys, pairs[kept]).tolist())
        known = dict(zip(places, log_odds[kept].tolist(), strict=True))
        return cls(path, keys, arrived, searched, known)

    def waiting(self) -> list[int]:
        return np.flatnonzero(self.searched < self.arrived.max()).tolist()

    def uncompared(self, version: int) -> NDArray[np.bool_]:
        """Those among which it has not been searched for."""
        return np.asarray(self.arrived > self.searched[version])

    def put(self, version: int, found: dict[int, float]) -> None:
        self.pairs |= {(version, other): log_odds for other, log_odds in found.items()}
        self.searched[version] = self.arrived.max()

    def save(self) -> None:
        """Whole or not at all. With no room or no right to write, the work is only not kept."""
        draft = self.path.with_name(f"draft-{secrets.token_hex(4)}")
        pairs = self.keys[np.array(list(self.pairs), np.int64).reshape(-1, 2)]
        arrays = self.keys, self.arrived, self.searched, pairs, np.array([*self.pairs.values()])
        with suppress(OSError):
            try:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                with draft.open("wb") as stream:
                    np.savez(stream, allow_pickle=False, **dict(zip(_ARRAYS, arrays, strict=True)))
                draft.replace(self.path)
            finally:
                draft.unlink(missing_ok=True)
