"""Training examples: a query with what a search finds for it, right and wrong."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from humdex.melody import Melody, Notes, Role
from humdex.methods.base import pack
from humdex.methods.hum.calibrate import none_log_odds
from humdex.methods.hum.encoding import encode
from humdex.methods.hum.rerank import KINDS
from humdex.methods.hum.search import Search
from humdex.methods.hum.windows import cut_query
from training import singer, variation
from training.corpus import Hum, Song
from training.folds import NO_FOLD
from training.non_tunes import non_tune

SLOTS = 16  # candidates in an example
HARDEST = 11  # of them; the others are a sample of the rest of the shortlist
OWN = 3
LENGTH_STEP = 12  # frames; queries are cut to a multiple, so that they batch without padding
FIT_STEPS = 32  # of a byte, for 1
LONGEST_SCORE = 70  # seconds
GROUPS = ("jang-all", "ioacas", "anywhere")
"""Of queries, each with its own liking for a song's start."""


class Example(NamedTuple):
    query: np.ndarray
    fit: np.ndarray
    facts: np.ndarray
    right: np.ndarray
    at_start: np.ndarray
    stands_for: np.ndarray
    """How many candidates of the shortlist each one was sampled from; 0 for padding."""
    song_folds: np.ndarray
    singer_folds: np.ndarray
    """Of each candidate."""
    singer_fold: int
    song_fold: int
    group: int
    none: float
    """The log-odds of "none of these" in its library."""


@dataclass(frozen=True)
class Sources:
    scores: Sequence[Song]
    records: Sequence[Song]
    repeats: Sequence[Hum]
    """Real singing, whose tune is sung again elsewhere in `records`."""
    speech: Sequence[Melody]


class Collection:
    """A library of songs in new guises, and queries for it."""

    def __init__(self, songs: Sequence[Song], confirmed: Sequence[Hum], rng: Generator) -> None:
        self.rng, self.songs = rng, [_in_new_guise(song, rng) for song in songs]
        rows = [
            (line, song.name, song.fold, NO_FOLD) for song, lines in self.songs for line in lines
        ]
        rows += [(hum.melody, hum.song, hum.song_fold, hum.singer_fold) for hum in confirmed]
        lines, *columns = zip(*rows, strict=True)
        self.corpus = pack([encode(line) for line in lines])
        self.names, self.folds, self.singers = map(np.array, columns)

    def simulated(self, sources: Sources, seconds: float) -> Hum:
        """A hum, a band, a cut from a record, notes, or no tune at all."""
        rng = self.rng
        song, _ = self.songs[rng.integers(len(self.songs))]
        draw = rng.random()
        if draw < 0.07:
            return Hum("", non_tune(sources.speech, seconds, rng), "anywhere")
        if draw < 0.17 or not song.tunes:
            # A record is found by its own lines, by its score, or not at all.
            own = [record for record in sources.records if record.name == song.name]
            song = (own or sources.records)[rng.integers(len(own or sources.records))]
            lead = song.lines[Role.LEAD]
            first = rng.integers(max(len(lead) - int(seconds / lead.hop), 0) + 1)
            cut = variation.paced(lead[first : first + int(seconds / lead.hop)], 0.05, rng)
            return Hum(song.name, replace(cut, alternative=None), "anywhere")
        tune = song.tunes[rng.integers(len(song.tunes)) * (rng.random() < 0.3)]
        if draw < 0.24:  # quick or slow, as another score or an instrument has it
            pace = 2 ** rng.uniform(-2, 0) if rng.random() < 0.4 else 2 ** rng.normal(0, 0.2)
            return Hum(song.name, _played(tune.stretched(pace), seconds, rng), "anywhere")
        return Hum(song.name, _hummed(tune, seconds, rng), "anywhere")

    def sung(self, song: Song, seconds: float) -> Hum:
        """With the words: a record's tune, or a score's as another arranger has it."""
        rng = self.rng
        tune = song.tunes[0 if song.lines else rng.integers(1, len(song.tunes))]
        manner = singer.fan(rng) if song.lines or rng.random() < 0.6 else None
        return Hum(song.name, _hummed(tune, seconds, rng, manner), "anywhere")

    def real(self, hum: Hum) -> Hum:
        melody, group, draw = hum.melody, hum.source, self.rng.random()
        if draw < 0.4:
            melody = variation.cropped(melody, self.rng, late=draw < 0.25)
            group = "anywhere" if draw < 0.25 else group
        if melody.voiced_duration > 1:
            melody = variation.paced(variation.as_tracked(melody, self.rng), 0.12, self.rng)
        return replace(hum, melody=melody, source=group if group in GROUPS else "anywhere")

    def examples(self, hum: Hum, encoder: Path) -> Iterator[Example]:
        """One, from the first pass or the second, unless the hum is too short."""
        windows, _ = cut_query(hum.melody)
        if not windows or len(windows[0].frames) < 3 * LENGTH_STEP:
            return
        frames = windows[0].frames
        window = replace(windows[0], frames=frames[: len(frames) // LENGTH_STEP * LENGTH_STEP])
        number = int(self.rng.random() < 0.6)
        search = Search(self.corpus, encoder=encoder)
        found = search.describe(window, search.shortlist(window, {}, number=number), number=number)
        right = self.names[found.line] == hum.song
        allowed = (self.singers[found.line] != hum.singer_fold) | (hum.singer_fold == NO_FOLD)
        if hum.singer_fold == NO_FOLD and hum.written is not None:  # only a repeat may match
            start, end = found.passage[:2]
            allowed &= ~right | (end < hum.written[0] + 1) | (start > hum.written[-1] - 1)
        # By both costs and the retrieval score, much as the shortlist was chosen.
        order = np.argsort(found.facts[:, KINDS : KINDS + 4] @ [1, 1, 0, -0.4])
        order = order[allowed[order]]
        own, rivals = order[right[order]][:OWN], order[~right[order]]
        chosen, others = np.concatenate([own, rivals])[:HARDEST], rivals[HARDEST - len(own) :]
        sample = self.rng.permutation(others)[: SLOTS - HARDEST]
        weights = [1] * len(chosen) + [len(others) / max(len(sample), 1)] * len(sample)
        if not weights:
            return
        chosen = np.resize(np.append(chosen, sample), SLOTS)
        yield Example(
            found.query.astype(np.float16),
            np.rint(found.fit[chosen] * FIT_STEPS).clip(-127, 127).astype(np.int8),
            found.facts[chosen],
            right[chosen],
            found.at_start[chosen],
            np.pad(np.float32(weights), (0, SLOTS - len(weights))),
            self.folds[found.line[chosen]],
            self.singers[found.line[chosen]],
            hum.singer_fold,
            hum.song_fold,
            GROUPS.index(hum.source),
            none_log_odds(len(set(self.names))),
        )


def simulated_examples(sources: Sources, encoder: Path, count: int, seed: int) -> list[Example]:
    """From libraries of every size, of scores, of records and of both."""
    rng, examples = np.random.default_rng(seed), []
    while len(examples) < count:
        size = rng.choice([6, 30, 200, 900, 2500], p=[0.4, 0.3, 0.17, 0.08, 0.05])
        collection = Collection(mixed(sources, size, rng.choice([0.1, 0.5, 1]), rng), [], rng)
        names = set(collection.names)
        repeats = [hum for hum in sources.repeats if hum.song in names]
        for _ in range(min(int(4 * size**0.7), count - len(examples))):
            if repeats and rng.random() < 0.08:
                hum = collection.real(repeats[rng.integers(len(repeats))])
            else:
                hum = collection.simulated(sources, rng.triangular(3, 8, 19))
            examples += collection.examples(hum, encoder)
    return examples


def sung_examples(
    sources: Sources, covers: Sequence[Song], encoder: Path, count: int, seed: int
) -> list[Example]:
    """Queries that stray from their songs as people do who know them from the radio."""
    rng, examples = np.random.default_rng(seed), []
    while len(examples) < count:
        size = rng.choice([60, 400, 2500], p=[0.5, 0.35, 0.15])
        recorded = rng.choice([0.1, 0.9])
        own = [covers[n] for n in rng.permutation(len(covers))[: int(size * (1 - recorded) / 2)]]
        songs = {song.name: song for song in (*mixed(sources, size, recorded, rng), *own)}
        collection = Collection(list(songs.values()), [], rng)
        known = [song for song, _ in collection.songs if len(song.tunes) > (not song.lines)]
        for _ in range(min(int(4 * size**0.7), count - len(examples)) if known else 0):
            hum = collection.sung(known[rng.integers(len(known))], rng.triangular(5, 9, 20))
            examples += collection.examples(hum, encoder)
    return examples


def real_examples(
    sources: Sources,
    songs: list[Song],
    hums: list[Hum],
    encoder_for: Callable[[Hum], Path],
    seed: int,
) -> list[Example]:
    """The real hums against one library, in which their songs are scores, records or other hums."""
    rng = np.random.default_rng(seed)
    size, recorded, confirmed = ((2000, 0, 0), (600, 1, 0), (0, 0, 0), (400, 0.3, 400))[seed % 4]
    own = {}
    for song in (songs[n] for n in rng.permutation(len(songs))):
        if not song.lines or rng.random() < recorded:
            own[song.name] = max(own.get(song.name, song), song, key=lambda s: bool(s.lines))
    chosen = [hums[n] for n in rng.permutation(len(hums))[:confirmed]]
    others = mixed(sources, size, 0.1 + 0.8 * recorded, rng)
    collection, examples = Collection([*own.values(), *others], chosen, rng), []
    for hum in hums:
        song = own[hum.song]
        if song.lines and (hum.written is None or not _covers(song, hum.written)):
            continue
        # IOACAS has a seventh of the hums, but twice the songs.
        for _ in range(2 if hum.source == "ioacas" else int(rng.random() < 0.5)):
            examples += collection.examples(collection.real(hum), encoder_for(hum))
    return examples


def mixed(sources: Sources, size: int, recorded: float, rng: Generator) -> list[Song]:
    """Different songs, with about that share of records while there are enough."""
    records = [sources.records[n] for n in rng.permutation(len(sources.records))]
    taken, spare = records[: int(size * recorded)], records[int(size * recorded) :]
    # The scores of the other records, so that a band's query may find its score.
    scores = [Song(song.name, song.tunes[:1]) for song in spare[: size // 10] if song.tunes]
    scores += [sources.scores[n] for n in rng.permutation(len(sources.scores))[:size]]
    names = {song.name for song in taken}
    return [*taken, *(song for song in scores if song.name not in names)][:size]


def _covers(record: Song, written: np.ndarray) -> bool:
    return record.offset - 1 < written[0] and written[-1] < record.offset + record.lines[0].duration


def _in_new_guise(song: Song, rng: Generator) -> tuple[Song, list[Melody]]:
    if song.lines:
        return song, variation.as_stored(song.lines, rng)
    notes = song.tunes[0]
    if song.fold == NO_FOLD:
        first = rng.uniform(notes.start[0], max(notes.start[-1] - LONGEST_SCORE, notes.start[0]))
        notes = notes[np.searchsorted(notes.start, first - 0.01) :]
        notes = notes[notes.start < notes.start[0] + LONGEST_SCORE]
    written = variation.resequenced(notes, rng).stretched(2 ** rng.normal(0, 0.22))
    return replace(song, tunes=(notes, *song.tunes[1:])), [Melody.from_notes(written)]


def _hummed(
    tune: Notes, seconds: float, rng: Generator, manner: singer.Manner | None = None
) -> Melody:
    hum = variation.hummed(variation.pick_passage(tune, seconds, rng), rng, manner)
    return replace(variation.as_tracked(hum, rng), alternative=None)


def _played(tune: Notes, seconds: float, rng: Generator) -> Melody:
    """Another arranger's version, as notes or on an instrument."""
    notes = variation.pick_passage(tune, seconds, rng)
    notes = Notes(notes.start - notes.start[0], notes.end - notes.start[0], notes.pitch)
    liberty = rng.random() ** 2
    manner = singer.Manner(
        jitter=0.04 * liberty,
        omission=0.25 * liberty,
        ornament=0.3 * liberty,
        accent=5,
        wobble=0.03,
    )
    melody, sung = singer.perform(notes, manner, rng)
    if rng.random() < 0.5:
        return melody
    return Melody.from_notes(Notes(*sung[:, [singer.START, singer.END, singer.PITCH]].T))
