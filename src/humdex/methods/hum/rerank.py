"""Stage 3: a network reads all that is known of each candidate, and gives its log-odds."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from humdex.melody import Floats, Role
from humdex.methods.base import Corpus
from humdex.methods.hum.align import Candidates
from humdex.methods.hum.encoding import Trait
from humdex.methods.hum.evidence import gather_evidence
from humdex.methods.hum.priors import Priors
from humdex.methods.hum.retrieve import SMALL_CODES
from humdex.methods.hum.windows import Window
from humdex.networks import WEIGHTS, load_network

RERANKER = WEIGHTS / "reranker.onnx"
PICKUP = 16  # frames; a match that begins so near a song's start has left out a pickup at most
QUERY_FEATURES = 11
KINDS = 5  # the first facts, which say what kind of line it is
FACTS = KINDS + 15


class Shortlist(NamedTuple):
    """The reranker's inputs, scaled to about one, and where each candidate lies."""

    query: Floats
    """(frames, QUERY_FEATURES)"""
    fit: Floats
    """(candidates, frames, len(Fit))"""
    facts: Floats
    """(candidates, FACTS)"""
    at_start: NDArray[np.bool_]
    line: NDArray[np.int64]
    passage: Floats
    """Rows of start, end, transposition and tempo, as `Scores` has them."""


def rerank(shortlist: Shortlist, priors: Priors, network: Path = RERANKER) -> Floats:
    """Each candidate's log-odds against "none of these", among 2,000 songs."""
    inputs = {
        "query": shortlist.query,
        "fit": shortlist.fit,
        "facts": shortlist.facts,
        "prior": priors.log_start(shortlist.at_start),
    }
    (log_odds,) = load_network(network).run(None, {k: v[None] for k, v in inputs.items()})
    return np.asarray(log_odds[0])


def describe(
    window: Window,
    candidates: Candidates,
    corpus: Corpus,
    priors: Priors,
    *,
    pass_number: int = 0,
    codes: int,
) -> Shortlist:
    """`codes` is the size of the library that the candidates were ranked in."""
    evidence = gather_evidence(window.frames, candidates, corpus)
    traits = corpus["traits"].data[corpus["traits"].starts[candidates.line]].T
    tempo = evidence.tempo * np.float32(window.slowed)
    deviations = priors.deviations(tempo)
    columns = (
        traits[Trait.IS_SCORE],
        traits[Trait.HAS_ONSETS],
        *(traits[Trait.ROLE] == role for role in Role if role != Role.LEAD),
        2 * evidence.cost,
        2 * candidates.cost,
        candidates.retrieval_score / 40,
        candidates.retrieval_score / len(window.frames) * 4,
        np.log1p(candidates.rank) / 3,
        np.log1p(candidates.retrieval_rank) / 4,
        2 * evidence.rest_before,
        evidence.note_before,
        deviations / 2,
        deviations**2 / 2,
        # A rank means less in a smaller library. Training had none outside these sizes.
        np.log(min(max(codes / SMALL_CODES, 0.003), 3)) / 4,
        pass_number,
        2 * np.log(window.slowed),
        np.log1p(window.bits) - 3.5,
        window.bits / max(len(window.frames.note_starts), 1) - 3,
    )
    facts = np.empty((len(candidates.line), FACTS), dtype=np.float32)
    for place, column in enumerate(columns):
        facts[:, place] = column
    at_start = (evidence.first_frame < PICKUP) & (traits[Trait.ROLE] == Role.LEAD) & window.opens
    transposition = evidence.transposition - traits[Trait.TUNING]
    passage = np.stack([evidence.start, evidence.end, transposition, tempo])
    return Shortlist(
        _describe_query(window), evidence.fit, facts, at_start, candidates.line, passage
    )


def _describe_query(window: Window) -> Floats:
    """What the query lacks is zero."""
    query = window.frames
    has_level = np.isfinite(query.loudness)
    loudness = np.where(has_level, query.loudness.clip(-30, 10) / 10, 0)
    step = np.diff(query.pitch, prepend=query.pitch[0])
    features = np.empty((len(query), QUERY_FEATURES), dtype=np.float32)
    columns = (
        query.voicing,
        query.onset,
        step.clip(-3, 3) / 1.5,
        np.minimum(abs(step), 0.5) * 3,
        ((query.pitch - query.pitch.mean()) / 4).clip(-2, 2),
        has_level,
        loudness,
        np.diff(loudness, prepend=loudness[0]).clip(-1.5, 1.5) * 2,
        query.voicing.min() > 0.9,  # with no rests at all, its rhythm may have been lost with them
        window.is_score,
        window.has_onsets,
    )
    for place, column in enumerate(columns):
        features[:, place] = column
    return features
