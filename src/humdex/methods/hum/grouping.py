"""Which matches are one tune: those whose passages, and the music after them, find each other."""

import numpy as np
from numpy.typing import NDArray

from humdex.melody import Floats
from humdex.methods.hum.align import align
from humdex.methods.hum.encoding import Trait, decode, frame_times
from humdex.methods.hum.features import HOP
from humdex.methods.hum.fit import Fit
from humdex.methods.hum.information import bits_by_frame
from humdex.methods.hum.rerank import describe, rerank
from humdex.methods.hum.retrieve import Segments, retrieve
from humdex.methods.hum.search import Search
from humdex.methods.hum.windows import Window

# Seconds. What comes before a passage differs from verse to verse more than what follows it.
CONTEXT = 6.0


def group(
    search: Search, lines: NDArray[np.int64], start: Floats, end: Floats
) -> NDArray[np.int64]:
    """For each match, best first, the place of the first one that is the same tune."""
    leaders, waiting = np.arange(len(lines)), np.arange(len(lines))
    while len(waiting) > 1:
        first, others = waiting[0], waiting[1:]
        window = _passage(search, int(lines[first]), start[first], end[first])
        same = _holds(search.among(lines[others]), window, start[others], end[others])
        same |= lines[others] == lines[first]
        leaders[others[same]], waiting = first, others[~same]
    return leaders


def _passage(search: Search, line: int, start: float, end: float) -> Window:
    """A match with what follows it or, at the song's end, with what leads to it."""
    frames, traits = decode(search.corpus, line), search.corpus["traits"][line][0]
    first, last = np.searchsorted(frames.time, [start, end])
    length = min(last - first + round(CONTEXT / HOP), round(search.settings.window / HOP))
    frames = frames[max(min(first, len(frames) - length), 0) :][:length]
    kind = bool(traits[Trait.IS_SCORE]), bool(traits[Trait.HAS_ONSETS])
    return Window(frames, 1.0, False, float(bits_by_frame(frames).sum()), *kind)


def _holds(search: Search, window: Window, start: Floats, end: Floats) -> NDArray[np.bool_]:
    """Whether each line has the window about its own match."""
    corpus, query = search.corpus, window.frames
    _, scores = retrieve(query, corpus, encoder=search.encoder, pace=1, start_log_odds=0)
    segments = Segments.whole(corpus, scores)
    for place, line in enumerate(segments.line):
        times = frame_times(corpus, line)[np.cumsum(corpus["strides"][line], dtype=np.int64)]
        reach = start[line] - 2 * CONTEXT, end[line] + 3 * CONTEXT
        segments.start[place], segments.end[place] = np.searchsorted(times, reach)
    candidates = align(query, corpus, segments, count=3 * len(start))
    candidates = candidates.take(np.unique(candidates.line, return_index=True)[1])
    # Versions are no rivals of each other, so none is to lose by its rank among them.
    candidates = candidates._replace(rank=0 * candidates.rank, retrieval_rank=0 * candidates.rank)
    shortlist = describe(window, candidates, corpus, search.priors, codes=search.codes)
    likely = rerank(shortlist, search.priors, search.reranker) >= search.settings.same_tune
    # The reranker forgives a singer who loses the way, and so a song that only quotes some bars.
    errors, frames = shortlist.fit[:, :, Fit.ERROR_SIZE], round(CONTEXT / HOP)
    for edge in (slice(None, frames), slice(-frames, None)):
        error = np.average(errors[:, edge], axis=1, weights=query.voicing[edge] + 1e-6)
        likely &= error < search.settings.same_pitches
    return np.isin(np.arange(len(start)), candidates.line[likely])
