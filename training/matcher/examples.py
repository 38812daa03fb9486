"""Training examples: a query with the evidence for its song and for its hardest rivals."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from humdex.melody import Melody
from humdex.methods.base import pack
from humdex.methods.hum.candidates import find_candidates
from humdex.methods.hum.encoding import encode
from humdex.methods.hum.evidence import describe_query, gather_evidence
from humdex.methods.hum.frames import to_frames
from training.matcher import variation
from training.matcher.corpus import NO_FOLD, Hum, Song
from training.matcher.singer import Errors, pick_passage, sing

SLOTS = 20  # candidates in an example
HARDEST = 12  # of them; the others are a sample of the rest of the shortlist
SHORTLIST = 120
LENGTH_STEP = 8  # frames; queries are cut to a multiple, so that they batch without padding
LONGEST = 320
LIBRARY_SECONDS = 90_000
HABITS = ("jang-all", "ioacas", "anywhere")
"""Groups of queries, each with its own liking for a song's start."""


@dataclass(frozen=True)
class Example:
    query: np.ndarray
    fit: np.ndarray
    facts: np.ndarray
    right: np.ndarray
    at_start: np.ndarray
    stands_for: np.ndarray
    """How many candidates of the shortlist each one was sampled from."""
    song_folds: np.ndarray
    singer_folds: np.ndarray
    """Of each candidate."""
    singer_fold: int
    song_fold: int
    habit: int


class Collection:
    """A library of varied songs: the hums' own, and others up to `LIBRARY_SECONDS`."""

    def __init__(
        self, songs: list[Song], confirmed: list[Hum], recorded: float, rng: np.random.Generator
    ) -> None:
        self.rng = rng
        shuffled = [songs[i] for i in rng.permutation(len(songs))]
        shuffled.sort(key=lambda song: song.fold == NO_FOLD and not song.recording)
        self.songs: list[Song] = []
        lines, seconds = [], 0.0
        for song in shuffled:
            notes = song.melody.notes
            if song.fold == NO_FOLD:
                if seconds > LIBRARY_SECONDS:
                    break
                notes = notes[notes.start < notes.start[0] + 60]
            notes = variation.resequence(notes, rng)
            melody = Melody.from_notes(notes)
            if song.recording:
                melody = song.recording
            elif rng.random() < recorded:
                backing = songs[rng.integers(len(songs))].melody.notes
                melody = variation.as_recording(notes, backing, rng)
            self.songs.append(replace(song, melody=Melody.from_notes(notes)))
            lines.append(encode(melody))
            seconds += melody.duration
        self.corpus = pack(lines + [encode(hum.melody) for hum in confirmed])
        self.names, self.folds, self.singers = map(
            np.array,
            zip(
                *((song.name, song.fold, NO_FOLD) for song in self.songs),
                *((hum.song, hum.song_fold, hum.singer_fold) for hum in confirmed),
                strict=True,
            ),
        )

    def real(self, hum: Hum) -> Iterator[Example]:
        melody, habit, draw = hum.melody, hum.source, self.rng.random()
        if draw < 0.5:
            late = draw < 0.3
            melody = variation.crop(melody, self.rng, late=late)
            habit = "anywhere" if late else habit
        yield from self._example(melody, hum.song, hum, habit)

    def simulated(self, like: Hum, errors: Errors) -> Iterator[Example]:
        """Some song, sung as badly as `like` was. The example belongs to that hum's folds."""
        chances = np.array([8 if s.recording else s.fold == NO_FOLD for s in self.songs])
        song = self.songs[self.rng.choice(len(chances), p=chances / chances.sum())]
        passage = pick_passage(song.melody.notes, self.rng.uniform(4, 16), self.rng)
        if len(passage) >= 6 and passage.duration / len(passage) > 0.2:
            yield from self._example(sing(passage, errors, self.rng), song.name, like, "anywhere")

    def _example(self, melody: Melody, song: str, hum: Hum, habit: str) -> Iterator[Example]:
        if melody.voiced_duration < 1.5:
            return
        draw = self.rng.random()
        if melody.loudness is not None and draw < 0.45:
            vary = variation.as_pitch_file if draw < 0.3 else variation.misheard
            melody = vary(melody, self.rng)
        query = to_frames(replace(melody, hop=melody.hop * 2 ** self.rng.normal(0, 0.15)))
        query = query[: min(len(query) // LENGTH_STEP * LENGTH_STEP, LONGEST)]
        if len(query) < 4 * LENGTH_STEP:
            return
        tempo = self.rng.choice([1, 0.7, 1.45], p=[0.8, 0.1, 0.1])
        found = find_candidates(query, self.corpus["symbols"], traced=2 * SHORTLIST, tempo=tempo)
        found = found[np.flatnonzero(self.singers[found.line] != hum.singer_fold)[:SHORTLIST]]
        evidence = gather_evidence(query, found, self.corpus)
        right = self.names[found.line] == song
        order = np.argsort(evidence.facts[:, 0] + evidence.facts[:, 1])
        own, rivals = order[right[order]][:2], order[~right[order]]
        hardest = np.concatenate([own, rivals])[:HARDEST]
        others = rivals[HARDEST - len(own) :]
        if len(others) < SLOTS - HARDEST:
            return
        chosen = np.append(hardest, self.rng.choice(others, SLOTS - HARDEST, replace=False))
        yield Example(
            describe_query(query),
            evidence.fit[chosen].astype(np.float16),
            evidence.facts[chosen],
            right[chosen],
            evidence.at_start[chosen],
            np.where(np.arange(SLOTS) < HARDEST, 1, len(others) / (SLOTS - HARDEST)),
            self.folds[found.line[chosen]],
            self.singers[found.line[chosen]],
            hum.singer_fold,
            hum.song_fold,
            HABITS.index(habit),
        )


def make_round(
    songs: list[Song], hums: list[Hum], errors: list[Errors], number: int
) -> list[Example]:
    """Every real hum once or more, and some simulated ones, against one library."""
    rng = np.random.default_rng(number)
    recorded, confirmed = ((0.0, 0), (0.6, 0), (0.1, 400), (0.9, 100))[number % 4]
    chosen = [hums[i] for i in rng.choice(len(hums), confirmed, replace=False)]
    collection = Collection(songs, chosen, recorded, rng)
    examples = []
    for hum, its_errors in zip(hums, errors, strict=True):
        # IOACAS has a seventh of the hums, but four times the songs.
        for _ in range(2 if hum.source == "ioacas" else int(rng.random() < 0.6)):
            examples += collection.real(hum)
        if rng.random() < 0.2:
            examples += collection.simulated(hum, its_errors)
    return examples
