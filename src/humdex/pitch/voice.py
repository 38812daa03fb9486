"""The pitch of one voice or instrument, by a small network (docs/maintainers/tracker.md)."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from humdex.formats.content import Audio
from humdex.melody import Floats, Melody
from humdex.networks import WEIGHTS, load_network
from humdex.pitch.framing import windows
from humdex.pitch.spectrum import SILENCE, Spectrogram, as_channels, frame_power
from humdex.pitch.viterbi import follow

VERSION = 2
NETWORK = WEIGHTS / "voice.onnx"
RATE = 8000
STEP = 200  # samples: two frames for each of the matcher's
HOP = STEP / RATE
SPECTROGRAM = Spectrogram(RATE, size=512, step=STEP, lowest=31, semitones=76)  # 49 Hz to 3.8 kHz
LOWEST, SEMITONES = 35, 72  # B1 to A#7
BLOCK, MARGIN = 1200, 200  # frames; a hum of up to 35 s is weighed as a whole
VOICED = 0.5
STEADY = 0.25  # a quantile: what is this loud three quarters of the time is no part of a tune
LOUD = 0.95  # and that of the level, against which the network tells singer from background
REVISED, CONTEXT = 12, 12  # frames before new sound: those that it may change, and those they need


class Track(NamedTuple):
    melody: Melody
    ensemble: float
    """The probability that the sound is of a band or a record, which is work for `mix`."""


def extract(audio: Audio) -> list[Melody]:
    """One line."""
    return [track(audio).melody]


def track(audio: Audio, network: Path = NETWORK) -> Track:
    rows = [np.zeros((4, 0), dtype=np.float32)]
    for samples, keep in windows(audio.blocks(RATE), step=STEP, block=BLOCK, margin=MARGIN):
        inputs, power = features(np.pad(samples - samples.mean(), (0, -len(samples) % STEP)))
        rows.append(_run(inputs, power, network)[:, keep])
    return _as_track(np.hstack(rows))


class Tracker:
    """`track` for sound that is still arriving. Noise and level are judged by what came so far."""

    def __init__(self, rate: int) -> None:
        import soxr

        self._resampler = soxr.ResampleStream(rate, RATE, 1)
        self._samples = np.zeros(0, np.float32)  # from frame `_first` on
        self._first = 0
        self._spectra = SPECTROGRAM(self._samples)  # of the last BLOCK frames
        self._rows = np.zeros((4, 0), np.float32)

    def push(self, samples: Floats) -> Track:
        """All so far."""
        self._samples = np.concatenate([self._samples, self._resampler.resample_chunk(samples)])
        known, frames = self._rows.shape[1], self._first + len(self._samples) // STEP
        if frames - known >= REVISED // 3:
            heard = self._samples[: (frames - self._first) * STEP]
            heard = heard - heard.mean()
            spectra, power = SPECTROGRAM(heard), frame_power(heard, STEP)
            settled = max(known - REVISED, 0)
            new = slice(settled - self._first, None)
            earlier = self._spectra[: len(self._spectra) - (known - settled)]
            self._spectra = np.vstack([earlier, spectra[new]])[-BLOCK:]
            powers = np.append(self._rows[3, :settled], power[new])[-BLOCK:]
            rows = _run(_relative(spectra, self._spectra, powers), power, NETWORK)
            self._rows = np.hstack([self._rows[:, :settled], rows[:, new]])
            first = max(frames - REVISED - CONTEXT, 0)
            self._samples, self._first = self._samples[(first - self._first) * STEP :], first
        return _as_track(self._rows)


def features(samples: Floats) -> tuple[Floats, Floats]:
    """The spectrum as it is, and without its steady tones; and each frame's power."""
    spectra, power = SPECTROGRAM(samples), frame_power(samples, STEP)
    return _relative(spectra, spectra, power), power


def _relative(spectra: Floats, all_spectra: Floats, all_power: Floats) -> Floats:
    some = np.sort(all_spectra[::4], axis=0)
    # Twice, since a hum from the mains wavers a little.
    changing = np.maximum(spectra - 2 * some[int(STEADY * len(some))], 0)
    level = max(np.sort(all_power)[int(LOUD * len(all_power))], np.float32(SILENCE))
    views = np.stack([spectra, changing])
    views /= level
    return as_channels(views)


def _run(inputs: Floats, power: Floats, network: Path) -> Floats:
    """Rows of pitch, confidence, the probability of an ensemble, and power."""
    salience, frame = load_network(network).run(None, {"features": inputs[None]})
    pitch, _ = follow(salience[0], LOWEST)
    return np.stack([pitch, *frame[0], power])


def _as_track(rows: Floats) -> Track:
    pitch, confidence, ensemble, power = rows.copy()
    pitch[(confidence < VOICED) | (power <= SILENCE / 10)] = np.nan
    melody = Melody(pitch, HOP, confidence, 10 * np.log10(power + SILENCE / 100))
    amplitude = np.sqrt(power)
    return Track(melody, float(ensemble @ amplitude / (amplitude.sum() + SILENCE)))
