"""Hums beside the passages that they are of, and the pairs of windows that are cut from them."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from humdex.jit import kernel
from humdex.melody import Floats, Melody
from humdex.methods.base import pack
from humdex.methods.hum.candidates import find_candidates
from humdex.methods.hum.encoding import COLUMN_FRAMES, columns_of, encode, scanned_frames
from humdex.methods.hum.evidence import gather_evidence
from humdex.methods.hum.frames import to_frames
from humdex.methods.hum.sketch import CHANNELS, ONSET, PITCH, PRESENT, QUERY_WINDOW, SONG_WINDOW
from training.matcher import variation
from training.matcher.corpus import Hum, Song
from training.sketch.performing import CONTEXT, as_extracted

TEMPOS = (1, 0.65, 1.55)
WORST_FIT = 1.4  # one real hum in 20 fits its song worse, and its alignment is then a guess
RECORDED = 0.2  # the share of songs that are heard through a melody extractor


class Take(NamedTuple):
    """Both as (CHANNELS, columns)."""

    song: Floats
    hum: Floats
    aligned: Floats
    """The song's column for each of the hum's."""


class Takes(NamedTuple):
    """End to end, with silence between the hums."""

    song: Floats
    hum: Floats
    aligned: np.ndarray
    drawn: np.ndarray
    """For each column of the hums, the chance that it or an earlier one is drawn."""

    @classmethod
    def of(cls, takes: list[Take], weights: list[float]) -> "Takes":
        firsts = np.cumsum([0, *(take.song.shape[1] for take in takes)])
        gap = (CONTEXT, CONTEXT)
        chances = np.concatenate(
            [np.pad(np.full(len(t.aligned), w), gap) for t, w in zip(takes, weights, strict=True)]
        )
        return cls(
            np.hstack([take.song for take in takes]),
            np.hstack([np.pad(take.hum, ((0, 0), gap)) for take in takes]),
            np.hstack([np.pad(t.aligned, gap) + n for t, n in zip(takes, firsts, strict=False)]),
            np.cumsum(chances) / chances.sum(),
        )

    def pairs(self, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Windows of songs, and of hums."""
        return _cut(self, np.searchsorted(self.drawn, rng.random(count) * self.drawn[-1]))


def align(songs: list[Song], hums: list[Hum]) -> Iterator[tuple[Hum, Take]]:
    """Each real hum as it was heard and, if that was from audio, as a file of pitch."""
    rng = np.random.default_rng(0)
    melodies = {song.name: song.melody for song in songs}
    for hum in hums:
        from_audio = hum.melody.loudness is not None
        for melody in (hum.melody, variation.as_pitch_file(hum.melody, rng))[: 1 + from_audio]:
            if take := _take(melody, melodies[hum.song]):
                yield hum, take


def real_takes(aligned: list[tuple[Hum, Take]]) -> Takes:
    """A song with many hums counts for little more than one with a few."""
    count = Counter(hum.song for hum, _ in aligned)
    weights = [count[hum.song] ** -0.75 / len(take.aligned) for hum, take in aligned]
    return Takes.of([take for _, take in aligned], weights)


def _take(hum: Melody, song: Melody) -> Take | None:
    query, corpus = to_frames(hum), pack([encode(song)])
    fits = []
    for tempo in TEMPOS:
        found = find_candidates(query, corpus["symbols"], tempo=tempo, traced=4)
        evidence = gather_evidence(query, found, corpus)
        costs = evidence.facts[:, :2].sum(axis=1) + 0.05 * (tempo != 1) - 0.1 * evidence.at_start
        fits += [(cost, found.rows, path) for cost, path in zip(costs, found.path, strict=True)]
    cost, rows, path = min(fits, key=lambda fit: fit[0])
    if cost > WORST_FIT:
        return None
    at = np.interp(scanned_frames(query)[::COLUMN_FRAMES], rows, path)
    around = np.arange(int(at[0]) - CONTEXT, int(at[-1]) + CONTEXT)
    passage = columns_of(to_frames(song)).take(around, axis=1, mode="wrap")
    return Take(passage, columns_of(query), at - around[0])


@kernel
def _cut(takes: Takes, middles: np.ndarray) -> tuple[Floats, Floats]:
    """Song and hum are changed alike, in pace and in their notes, so that no tune is learned."""
    chance, normal = np.random.random, np.random.standard_normal
    songs = np.zeros((len(middles), CHANNELS, SONG_WINDOW), dtype=np.float32)
    hums = np.zeros((len(middles), CHANNELS, QUERY_WINDOW), dtype=np.float32)
    moves = np.empty(12, dtype=np.float32)
    for n, middle in enumerate(middles):
        sign, spread = -1 if chance() < 0.3 else 1, 1.5 * chance()
        for note in range(12):
            moves[note] = np.rint(spread * normal())
        pace = 2 ** min(0.2 * normal(), 0.5)
        for column, source in enumerate(
            _resample(takes.song, takes.aligned[middle], pace, songs[n])
        ):
            songs[n, PITCH, column] += moves[int(takes.song[PITCH, source] + 0.5) % 12]
        pace *= 2 ** min(0.15 * normal(), 0.4)
        # A search tries only every other column of the hum.
        centre = middle + 2 * chance() - 1
        for column, source in enumerate(_resample(takes.hum, centre, pace, hums[n])):
            note = takes.song[PITCH, int(takes.aligned[source] + 0.5)]
            hums[n, PITCH, column] += moves[int(note + 0.5) % 12] * hums[n, PRESENT, column]
        songs[n, PITCH] *= sign
        hums[n, PITCH] *= sign
        if chance() < RECORDED:
            as_extracted(songs[n])
    return songs, hums


@kernel
def _resample(columns: Floats, centre: float, pace: float, window: Floats) -> np.ndarray:
    """Fill the window, and return the column that each of its own came from."""
    length = window.shape[1]
    sources = (centre + 0.5 + pace * (np.arange(-1, length) - length // 2)).astype(np.int64)
    sources = sources.clip(0, columns.shape[1] - 1)
    for column in range(length):
        before, source = sources[column], sources[column + 1]
        for channel in range(CHANNELS):
            window[channel, column] = columns[channel, source]
        window[ONSET, column] = 0
        for passed in range(before + 1, source + 1):
            window[ONSET, column] = max(window[ONSET, column], columns[ONSET, passed])
    return sources[1:]
