"""Whether a query is one for `timeline`."""

import numpy as np

from humdex.library.search.ranking import Ranking
from humdex.methods.hum import HumMethod
from humdex.methods.hum.priors import Priors

CONVINCING = 2.0  # log-odds: such a song would be sure if it had no rival
MARGIN = 8.0  # by which it must lead the best song in its own part of the query
RIVALS = 3  # that are looked into


def holds_several_songs(ranking: Ranking) -> bool:
    """Whether another song than the best is surely in a part of the query where the best is not.

    It costs nothing unless two different tunes have convincing scores.
    """
    from humdex.methods.hum.hits import cut

    found, method = ranking.by_line, ranking.method
    if not isinstance(method, HumMethod) or found.query_start is None or found.query_end is None:
        return False
    first, *others = ranking.best_entries(10)
    rows, same = ranking.snapshot.rows, ranking.group_of(int(ranking.songs[first]))
    start, end = float(found.query_start[rows[first]]), float(found.query_end[rows[first]])
    rivals = [
        row
        for entry, row in zip(others, rows[others], strict=True)
        if ranking.scores[entry] > CONVINCING
        and ranking.songs[entry] not in same
        and (found.query_end[row] < start + 1 or found.query_start[row] > end - 1)
    ]
    for row in rivals[:RIVALS]:
        lines = np.append(row, rows[np.isin(ranking.songs, same)])
        search = method.search(ranking.snapshot.corpus, Priors()).among(lines)
        part = cut(ranking.query, float(found.query_start[row]), float(found.query_end[row]))
        rival, *best = search.run(part).score
        if rival > max(CONVINCING, max(best) + MARGIN):
            return True
    return False
