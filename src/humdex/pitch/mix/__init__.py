"""The melodies of a full recording, by a small network (docs/maintainers/extractor.md)."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from humdex.formats.content import Audio
from humdex.melody import Floats, Melody, Role
from humdex.networks import WEIGHTS
from humdex.pitch.melodia import melodia
from humdex.pitch.mix.features import HOP, RATE, STEP
from humdex.pitch.mix.lines import follow_lines, where_it_differs
from humdex.pitch.mix.network import Activations, activations

VERSION = 5
NETWORK = WEIGHTS / "mix.onnx"
SECTION = 32  # blocks, or nearly eight minutes, in which repeats are looked for
SHORTEST_LINE = 3.0  # seconds of pitch, for any but the lead


def extract(audio: Audio) -> list[Melody]:
    """The lead, with its own level as its loudness, and the other lines where they differ."""
    return worth_keeping(all_lines(audio))


def worth_keeping(lines: list[Melody]) -> list[Melody]:
    lead, *others = lines
    further = (where_it_differs(line, lead) for line in others)
    return [lead, *(line for line in further if line.voiced_duration >= SHORTEST_LINE)]


def all_lines(audio: Audio, network: Path = NETWORK) -> list[Melody]:
    """One for each `Role`, or only an empty lead if there is no sound."""
    sections = list(_sections(audio, network))
    if not sections:
        return [Melody(np.zeros(0, np.float32), HOP, *np.zeros((2, 0), np.float32))]
    return [Melody.joined(parts) for parts in zip(*sections, strict=True)]


def _sections(audio: Audio, network: Path) -> Iterator[list[Melody]]:
    blocks = activations(audio.blocks(RATE, stereo=True), network)
    while section := list(islice(blocks, SECTION)):
        samples, heard = zip(*section, strict=True)
        joined = Activations._make(np.concatenate(x, axis=1) for x in zip(*heard, strict=True))
        yield [*follow_lines(joined), _predominant(np.concatenate(samples))]


def _predominant(mid: Floats) -> Melody:
    """MELODIA's line. Having learned nothing, it fails on other music than the network does."""
    line = melodia(np.pad(mid, (0, STEP)), RATE, stride=4, continuity=100).resample(HOP)
    return replace(line[: len(mid) // STEP], role=Role.PREDOMINANT)
