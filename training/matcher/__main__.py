"""python -m training.matcher DATA: writes the shipped weights, and those for each pair of folds."""

import torch

from humdex.evaluation.tasks import cache_folder
from humdex.networks import WEIGHTS
from training.checkpoints import checkpoint
from training.folds import network_without, parse_arguments
from training.matcher import corpus
from training.matcher.examples import make_round
from training.matcher.fit import fit
from training.matcher.network import export
from training.matcher.singer import measure_errors

ROUNDS = 6
SCORE_ROUNDS = 4  # the later ones add rendered recordings
EPOCHS = 8


def main() -> None:
    data, folds = parse_arguments(__doc__)
    work = cache_folder() / "matcher"
    work.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(1)

    songs, hums = corpus.read_corpus(data)
    melodies = {song.name: song.melody for song in songs}
    errors = [measure_errors(hum.melody, melodies[hum.song]) for hum in hums]
    examples = []
    for number in range(ROUNDS):
        if number == SCORE_ROUNDS:
            songs += corpus.read_recorded_songs(data, cache_folder() / "rendered")
        examples += checkpoint(
            work / f"round{number}.pkl",
            lambda: make_round(songs, hums, errors, number),  # noqa: B023
        )
    if not (shipped := work / "all.onnx").exists():
        export(fit(examples, epochs=EPOCHS), shipped)
    (WEIGHTS / "matcher.onnx").write_bytes(shipped.read_bytes())
    for singer, song in folds:
        if not (path := network_without("matcher", singer, song)).exists():
            export(fit(examples, epochs=EPOCHS, held_out=(singer, song)), path)


main()
