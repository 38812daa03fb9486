"""The pitch of one voice or whistle, by SwiftF0 (Nieradzik 2025)."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain, islice
from typing import TYPE_CHECKING

import numpy as np

from humdex.formats.content import Audio
from humdex.melody import Floats, Melody, hz_to_semitones

if TYPE_CHECKING:
    from swift_f0 import SwiftF0

VERSION = 1
RATE = 16_000
HOP = 0.016
OPENING = 30 * RATE  # the samples that decide the gain, and whether this is a whistle
VOICED = 0.5  # SwiftF0 is calibrated to this threshold
SILENT_PEAK = 1e-4  # three steps of 16-bit audio; anything louder is raised to full scale
LOWEST_VOICE_HZ = 65.0  # C2; below it lies mains hum
WHISTLE_HZ = 1000.0  # few sing above B5, and SwiftF0 stops at 2.1 kHz
WHISTLE_PURITY = 0.5  # the share of a frame's power that its strongest partial must hold


def extract(audio: Audio) -> list[Melody]:
    """One line. A whistle is recognised and tracked at half speed, which reaches 4.1 kHz."""
    blocks = audio.blocks(RATE)
    opening = _take(blocks, OPENING)
    peak = float(np.ptp(opening)) / 2 if len(opening) else 0.0
    gain = 0.5 / peak if peak > SILENT_PEAK else 1.0
    if not _is_whistle(opening):
        return [_track(chain([opening], blocks), gain=gain, fmin=LOWEST_VOICE_HZ)]
    slow = _track(audio.blocks(2 * RATE), gain=gain, fmin=WHISTLE_HZ / 5)
    return [Melody(slow.pitch + 12, HOP / 2, slow.confidence, slow.loudness).resample(HOP)]


def track(audio: Audio, *, fmin: float, fmax: float) -> Melody:
    """The strongest pitch between `fmin` and `fmax` Hz."""
    return _track(audio.blocks(RATE), gain=1.0, fmin=fmin, fmax=fmax)


@cache
def _detector() -> "SwiftF0":
    from swift_f0 import SwiftF0

    return SwiftF0(threads=1, spin=False)


def _take(blocks: Iterator[Floats], samples: int) -> Floats:
    taken = [np.zeros(0, dtype=np.float32)]
    for block in blocks:
        taken.append(block)
        samples -= len(block)
        if samples <= 0:
            break
    return np.concatenate(taken)


def _is_whistle(samples: Floats) -> bool:
    """Whether a good share of the loud frames are one high, nearly pure tone."""
    size = 512
    frames = samples[: len(samples) // size * size].reshape(-1, size)[::2]
    if not len(frames):
        return False
    hz = np.fft.rfftfreq(size, 1 / RATE)
    audible = hz > 150  # breath on the microphone rumbles below this
    power = np.abs(np.fft.rfft(frames * np.hanning(size).astype(np.float32))[:, audible]) ** 2
    total = power.sum(axis=1)
    loud = total > 0.05 * np.quantile(total, 0.9)
    if not loud.any():
        return False
    partial = (power[:, :-2] + power[:, 1:-1] + power[:, 2:])[loud]
    high = hz[audible][1:-1][partial.argmax(axis=1)] > WHISTLE_HZ
    pure = partial.max(axis=1) > WHISTLE_PURITY * total[loud]
    return bool(np.mean(high & pure) > 0.35)


def _track(
    blocks: Iterable[Floats], *, gain: float, fmin: float, fmax: float | None = None
) -> Melody:
    scaled = (block * gain for block in blocks if len(block))
    head = list(islice(scaled, 2))
    if len(head) == 1:  # the same frames, without a second run for the last few
        results = [_detector().detect(head[0], RATE, fmin, fmax)]
    else:
        stream = _detector().stream(fmin, fmax)
        results = [*(stream.push(block, RATE) for block in chain(head, scaled)), stream.flush()]
    hz, confidence, loudness = (
        np.concatenate([getattr(result, name) for result in results])
        for name in ("pitch_hz", "confidence", "loudness_db")
    )
    return Melody(hz_to_semitones(np.where(confidence >= VOICED, hz, 0)), HOP, confidence, loudness)
