"""How often the default method names the song, out of fold, and what each stage and pass is worth.

Needs the networks that `python -m training.matcher` leaves in the cache.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

import numpy as np

from benchmarks.harness import Row
from benchmarks.support.folds import heard, hit_rates, out_of_fold, search_out_of_fold
from humdex import Library, Melody
from humdex.evaluation import Task
from humdex.methods.base import Corpus, Scores
from humdex.methods.hum import HumMethod
from humdex.methods.hum.priors import Priors
from humdex.methods.hum.rerank import KINDS
from humdex.methods.hum.settings import SETTINGS
from humdex.methods.hum.windows import cut_query

TASKS = ("jang-all", "ioacas", "ioacas-alone", "recordings", "mixed-recordings")
LIKE_LENGTH = 10  # distractors set beside each target


@dataclass(frozen=True)
class OnePass(HumMethod):
    name: ClassVar[str] = "one pass"
    settings = replace(SETTINGS, shortlists=SETTINGS.shortlists[:1])


@dataclass(frozen=True)
class WithoutReranker(HumMethod):
    name: ClassVar[str] = "without the reranker"
    aligned: bool = False

    def compare(self, query: Melody, corpus: Corpus, *, from_start: bool = False) -> Scores:
        (window, *_), retrieved = cut_query(query)[0], {}
        search = self.search(corpus, Priors())
        shortlist = search.describe(window, search.shortlist(window, retrieved, number=0), number=0)
        score = retrieved[1.0][1] - 1000
        if self.aligned:  # by both alignments' costs and the retrieval score
            np.maximum.at(
                score, shortlist.line, shortlist.facts[:, KINDS:][:, :4] @ [-1, -1, 0, 0.4]
            )
        return Scores(score)

    def groups(self, corpus: Corpus, scores: Scores, lines: np.ndarray) -> np.ndarray:
        return np.arange(len(lines))


STAGES = {
    "retrieval alone": WithoutReranker(),
    "and alignment": WithoutReranker(aligned=True),
    "and the reranker": OnePass(),
}


def run(data: Path, tasks: Sequence[str] = TASKS) -> Iterator[Row]:
    for name in tasks:
        task = Task.read(data / "tasks" / name)
        with task.open_library() as library:
            results = search_out_of_fold(library, task.queries)
            yield from hit_rates(f"`{name}`", results)
            apart = [
                r for q, r in zip(task.queries, results, strict=True) if q.extra["song_fold"] == "2"
            ]
            yield from hit_rates(f"`{name}`, song fold 2", apart)
            some = task.subset(limit=500)
            if name in ("jang-all", "ioacas", "recordings"):
                for stage, method in {**STAGES, "and the second pass": HumMethod()}.items():
                    results = search_out_of_fold(library, some.queries, method=method)
                    yield from hit_rates(f"{len(results)} of `{name}`, {stage}", results)
            if name == "jang-all":
                results = search_out_of_fold(library, some.queries, from_start=True)
                yield from hit_rates(f"{len(results)} of `{name}`, `--from-start`", results)
                yield from _control(library, task.subset(limit=300))


def _control(library: Library, task: Task) -> Iterator[Row]:
    """Whether targets rank above distractors of like length, for hums of other songs."""
    tunes = {tune.id: tune for tune in library.tunes()}
    table, hums = [], heard(task.queries)
    for query, hum in hums:
        ranking = library.rank(hum, method=out_of_fold(HumMethod(), query))
        table.append((-ranking.song_scores).argsort().argsort() + 1)
    songs = [tunes[tune] for tune in ranking.tunes[ranking.snapshot.song_starts]]
    names, length = np.array([t.song for t in songs]), np.array([t.duration for t in songs])
    asked = np.array([query.song for query, _ in hums])
    is_target, ours, theirs = np.isin(names, asked), [], []
    for song in np.flatnonzero(is_target):
        ranks = np.array(table)[asked != names[song]]
        unlike = np.where(is_target, np.inf, np.abs(np.log(length / length[song])))
        ours += ranks[:, song].tolist()
        theirs += ranks[:, unlike.argsort()[:LIKE_LENGTH]].ravel().tolist()
    yield Row("other hums: targets' median rank", np.median(ours), "", "like", np.median(theirs))
    in_ten = (100 * np.mean(np.array(ranks) <= 10) for ranks in (ours, theirs))
    yield Row("other hums: a target is in the top 10", next(in_ten), "%", "like", next(in_ten))
