"""Limits on size and on waiting. Searches and adds have threads of their own, so neither waits
for the other, and a request past a limit is refused before its body is read.
"""

import asyncio
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import TypeVar

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from humdex.server.answers import refusal

QUERY_BYTES = 128_000_000  # ten minutes of CD audio is 106 MB
UPLOAD_BYTES = 1_000_000_000  # a whole CD as WAV is 850 MB
MOST_QUERIES = 64  # a few seconds' work for two cores
MOST_UPLOADS = 8
MOST_EXCERPTS = 16
MOST_RECORDINGS = 4  # long ones, which take seconds or minutes each
MOST_STREAMS = 32  # each takes a few hundredths of a core
STALL_SECONDS = 10.0  # of silence from a sender
SLOWEST = 4000  # bytes a second, so that a trickle holds no place either

T = TypeVar("T")


class Lane:
    """One kind of heavy request. `capacity` counts those that arrive, wait and run."""

    def __init__(self, name: str, *, threads: int, capacity: int, most_bytes: int = 0) -> None:
        self.name, self.capacity, self.most_bytes = name, capacity, most_bytes
        self.admitted = 0
        self.threads = ThreadPoolExecutor(threads, name)

    async def run(self, work: Callable[[], T]) -> T:
        return await asyncio.wrap_future(self.threads.submit(work))

    def check_size(self, size: int) -> None:
        if size > self.most_bytes:
            limit = f"{self.most_bytes / 1e6:,g} MB for {self.name}"
            raise HTTPException(413, f"larger than the limit of {limit}")

    def check_room(self) -> None:
        if self.admitted >= self.capacity:
            reason = f"busy with {self.capacity} {self.name}; try again in a moment"
            raise HTTPException(429, reason, {"Retry-After": "1"})

    @contextmanager
    def place(self) -> Iterator[None]:
        self.check_room()
        self.admitted += 1
        try:
            yield
        finally:
            self.admitted -= 1


class Lanes:
    def __init__(self, cores: int) -> None:
        self.queries = Lane("queries", threads=cores, capacity=MOST_QUERIES, most_bytes=QUERY_BYTES)
        self.uploads = Lane("uploads", threads=1, capacity=MOST_UPLOADS, most_bytes=UPLOAD_BYTES)
        self.excerpts = Lane("excerpts", threads=1, capacity=MOST_EXCERPTS)
        self.recordings = Lane(
            "recordings", threads=1, capacity=MOST_RECORDINGS, most_bytes=UPLOAD_BYTES
        )
        self.streams = Lane("live hums", threads=1, capacity=MOST_STREAMS)
        self.sets = Lane("sets", threads=1, capacity=1)

    def of(self, method: str, path: str) -> Lane | None:
        """None for a light request, whose body is never read."""
        last = path.rpartition("/")[2]
        if method == "POST":
            heavy = {"songs": self.uploads, "similar": self.recordings, "timeline": self.recordings}
            return None if last == "restore" else heavy.get(last, self.queries)
        return {"audio": self.excerpts, "wav": self.excerpts, "similar": self.queries}.get(last)

    def close(self) -> None:
        for lane in vars(self).values():
            lane.threads.shutdown(wait=False, cancel_futures=True)


class Admission:
    def __init__(self, app: ASGIApp, lanes: Lanes) -> None:
        self.app, self.lanes = app, lanes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        lane = self.lanes.of(scope["method"], scope["path"]) if scope["type"] == "http" else None
        if lane is None:
            return await self.app(scope, receive, send)
        try:
            lane.check_size(int(Headers(scope=scope).get("content-length", 0)))
            lane.check_room()
        except HTTPException as error:
            return await refusal(error)(scope, receive, send)
        received, arriving = 0, True
        patience = STALL_SECONDS

        async def receive_counted() -> Message:  # a chunked body states no length
            nonlocal received, arriving, patience
            began = time.monotonic()
            try:
                message = await asyncio.wait_for(receive(), patience if arriving else None)
            except TimeoutError:
                reason = "the request stalled before all of it had arrived"
                raise HTTPException(408, reason, {"Connection": "close"}) from None
            size, arriving = len(message.get("body", b"")), message.get("more_body", False)
            patience = min(patience - (time.monotonic() - began) + size / SLOWEST, STALL_SECONDS)
            lane.check_size(received := received + size)
            return message

        async def send_and_leave(message: Message) -> None:  # a paused player holds no place
            place.close()
            await send(message)

        with ExitStack() as place:
            place.enter_context(lane.place())
            await self.app(scope, receive_counted, send_and_leave)
