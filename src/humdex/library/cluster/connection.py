"""Calls to workers. Each one ends, with a result or an error, whoever dies meanwhile."""

import asyncio
import pickle
import threading
import time
import uuid
from collections.abc import Callable, Coroutine
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, TypeVar
from urllib.parse import urlsplit

from humdex.errors import HumdexError, LibraryError, UsageError
from humdex.library.cluster import remote

R = TypeVar("R")

DEFAULT_PORT = 8786
CONNECT_SECONDS = 3.0
SCHEDULER_SECONDS = 30.0  # of silence, which is also Dask's own limit for a connection
WORKER_SECONDS = 10.0  # with no worker at all; a nanny restarts one in about two
POLL_SECONDS = 0.25


class ClusterError(LibraryError):
    """The cluster cannot do the work."""


class Cluster:
    """A connection to a scheduler, for any number of threads. It is made again if it breaks."""

    def __init__(self, address: str) -> None:
        self.address = _full_address(address)
        if not find_spec("distributed"):
            raise UsageError("a cluster needs Dask: pip install 'humdex[cluster]'")
        self._client: Any = None
        self._workers: dict[str, int] | Exception = {}
        self._listed_at = -POLL_SECONDS
        self._lock = asyncio.Lock()
        # Not Dask's own loop, which stops with its client and would leave callers waiting.
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        try:
            self.wait(self._running())
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        if not self._loop.is_closed():
            self.wait(self._finish())
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    def start(self, work: Coroutine[Any, Any, R]) -> Future[R]:
        if self._loop.is_closed():
            work.close()
            raise ClusterError(f"the connection to {self.address} was closed")
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    def wait(self, work: Coroutine[Any, Any, R]) -> R:
        future = self.start(work)
        try:
            return future.result()
        finally:
            future.cancel()

    async def workers(self) -> dict[str, int]:
        """Threads by address. Never empty."""
        deadline = time.monotonic() + WORKER_SECONDS
        while not (running := await self._running()):
            if time.monotonic() > deadline:
                raise ClusterError(
                    f"the scheduler at {self.address} has no running worker; "
                    f"start one with: dask worker {self.address}"
                )
            await asyncio.sleep(POLL_SECONDS)
        return running

    async def call(self, work: Callable[[], R], *, on: str | None = None) -> R:
        """If its worker is lost, Dask gives the work to another. Work `on` one jumps the queue."""
        import dask.config
        from distributed import KilledWorker

        await self.workers()
        payload, key = pickle.dumps(_Payload(pickle.dumps(work))), f"humdex-{uuid.uuid4().hex}"
        place = {"workers": [on], "allow_other_workers": True, "priority": 1} if on else {}
        # Shards are large, and are meant to be.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
            task = self._client.submit(pickle.loads, payload, key=key, **place)
        reply = asyncio.ensure_future(self._client.gather(task))
        # Releasing the task ends the reply. To cancel it would hit those batched with it.
        reply.add_done_callback(lambda _: reply.cancelled() or reply.exception())
        try:
            while not (await asyncio.wait([reply], timeout=POLL_SECONDS))[0]:
                await self.workers()  # with none left, Dask would wait for ever
            if reply.cancelled():
                raise CancelledError
            result: R = pickle.loads(reply.result())
        except KilledWorker as error:
            raise ClusterError(
                "lost one worker after another at the same work; do they have enough memory?"
            ) from error
        except (CancelledError, OSError) as error:
            raise ClusterError(f"lost the Dask scheduler at {self.address}") from error
        except HumdexError as error:
            raise ClusterError(str(error)) from error
        except Exception as error:  # it may not even have humdex
            raise ClusterError(f"a worker failed: {type(error).__name__}: {error}") from error
        finally:
            task.release()
        return result

    async def _running(self) -> dict[str, int]:
        asked = time.monotonic()
        async with self._lock:
            is_broken = self._client is not None and self._client.status != "running"
            if is_broken or asked - self._listed_at >= POLL_SECONDS:
                try:
                    self._workers = await self._list_workers()
                except Exception as error:
                    await self._disconnect()
                    self._workers = error  # for all who waited for the lock, too
                self._listed_at = time.monotonic()
        if isinstance(self._workers, Exception):
            raise ClusterError(
                f"cannot reach a Dask scheduler at {self.address}: {_reason(self._workers)}"
            ) from self._workers
        return self._workers

    async def _list_workers(self) -> dict[str, int]:
        from distributed import Client

        if self._client is None or self._client.status != "running":
            await self._disconnect()
            self._client = Client(
                self.address, timeout=CONNECT_SECONDS, asynchronous=True, set_as_default=False
            )
            # Dask's own limit does not cover a server that accepts and then says nothing.
            await asyncio.wait_for(self._client, 2 * CONNECT_SECONDS)
        asking = self._client.scheduler.identity(n_workers=-1)
        workers = (await asyncio.wait_for(asking, SCHEDULER_SECONDS))["workers"]
        return {at: w["nthreads"] for at, w in sorted(workers.items()) if w["status"] == "running"}

    async def _disconnect(self) -> None:
        client, self._client, self._listed_at = self._client, None, -POLL_SECONDS
        if client is not None:
            with suppress(Exception):
                await asyncio.wait_for(client.close(), CONNECT_SECONDS)

    async def _finish(self) -> None:
        await self._disconnect()
        if others := asyncio.all_tasks() - {asyncio.current_task()}:
            for task in others:
                task.cancel()
            await asyncio.wait(others, timeout=CONNECT_SECONDS)


@dataclass(frozen=True)
class _Payload:
    """Runs as it is unpickled. So the scheduler sees only bytes, and needs no humdex."""

    work: bytes

    def __reduce__(self) -> tuple[Callable[[str, bytes], bytes], tuple[str, bytes]]:
        return remote.run, (remote.release(), self.work)


def _full_address(address: str) -> str:
    """Without a host, Dask would start a cluster or look for this machine's public address."""
    typed = address.strip()
    with suppress(ValueError):
        url = urlsplit(typed if "://" in typed else f"tcp://{typed}")
        if url.scheme in ("tcp", "tls") and url.hostname and url.path in ("", "/"):
            host = f"[{url.hostname}]" if ":" in url.hostname else url.hostname
            return f"{url.scheme}://{host}:{url.port or DEFAULT_PORT}"
    raise UsageError(
        f"a scheduler's address is tcp://HOST:PORT or tls://HOST:PORT, not {address!r}"
    )


def _reason(error: BaseException) -> str:
    while error.__cause__:
        error = error.__cause__
    if isinstance(error, TimeoutError | asyncio.CancelledError):
        return "no answer"
    cause = getattr(error, "real_error", None) or error  # Tornado wraps the system's
    return " ".join(str(getattr(cause, "strerror", None) or cause).split())
