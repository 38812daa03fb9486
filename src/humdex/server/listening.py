"""/api/listen: the streaming search as a WebSocket. docs/http.md has its messages."""

import asyncio
import json
from contextlib import suppress
from functools import partial
from typing import Any, Literal

import numpy as np
from fastapi import APIRouter, HTTPException, WebSocket, WebSocketDisconnect, status
from fastapi.exceptions import RequestValidationError
from pydantic import Field

from humdex.errors import HumdexError, LibraryError, UsageError
from humdex.formats.audio.samples import RATES
from humdex.library import Library, Result
from humdex.server import lanes
from humdex.server.answers import reason_of
from humdex.server.context import Service
from humdex.server.drawing import curve, with_pictures
from humdex.server.parameters import validated
from humdex.server.searching import Options

HIGHEST_RATE = 192_000
REVISED_SECONDS = 0.4  # of the pitch that was sent already, which the tracker may have changed

router = APIRouter()


class Listen(Options):
    rate: int = Field(ge=RATES.start, le=HIGHEST_RATE)
    samples: Literal["float32", "int16"] = "float32"
    token: str = ""


class _Hum:
    def __init__(self, library: Library, asked: Listen) -> None:
        self._library, self._asked = library, asked
        self._type = np.dtype(asked.samples).newbyteorder("<")
        self._stream = library.stream(asked.rate, extractor=asked.extractor, **asked.for_library())
        self._told: Result | None = None
        self._drawn = 0.0

    def push(self, data: bytes) -> dict[str, Any]:
        if len(data) % self._type.itemsize:
            raise UsageError(f"a message must hold whole samples, as {self._asked.samples}")
        progress = self._stream.push(np.frombuffer(data, self._type))
        melody, answer = progress.melody, None
        if progress.result is not None and progress.result is not self._told:
            self._told, answer = progress.result, self._shown(progress.result)
        new, self._drawn = melody.times >= self._drawn - REVISED_SECONDS, melody.duration
        pitch = curve(melody.times[new], melody.pitch[new], len(melody) + 1)
        return {"pitch": pitch, "answer": answer, "stopped": progress.stopped, "final": False}

    def finish(self) -> dict[str, Any]:
        return {"answer": self._shown(self._stream.finish()), "final": True}

    def _shown(self, result: Result) -> dict[str, Any]:
        return with_pictures(self._library, result) if self._asked.pictures else result.to_json()


@router.websocket("/listen")
async def listen(socket: WebSocket) -> None:
    await socket.accept()
    with suppress(WebSocketDisconnect):
        try:
            await _converse(socket, socket.app.state.service)
        except (HumdexError, HTTPException, RequestValidationError) as error:
            await _send(socket, {"answer": None, "final": True, "error": reason_of(error)})
            is_ours = isinstance(error, LibraryError)
            await socket.close(
                status.WS_1011_INTERNAL_ERROR if is_ours else status.WS_1008_POLICY_VIOLATION
            )


async def _converse(socket: WebSocket, service: Service) -> None:
    asked = validated(Listen, list(socket.query_params.multi_items()))
    run = service.lanes.queries.run
    with service.lanes.streams.place():
        hum = await run(partial(_Hum, service.library, asked))
        while (data := await _receive(socket)) is not None:
            await _send(socket, await run(partial(hum.push, data)))
        await _send(socket, await run(hum.finish))
    await socket.close()


async def _receive(socket: WebSocket) -> bytes | None:
    """Samples, or None at their end."""
    try:
        message = await asyncio.wait_for(socket.receive(), lanes.STALL_SECONDS)
    except TimeoutError:
        raise HTTPException(408, f"no samples came for {lanes.STALL_SECONDS:g} s") from None
    if message["type"] == "websocket.disconnect":
        raise WebSocketDisconnect
    if message.get("text") not in (None, "end"):
        raise UsageError("send samples as binary messages, and then the text `end`")
    data: bytes | None = message.get("bytes")
    return data


async def _send(socket: WebSocket, message: dict[str, Any]) -> None:
    await socket.send_text(json.dumps(message, allow_nan=False, separators=(",", ":")))
