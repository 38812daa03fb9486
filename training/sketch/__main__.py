"""python -m training.sketch DATA: writes the shipped networks, and listeners for the folds.

The sketcher hears no real hum, and no file of the corpora that those come from. So one library
serves every fold's listener.
"""

import copy
import random
from pathlib import Path

import numpy as np
import torch

from humdex.evaluation import cache_folder
from humdex.methods.hum.sketch import LISTENER, SKETCHER
from training.checkpoints import checkpoint
from training.folds import network_without, parse_arguments
from training.matcher.corpus import read_corpus, read_melody
from training.sketch import performing
from training.sketch.fit import BATCH, Pairs, fit
from training.sketch.network import Listener, Profiler, Sketcher, export
from training.sketch.takes import Take, Takes, align, real_takes

SONGS = {"essen": 2000, "pop909": 800, "lakh": 2500}
TAKES = 80_000
PASSAGE = 48  # notes
REAL = 640  # of a batch, once the sketcher is fixed


def simulate(data: Path, rng: np.random.Generator) -> Takes:
    tunes = []
    for folder, count in SONGS.items():
        files = sorted((data / folder).rglob("*.mid"))
        melodies = map(read_melody, random.Random(0).sample(files, min(count, len(files))))
        tunes += [performing.rows_of(m.notes) for m in melodies if m and len(m.notes) > 20]
    chances = np.array([len(tune) ** 0.7 for tune in tunes])  # a long song repeats itself
    takes = []
    for number in rng.choice(len(tunes), TAKES, p=chances / chances.sum()):
        first = rng.integers(max(len(tunes[number]) - PASSAGE, 0) + 1)
        takes.append(Take(*performing.perform(tunes[number][first : first + PASSAGE])))
    return Takes.of(takes, [1.0] * len(takes))


def batches(*sources: tuple[Takes, int], seed: int) -> Pairs:
    """So many pairs from each source."""
    rng = np.random.default_rng(seed)
    performing.seed(seed)

    def pairs() -> tuple[torch.Tensor, torch.Tensor]:
        songs, hums = zip(*(takes.pairs(count, rng) for takes, count in sources), strict=True)
        return torch.from_numpy(np.concatenate(songs)), torch.from_numpy(np.concatenate(hums))

    return pairs


def train_both(simulated: Takes) -> tuple[Sketcher, Listener]:
    torch.manual_seed(0)
    sketcher, listener, pairs = Sketcher(), Listener(), batches((simulated, BATCH), seed=1)
    fit(sketcher, listener, pairs, steps=3000, rate=5e-3, rounded=False)
    sketcher.place_centres(torch.cat([sketcher.read(pairs()[0]).detach() for _ in range(40)]))
    fit(sketcher, listener, pairs, steps=3500, rate=3e-3, rounded=True)
    return sketcher.requires_grad_(False), listener


def main() -> None:
    data, folds = parse_arguments(__doc__)
    work = cache_folder() / "sketch"
    torch.set_num_threads(1)
    performing.seed(0)

    simulated = simulate(data, np.random.default_rng(0))
    sketcher, listener = checkpoint(work / "simulated.pkl", lambda: train_both(simulated))
    export(sketcher, SKETCHER)
    aligned = list(align(*read_corpus(data)))
    for singer, song in [(None, None), *folds]:
        heard = [(h, t) for h, t in aligned if h.singer_fold != singer and h.song_fold != song]
        pairs = batches((simulated, BATCH - REAL), (real_takes(heard), REAL), seed=2)
        tuned = copy.deepcopy(listener)
        fit(sketcher, tuned, pairs, steps=2000, rate=3e-3, rounded=True)
        path = LISTENER if singer is None else network_without("sketch", singer, song)
        export(Profiler(tuned, sketcher), path)


if __name__ == "__main__":
    main()
