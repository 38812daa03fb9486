"""The networks that are trained without one fold of singers and one of songs."""

import argparse
import itertools
from pathlib import Path

from humdex.evaluation import cache_folder


def parse_arguments(description: str) -> tuple[Path, list[tuple[int, int]]]:
    """The folder of data, and each pair of folds to leave out."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    parser.add_argument("--no-folds", action="store_true", help="train only the shipped weights")
    arguments = parser.parse_args()
    return arguments.data, [] if arguments.no_folds else [*itertools.product(range(3), repeat=2)]


def network_without(part: str, singer: int, song: int) -> Path:
    """`part` is "matcher" or "sketch"."""
    return cache_folder() / part / f"singer{singer}-song{song}.onnx"
