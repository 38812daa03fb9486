"""Stages of a training run that are kept on disk."""

import pickle
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")


def checkpoint(path: Path, make: Callable[[], T]) -> T:
    """A stage's result, so that a run that was stopped goes on where it was."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        partial.write_bytes(pickle.dumps(make()))
        partial.rename(path)
    return pickle.loads(path.read_bytes())
