"""Each paper's grid of methods, run on a task and written up."""

from collections.abc import Callable, Sequence
from pathlib import Path

from humdex.errors import UsageError
from humdex.evaluation.experiments import valero_mas, yeh_fang
from humdex.evaluation.experiments.grid import Experiment, Grid, Outcome
from humdex.evaluation.experiments.report import Report, check_folder, write_report
from humdex.evaluation.tasks import Task
from humdex.library import Event
from humdex.library.paths import AnyPath
from humdex.methods import Method, as_method

__all__ = ["EXPERIMENTS", "Outcome", "Report", "run_experiment"]

EXPERIMENTS: dict[str, Experiment] = {
    "valero-mas": valero_mas.EXPERIMENT,
    "yeh-fang": yeh_fang.EXPERIMENT,
}


def run_experiment(
    name: str,
    task: Task | AnyPath,
    folder: AnyPath,
    *,
    also: Sequence[str | Method] = (),
    from_start: bool = False,
    extractor: str | None = None,
    fresh: bool = False,
    threads: int | None = None,
    adding: Callable[[Event], None] | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Report:
    """Write results.csv, report.md and the plots into `folder`.

    `also` names methods to evaluate beside the paper's. `extractor` replaces the paper's own.
    Finished runs are cached, unless `fresh`; `progress` is told the runs done and their total.
    """
    experiment = EXPERIMENTS.get(name.lower())
    if experiment is None:
        raise UsageError(f"no experiment is called {name!r}; choose from {', '.join(EXPERIMENTS)}")
    task = task if isinstance(task, Task) else Task.read(task)
    others = [as_method(method) for method in also]
    methods = experiment.methods()
    methods += [method for method in others if method not in methods]
    folder = Path(folder).expanduser()
    check_folder(experiment, folder)
    folder.mkdir(parents=True, exist_ok=True)
    songs_by = extractor or experiment.song_extractor
    with task.open_library(extractor=songs_by, workers=threads, progress=adding) as library:
        extractors = (songs_by, extractor or experiment.query_extractor)
        grid = Grid(task, library, extractors, from_start, fresh, threads)
        runs = [
            (method, form, queries)
            for form, queries in experiment.forms(task).items()
            for method in methods
        ]
        outcomes: list[Outcome] = []
        for done, run in enumerate(runs, start=1):
            outcomes += grid.run(*run)
            if progress:
                progress(done, len(runs))
        return write_report(experiment, grid, outcomes, others, folder)
