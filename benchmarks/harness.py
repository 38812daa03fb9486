"""What the sections share: a row of results, and timers."""

import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass

# A child's peak memory starts from its parent's, so a small process has to be the parent.
_LAUNCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
print(os.waitstatus_to_exitcode(status), wall, cpu, usage.ru_maxrss)
"""


@dataclass(frozen=True)
class Row:
    """One figure of ours and, if there is a peer, the peer's figure from the same run."""

    what: str
    value: float
    unit: str
    peer: str = ""
    peer_value: float | None = None
    higher_is_better: bool = True

    @property
    def advantage(self) -> float | None:
        """How many times better than the peer."""
        if not self.peer_value or not self.value:
            return None
        ratio = self.value / self.peer_value
        return ratio if self.higher_is_better else 1 / ratio


def cpu_seconds(work: Callable[[], object], *, repeat: int = 3, warm_up: bool = True) -> float:
    """The least CPU time, over all threads, of `repeat` calls. The warm-up takes compilation."""
    if warm_up:
        work()
    times = []
    for _ in range(repeat):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


@dataclass(frozen=True)
class Usage:
    """What a process cost, with the children that it waited for."""

    wall: float
    cpu: float
    megabytes: float
    """Peak resident memory of the largest process."""


def run_python(
    *arguments: object, exit_codes: tuple[int, ...] = (0,), env: dict[str, str] | None = None
) -> Usage:
    """Run the interpreter to its end, and fail if it does. Needs a Unix."""
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(
        [sys.executable, "-c", _LAUNCHER, *command], capture_output=True, env=env, check=True
    )
    code, wall, cpu, peak = map(float, done.stdout.split())
    if code not in exit_codes:
        raise RuntimeError(f"{' '.join(command)} failed:\n{done.stderr.decode(errors='replace')}")
    return Usage(wall, cpu, peak * (1 if sys.platform == "darwin" else 1024) / 1e6)
