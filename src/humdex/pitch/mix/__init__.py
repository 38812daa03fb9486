"""The melody of a full recording, sung or played, by a small network (see docs/extractor.md)."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from humdex.formats.content import Audio
from humdex.melody import Floats, Melody
from humdex.networks import WEIGHTS, load_network
from humdex.pitch.mix import decode, repeats, spectrum
from humdex.pitch.mix.spectrum import HOP, RATE, STEP

VERSION = 4
NETWORK = WEIGHTS / "mix.onnx"
BLOCK = 448  # frames; longer blocks fall out of the processor's cache
MARGIN = 32  # frames of context on either side of a block
SECTION = 32  # blocks, or nearly eight minutes, in which repeats are looked for
VOICED = 0.3  # a missing note costs a search more than a doubtful one
MID_AND_SIDE = np.array([[0.5, 0.5], [0.5, -0.5]], dtype=np.float32)


class Heard(NamedTuple):
    """The network's answer, by frame."""

    pitches: Floats
    sources: Floats
    """Probabilities."""
    loudness: Floats


def extract(audio: Audio) -> list[Melody]:
    """One line, with the melody's own level as its loudness."""
    pitch, confidence, loudness = listen(audio)
    return [Melody(np.where(confidence >= VOICED, pitch, np.nan), HOP, confidence, loudness)]


def listen(audio: Audio) -> Floats:
    """Rows, by frame: the likeliest pitch, the probability that there is one, and its dB."""
    heard = (_hear(*window) for window in _windows(audio.blocks(RATE, stereo=True)))
    rows = [np.zeros((3, 0), dtype=np.float32)]
    while blocks := list(islice(heard, SECTION)):
        rows.append(follow(Heard._make(map(np.concatenate, zip(*blocks, strict=True)))))
    return np.hstack(rows)


def follow(heard: Heard) -> Floats:
    """As `listen`, for one section."""
    voicing = decode.voicing(heard.sources, decode.follow(heard.pitches)[1], heard.loudness)
    pitches, merged = repeats.merge(heard.pitches, voicing)
    # What is silent stays so, whatever its repeats hold.
    return np.stack([decode.follow(pitches)[0], merged * (voicing > 0), heard.loudness])


def _windows(blocks: Iterable[Floats]) -> Iterator[tuple[Floats, slice]]:
    """Overlapping stretches of sound, each with the frames of it that no other one gives."""
    pending = np.zeros((0, 2), dtype=np.float32)
    first = 0
    for block in blocks:
        pending = np.concatenate([pending, block])
        while len(pending) >= (first + BLOCK + MARGIN) * STEP:
            yield pending[: (first + BLOCK + MARGIN) * STEP], slice(first, first + BLOCK)
            pending = pending[(first + BLOCK - MARGIN) * STEP :]
            first = MARGIN
    if len(pending):
        frames = -(-len(pending) // STEP)
        padding = -len(pending) % (decode.POOL * STEP)
        yield np.pad(pending, ((0, padding), (0, 0))), slice(first, frames)


def _hear(samples: Floats, keep: slice) -> Heard:
    signals = MID_AND_SIDE @ samples.T
    features, level = spectrum.features(signals - signals.mean(axis=1, keepdims=True))
    outputs = load_network(NETWORK).run(None, {"features": features[None]})
    pitch_logits, source_logits, bels = (output[0, keep] for output in outputs)
    loudness = 10 * (bels + np.log10(level[keep]))
    return Heard(decode.softmax(pitch_logits), decode.softmax(source_logits), loudness)
