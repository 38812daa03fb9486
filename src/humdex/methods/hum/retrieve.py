"""Stage 1: candidate segments, by the songs' embeddings. Only this stage reads a whole library."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from humdex.align.codes import CHUNK
from humdex.align.lookup import ROWS, best_paths
from humdex.align.scan import CEILING, Bytes, Indices, to_bytes
from humdex.jit import kernel
from humdex.melody import Floats
from humdex.methods.base import Corpus, Packed
from humdex.methods.hum import embedding
from humdex.methods.hum.features import Frames, column_frames, to_columns
from humdex.methods.hum.settings import SETTINGS, Settings
from humdex.methods.shards import map_lines

LOWEST_SCORE = -20.0  # what a byte of 0 stands for
SMALL_CODES = 170_000  # 2,000 folk tunes
CHUNK_COLUMNS = CHUNK * embedding.STEP
SLOWEST = 1.6  # columns of the song for one of the query, that a segment has room for
MARGIN = 8  # columns


class Segments(NamedTuple):
    """Stretches of lines, the best first."""

    line: Indices
    start: Indices
    end: Indices
    """Columns of the line."""
    score: Floats

    @classmethod
    def whole(cls, corpus: Corpus, scores: Floats | None = None) -> "Segments":
        """Every line from end to end."""
        lengths = corpus["symbols"].ends - corpus["symbols"].starts
        scores = np.zeros(len(lengths), np.float32) if scores is None else scores
        lines = np.argsort(-scores, kind="stable")
        return cls(lines, 0 * lines, lengths[lines], scores[lines])


@dataclass(frozen=True)
class LookupTable:
    """A query's log-odds for every byte of a code, on the scale of a byte."""

    gain: Bytes
    cost: Bytes
    unit: float
    """Steps of a byte for one nat."""

    @classmethod
    def of(cls, columns: Floats, encoder: Path) -> "LookupTable":
        gain, cost = embedding.encode_query(columns, encoder, most=ROWS)
        # A clean hum reaches the ceiling, and a false match does not.
        unit = CEILING / (SETTINGS.overcounting * len(gain) - LOWEST_SCORE)
        return cls(
            to_bytes(gain, unit), to_bytes(np.minimum(cost, SETTINGS.worst_byte), unit), unit
        )

    def scores(self, codes: Packed) -> tuple[Bytes, Indices]:
        """As `best_paths` gives them."""
        return best_paths(
            *(self.gain, self.cost, codes.data, codes.starts, codes.ends),
            opening=round(-LOWEST_SCORE * self.unit),
            warp=round(SETTINGS.retrieval_warp * self.unit),
        )

    def nats(self, scores: Floats | Indices) -> Floats:
        return np.asarray(scores / self.unit + LOWEST_SCORE, np.float32)


def retrieve(
    query: Frames,
    corpus: Corpus,
    *,
    encoder: Path,
    pace: float,
    start_log_odds: float,
    share: float = 1.0,
    earlier: Floats | None = None,
    settings: Settings = SETTINGS,
) -> tuple[Segments, Floats]:
    """The likeliest segments, and every line's best score, which is -inf for an empty one.

    `pace` is the query's expected speed over the song's, and `share` that of the usual number of
    segments. A library that is no longer than the segments would be is given whole. With the lines'
    `earlier` scores, at another pace, only the best of a large library are read and scored.
    """
    codes, columns = corpus["codes"], to_columns(query, column_frames(query, tempo=pace))
    table = LookupTable.of(columns, encoder)
    size = count_codes(corpus)
    count = round(share * settings.segments * max(size / SMALL_CODES, 1) ** settings.growth)
    covered = len(table.gain) * embedding.ROW
    # The chunks in which a match from a line's start would end, and what it earns there.
    reward = round(settings.overcounting * start_log_odds * table.unit)
    opening = int(covered / SLOWEST / CHUNK_COLUMNS), int(covered * 1.4 / CHUNK_COLUMNS) + 1, reward

    lines = np.arange(len(codes))
    if earlier is not None and (part := share * settings.codes_reread / size) < 1:
        lines = lines[earlier >= np.quantile(earlier, 1 - part, method="lower")]
        codes = codes.take(lines)
    runs = map_lines(partial(_best_in_run, table, opening, settings.per_line, count), codes)
    best = np.full(len(corpus["codes"]), -np.inf, dtype=np.float32)
    best[lines] = table.nats(np.concatenate([by_line for by_line, _ in runs]))
    before = MARGIN + round(SLOWEST * covered)
    after = CHUNK_COLUMNS + MARGIN + round(SLOWEST * max(columns.shape[1] - covered, 0))
    if size * embedding.STEP <= count * (before + after):
        return Segments.whole(corpus, best), best
    firsts = np.cumsum([0, *(len(by_line) for by_line, _ in runs)])
    found = np.hstack([chunks for _, chunks in runs])
    found[0] += np.repeat(firsts[:-1], [chunks.shape[1] for _, chunks in runs])
    line, chunk, score, _ = found[:, np.argsort(-found[3], kind="stable")[:count]]
    symbols, line = corpus["symbols"], lines[line]
    end = np.minimum(chunk * CHUNK_COLUMNS + after, symbols.ends[line] - symbols.starts[line])
    start = (chunk * CHUNK_COLUMNS - before).clip(0, end - 1)
    return Segments(line, start, end, table.nats(score)), best


def count_codes(corpus: Corpus) -> int:
    return int(corpus["codes"].ends.sum() - corpus["codes"].starts.sum())


def _best_in_run(
    table: LookupTable, opening: tuple[int, int, int], per_line: int, count: int, codes: Packed
) -> tuple[Floats, Indices]:
    return _best_chunks(*table.scores(codes), opening, per_line, count)


@kernel
def _best_chunks(
    scores: Bytes, offsets: Indices, opening: tuple[int, int, int], per_line: int, count: int
) -> tuple[Floats, Indices]:
    """Each line's best score; and rows of line, chunk, score and rewarded score for the best."""
    lines = len(offsets) - 1
    best, tops = np.full(lines, -np.inf, dtype=np.float32), np.zeros(lines, dtype=np.int64)
    tally = np.zeros(CEILING + opening[2] + 2, dtype=np.int64)
    for line in range(lines):
        first, last, top = offsets[line], offsets[line + 1], 0
        if first < last:
            for at in range(first, last):
                top = max(top, scores[np.uint64(at)])
            best[line] = top
            for at in range(first + opening[0], min(first + opening[1], last)):
                top = max(top, scores[at] + opening[2])
            tops[line] = top
            tally[top] += 1
    # No chunk under the `count`th best line's can be among the best.
    least, reached = len(tally) - 1, 0
    while least and reached < count:
        least -= 1
        reached += tally[least]
    found = np.empty((4, reached * per_line), dtype=np.int64)
    total = 0
    for line in range(lines):
        if tops[line] < least or best[line] < 0:
            continue
        values = scores[offsets[line] : offsets[line + 1]].astype(np.int64)
        values[opening[0] : opening[1]] += opening[2]
        for _ in range(min(per_line, len(values))):
            chunk = values.argmax()
            if values[chunk] < least:
                break
            found[0, total], found[1, total] = line, chunk
            found[2, total], found[3, total] = scores[offsets[line] + chunk], values[chunk]
            values[chunk] = -1
            total += 1
    return best, found[:, :total]
