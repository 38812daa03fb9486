"""`recordings` among 5,000 melodies that the extractor heard in a minute of rendered Lakh MIDI.

The first run takes some 40 minutes of one core; the melodies are then cached.
"""

import shutil
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from benchmarks.harness import Row
from benchmarks.retrieval import hit_rates, search_out_of_fold
from benchmarks.scaling import searching
from benchmarks.scaling.losses import Wider, count_losses
from humdex import Library
from humdex.evaluation import Task
from humdex.evaluation.tasks import cache_folder
from training.rendered import hear, lakh_files

DISTRACTORS = 5000


def run(data: Path) -> Iterator[Row]:
    task = Task.read(data / "tasks/recordings")
    heard = hear(lakh_files(data, for_training=False), cache_folder() / "rendered")
    with (
        task.open_library() as recordings,
        tempfile.TemporaryDirectory() as folder,
        Library(shutil.copytree(recordings.folder, Path(folder, "copy"))) as library,
    ):
        for path, melody in islice(heard, DISTRACTORS):
            library.add_melody(melody, str(path))
        outcomes, songs = search_out_of_fold(library, task.queries)
        yield from hit_rates(f"`recordings` among {len(songs):,} songs", outcomes)
        outcomes, _ = search_out_of_fold(library, task.queries, method=Wider())
        yield from hit_rates("the same by a full scan", outcomes)
        hums = searching.heard(task)
        yield Row(
            f"of {len(hums)} hums, those that only a full scan finds",
            count_losses(library, hums)[1],
            "",
        )
        wavs = [query.path.read_bytes() for query, _ in hums]
        yield from searching.time_searches(library, wavs).rows("8 s hums")
