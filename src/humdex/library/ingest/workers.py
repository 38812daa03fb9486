"""Work in other processes, where a decoder may crash or hang without harm."""

import atexit
import faulthandler
import gc
import os
import signal
import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor, as_completed
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from humdex.errors import InputError, LibraryError
from humdex.formats.source import Source
from humdex.library.ingest.analysis import Job, analyse
from humdex.library.store.values import Content, Failure
from humdex.parallel import count_cores

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

# A batch is one message and one commit. This is some 50 ms of MIDI, or a minute of mp3.
BATCH_FILES = 64
BATCH_BYTES = 1 << 20
QUICK_FILES, QUICK_BYTES = 4, 1 << 18  # the most MIDI that is read in this process
# A file may take a minute, and one more second for each 10 kB: five times real time for Opus at
# 16 kbit/s, the most music that a byte holds.
TIMEOUT_SECONDS = 60.0
TIMEOUT_BYTES_PER_SECOND = 10_000
LONGEST_TIMEOUT_SECONDS = 3600.0
DESCRIPTORS_PER_WORKER = 12  # it holds 7, and more while it starts
SPARE_DESCRIPTORS = 16  # for the database, the index and the pool itself

_ENVIRONMENT = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "PYTHONSAFEPATH": "1"}


T = TypeVar("T")
R = TypeVar("R")


Work = Callable[[Job], Content | Failure]
Done = list[tuple[Job, Content | Failure]]


def run_jobs(jobs: Sequence[Job], *, workers: int | None = None) -> Generator[Done, None, None]:
    """Batches of results as they finish. With no workers, the work is done in this process."""
    if not jobs:
        return
    if workers != 0 and _is_quick(jobs):
        workers = 0
    workers = count_cores() if workers is None else workers
    workers = workers and _affordable(workers)
    batches = make_batches(jobs, workers or 1)
    if not workers:
        yield from ([(job, analyse(job)) for job in batch] for batch in batches)
        return
    with _running(workers) as (threads, pool):
        for future in as_completed(threads.submit(pool.run, analyse, batch) for batch in batches):
            yield future.result()


def _is_quick(jobs: Sequence[Job]) -> bool:
    """A few MIDI files take less time than a process needs to start, and no decoder sees them."""
    from humdex.formats.scores import midi

    if len(jobs) > QUICK_FILES or sum(job.size for job in jobs) > QUICK_BYTES:
        return False
    try:
        return all(midi.recognises(Source.from_path(Path(job.path))) for job in jobs)
    except InputError:
        return False


def map_in_processes(
    function: Callable[[T], R], items: Iterable[T], workers: int | None
) -> Iterator[R]:
    """In order, and with only a few items in memory at a time."""
    pending: deque[Future[R]] = deque()
    workers = _affordable(workers or count_cores())
    with _running(workers) as (threads, pool):
        try:
            for item in items:
                pending.append(threads.submit(pool.call, function, item))
                if len(pending) > 2 * workers:
                    yield pending.popleft().result()
            yield from (future.result() for future in pending)
        except BrokenExecutor as error:
            raise LibraryError("a worker process died, perhaps for lack of memory") from error


def _affordable(workers: int) -> int:
    """As many as there are file descriptors for. macOS allows 256 by default."""
    if sys.platform == "win32":
        return workers
    import resource

    import psutil

    limit, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    if limit == resource.RLIM_INFINITY:
        return workers
    free = limit - psutil.Process().num_fds() - SPARE_DESCRIPTORS
    return max(1, min(workers, int(free) // DESCRIPTORS_PER_WORKER))


@contextmanager
def _running(workers: int) -> Iterator[tuple[ThreadPoolExecutor, "Pool"]]:
    pool, threads = Pool(), ThreadPoolExecutor(workers)
    try:
        yield threads, pool
    except BaseException:
        pool.abort()
        raise
    finally:
        threads.shutdown(cancel_futures=True)
        pool.close()


def make_batches(jobs: Sequence[Job], workers: int) -> list[list[Job]]:
    most = min(BATCH_FILES, max(1, len(jobs) // (4 * workers)))  # so that all end together
    batches: list[list[Job]] = [[]]
    size = 0
    for job in jobs:
        if batches[-1] and (len(batches[-1]) == most or size + job.size > BATCH_BYTES):
            batches.append([])
            size = 0
        batches[-1].append(job)
        size += job.size
    return batches


class Pool:
    """One process for each calling thread, so that a death is pinned on the right file."""

    def __init__(self) -> None:
        from loky.backend import get_context

        # If psutil is there, loky takes the loading of the networks for a leak, and says so.
        warnings.filterwarnings("ignore", "A worker was restarted", module="loky")
        self._executors: dict[int, Any] = {}
        self._lifeline, self._our_end = get_context().Pipe(duplex=False)

    def call(self, function: Callable[..., Any], *arguments: object) -> Any:
        return self._executor().submit(function, *arguments).result()

    def run(self, work: Work, batch: list[Job], *, again: bool = False) -> Done:
        self._executor()  # its start is not held against a file
        timeouts = [_timeout(job) for job in batch]
        start = time.monotonic()
        try:
            return list(zip(batch, self.call(_run_batch, work, batch, timeouts), strict=True))
        except BrokenExecutor:
            self._executors.pop(threading.get_ident()).shutdown()
        if len(batch) == 1 and time.monotonic() - start >= timeouts[0]:
            return [(batch[0], Failure(f"the decoder hung: gave up after {timeouts[0]:.0f} s"))]
        if again:
            return [(batch[0], Failure("the decoder crashed on it"))]
        return [done for job in batch for done in self.run(work, [job], again=True)]

    def abort(self) -> None:
        self._our_end.close()

    def close(self) -> None:
        for executor in self._executors.values():
            executor.shutdown(wait=False)
        for executor in self._executors.values():
            executor.shutdown()
        self._our_end.close()
        self._lifeline.close()

    def _executor(self) -> Any:
        from loky import ProcessPoolExecutor

        if self._our_end.closed:
            raise LibraryError("the workers were stopped")
        if (thread := threading.get_ident()) not in self._executors:
            try:
                self._executors[thread] = ProcessPoolExecutor(
                    1, initializer=_prepare_worker, initargs=(self._lifeline,), env=_ENVIRONMENT
                )
                _shield_children()
                self._executors[thread].submit(int).result()
            except (BrokenExecutor, OSError) as error:  # no file is to blame
                cause = f": {error.strerror}" if isinstance(error, OSError) else ""
                raise LibraryError(f"cannot start a worker process{cause}") from error
        return self._executors[thread]


def _shield_children() -> None:
    """A process that this thread starts hears no Ctrl-C, not even while it is starting."""
    if sys.platform != "win32":
        from multiprocessing import resource_tracker

        resource_tracker.ensure_running()  # loky would later, and that unblocks the signal
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])


def _timeout(job: Job) -> float:
    return min(TIMEOUT_SECONDS + job.size / TIMEOUT_BYTES_PER_SECOND, LONGEST_TIMEOUT_SECONDS)


def _prepare_worker(lifeline: "Connection") -> None:
    def exit_with_parent() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for stream in (1, 2):  # decoders print what they read
        os.dup2(nowhere, stream)
    # What was imported is no garbage. loky would search it at once, and so would the exit.
    gc.freeze()
    atexit.register(gc.freeze)


def _run_batch(work: Work, batch: list[Job], timeouts: list[float]) -> list[Content | Failure]:
    results = []
    try:
        for job, timeout in zip(batch, timeouts, strict=True):
            faulthandler.dump_traceback_later(timeout, exit=True, file=2)  # needs no GIL
            results.append(work(job))
    finally:
        faulthandler.cancel_dump_traceback_later()
    return results
