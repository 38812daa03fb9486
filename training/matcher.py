"""python -m training.matcher DATA: train the two encoders, the reranker and the calibration.

Each is first trained on simulated hums, and then tuned on real ones: on all of them, and once for
each pair of folds without them. The shipped reranker is the mean of those ten. The song encoder
hears no real hum, so that one library serves every fold.
"""

import copy
import json
from argparse import Namespace
from collections.abc import Callable
from dataclasses import asdict
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch

from humdex.melody import Melody
from humdex.methods.hum import embedding
from humdex.methods.hum.calibrate import CALIBRATION
from humdex.methods.hum.embedding import QUERY_ENCODER, SONG_ENCODER
from humdex.methods.hum.rerank import RERANKER
from humdex.networks import load_network
from humdex.pitch import mix, voice
from training import command, corpus, loop, sounds
from training.calibration import fit_calibration
from training.checkpoints import Run
from training.corpus import Hum, Song
from training.encoder import fit as encoder_fit
from training.encoder import network as encoders
from training.encoder.takes import Takes, real_takes, simulated_takes
from training.folds import FOLDS, network_without
from training.mix.stems import RENDER_RATE
from training.mix.studio import Material
from training.records import Producer
from training.render import Renderer
from training.reranker import network as reranker
from training.reranker.examples import Sources, real_examples, simulated_examples, sung_examples
from training.reranker.fit import UNUSED, fit

T = TypeVar("T")

RECORDS = 560
TAKES = 40_000  # of scores; a quarter as many of records
ENCODER_STEPS, TUNING_STEPS = 8000, 600
EXAMPLES = 24_000  # in a round
ROUNDS, REAL_ROUNDS = 2, 8
EPOCHS = 3
ALL = (UNUSED, UNUSED)


class Training:
    def __init__(self, options: Namespace) -> None:
        self.options, self.scaled = options, partial(command.scaled, options)
        self.folds = [ALL, *FOLDS][: 1 if options.no_folds else None]
        self.run: Run = command.begin(
            options, ["essen", "mir-qbsh", "ioacas"], mix.NETWORK, voice.NETWORK
        )

    @cached_property
    def real(self) -> tuple[list[Song], list[Hum]]:
        """Real hums, and the scores of their corpora."""
        read = partial(corpus.read_hums, self.options.data, share=self.options.size)
        return self.run.stage("hums", read)

    @cached_property
    def songs(self) -> list[Song]:
        """Those scores, and records of them."""
        return self.real[0] + self.produced("hummed", lambda p: list(p.hummed(*self.real)))

    @cached_property
    def sources(self) -> Sources:
        data, count = self.options.data, self.scaled(RECORDS)
        records = self.produced("arranged", lambda p: list(p.arranged(data, count)))
        sung, repeats = self.produced("sung", Producer.real_singers)
        records += sung + self.produced("heard", lambda p: list(p.real_music()))
        scores = self.run.stage("scores", lambda: corpus.read_scores(data, share=self.options.size))
        return Sources(scores, records, repeats, self.run.stage("speech", self._speech))

    def produced(self, name: str, make: Callable[[Producer], T]) -> T:
        return self.run.stage(name, lambda: make(Producer(*self._studio, seed=len(name))))

    def path(self, shipped: Path, held_out: tuple[int, int] = ALL) -> Path:
        if held_out == ALL:
            return self.options.output / shipped.name
        return network_without(shipped, *held_out)

    def train_encoders(self) -> None:
        stage, steps = self.run.stage, self.scaled(ENCODER_STEPS)
        song, query = stage("encoders", lambda: encoder_fit.train_both(*self._takes, steps=steps))
        embedding.SONG_ENCODER = self.path(SONG_ENCODER)
        encoders.export(song, embedding.SONG_ENCODER)
        for held_out in self.folds:
            tuned = stage(
                "encoder{}{}".format(*held_out), partial(self._tuned, song, query, *held_out)
            )
            encoders.export(encoders.Tabulator(tuned, song), self.path(QUERY_ENCODER, held_out))
        load_network.cache_clear()

    def train_reranker(self) -> None:
        stage, encoder = self.run.stage, self.path(QUERY_ENCODER)

        def unheard(hum: Hum) -> Path:
            """As a stranger's hum would be retrieved."""
            held_out = hum.singer_fold, hum.song_fold
            return self.path(QUERY_ENCODER, held_out if held_out in self.folds else ALL)

        make = partial(simulated_examples, self.sources, encoder, self.scaled(EXAMPLES))
        simulated = [e for n in range(ROUNDS) for e in stage(f"simulated{n}", partial(make, n))]
        read = partial(corpus.read_covers, self.options.data, share=self.options.size)
        make = partial(sung_examples, self.sources, stage("covers", read), encoder)
        simulated += stage("with words", partial(make, self.scaled(EXAMPLES // 2), 0))
        make = partial(real_examples, self.sources, self.songs, self.real[1], unheard)
        real = [e for n in range(REAL_ROUNDS) for e in stage(f"real{n}", partial(make, n))]
        torch.manual_seed(0)
        pretrained = stage(
            "pretrained", lambda: fit(reranker.Reranker(), simulated, epochs=EPOCHS, rate=0.01)
        )
        tuned = {}
        for held_out in self.folds:
            every, epochs = (3, 2) if held_out == ALL else (7, 1)
            examples, network = real + simulated[::every], copy.deepcopy(pretrained)
            tune = partial(fit, network, examples, epochs=epochs, rate=0.004, held_out=held_out)
            tuned[held_out] = stage("reranker{}{}".format(*held_out), tune)
        # One network's quirks show on music unlike its examples, and the mean of all has fewer.
        tuned[ALL] = loop.averaged(list(tuned.values()))
        for held_out, network in tuned.items():
            reranker.export(network, self.path(RERANKER, held_out))

    def calibrate(self) -> None:
        networks = self.path(QUERY_ENCODER), self.path(RERANKER)
        calibration = fit_calibration(self.sources, *networks, count=self.scaled(600))
        self.path(CALIBRATION).write_text(json.dumps(asdict(calibration)) + "\n", encoding="utf-8")

    @cached_property
    def _studio(self) -> tuple[Material, list[Renderer]]:
        material = command.material(self.options, self.run, excerpts=150)
        return material, [Renderer(font, rate=RENDER_RATE) for font in self.options.soundfonts]

    def _speech(self) -> list[Melody]:
        """With a pitch wherever there may be one: the tracker itself calls most talk unvoiced."""
        files = sounds.speech_files(self.options.sounds)[:: 1 + int(3 * self.options.size)]
        return [corpus.read_line(path, extractor="dp") for path in files]

    @cached_property
    def _takes(self) -> tuple[Takes, Takes]:
        rng, sources = np.random.default_rng(0), self.sources
        scores = simulated_takes(sources.scores, self.scaled(TAKES), rng)
        return scores, simulated_takes(sources.records, self.scaled(TAKES // 4), rng)

    def _tuned(
        self, song: encoders.SongEncoder, query: encoders.QueryEncoder, singer: int, fold: int
    ) -> encoders.QueryEncoder:
        heard = [h for h in self.real[1] if h.singer_fold != singer and h.song_fold != fold]
        real = real_takes(self.songs, heard, np.random.default_rng(0))
        return encoder_fit.tuned(song, query, *self._takes, real, steps=self.scaled(TUNING_STEPS))


def main() -> None:
    parser = command.parser(__doc__)
    parser.add_argument("--no-folds", action="store_true", help="tune only on all real hums")
    training = Training(parser.parse_args())
    training.train_encoders()
    training.train_reranker()
    training.calibrate()
    for shipped in (SONG_ENCODER, QUERY_ENCODER, RERANKER, CALIBRATION):
        training.run.record("training.matcher", training.path(shipped))


if __name__ == "__main__":
    main()
