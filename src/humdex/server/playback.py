"""/api/tunes/{tune}/audio, /wav and /file."""

import hashlib
import io
import mimetypes
import re
import struct
import wave
from collections.abc import AsyncIterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import APIRouter, Header, HTTPException, Query
from starlette.responses import FileResponse, StreamingResponse
from starlette.types import Receive, Scope, Send

from humdex.formats.limits import MAX_AUDIO_SECONDS
from humdex.library import Library, Tune
from humdex.library.search.presenting import excerpt
from humdex.melody import Melody
from humdex.server.answers import refusals
from humdex.server.context import NamedTune, Serving

LONGEST_EXCERPT = 120  # seconds, which make 21 MB
CHUNK_SECONDS = 15  # of a whole tune that are decoded at a time
LEAD_SECONDS = 0.2  # decoded before a chunk and after it, so that no seam is heard
_SOUND = {"content": {"audio/wav": {"schema": {"type": "string", "format": "binary"}}}}
_ANY = {"content": {"*/*": {"schema": {"type": "string", "format": "binary"}}}}

Line = Annotated[int | None, Query(description="Of a match: what to synthesise.")]

router = APIRouter(tags=["audio"])


class Wav(FileResponse):
    """Starlette answers Range requests, which Safari insists on, only from a file."""

    media_type = "audio/wav"

    def __init__(self, data: bytes, status_code: int = 200) -> None:
        self._folder = TemporaryDirectory(prefix="humdex-")
        (path := Path(self._folder.name, "excerpt.wav")).write_bytes(data)
        etag = f'"{hashlib.sha256(data).hexdigest()[:32]}"'
        super().__init__(path, status_code, {"ETag": etag}, self.media_type)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self._folder:
            await super().__call__(scope, receive, send)


@router.get(
    "/tunes/{tune}/audio",
    response_class=FileResponse,
    responses={200: _SOUND, 206: _SOUND, **refusals(404, 429)},
)
async def audio(
    service: Serving,
    tune: NamedTune,
    start: Annotated[float, Query(ge=0, le=MAX_AUDIO_SECONDS)] = 0,
    seconds: Annotated[float, Query(gt=0, le=LONGEST_EXCERPT)] = 30,
    line: Line = None,
) -> Wav:
    """An excerpt as WAV, which any browser plays: of the recording, or else synthesised."""
    return await service.lanes.excerpts.run(
        lambda: Wav(excerpt(tune, line_of(service.library, tune, line), start, seconds))
    )


def line_of(library: Library, tune: Tune, line: int | None) -> Melody:
    try:
        return library.lines(tune.id)[0] if line is None else library.line(line)
    except LookupError:
        raise HTTPException(404, "the library has no such line") from None


def has_recording(tune: Tune) -> bool:
    return bool(tune.recording and tune.recording.is_file())


class _WholeWav:
    """A WAV file of which only the parts that are asked for are ever made."""

    def __init__(self, library: Library, tune: Tune, line: int | None) -> None:
        self._tune, self._line = tune, line_of(library, tune, line)
        # Karaoke notes end before their recording does.
        is_timed = has_recording(tune) and tune.recording != tune.path
        sound = library.tunes_in(tune.recording) if tune.recording and is_timed else []
        seconds = max(each.duration for each in (tune, *sound))
        with wave.open(io.BytesIO(excerpt(tune, self._line, 0, LEAD_SECONDS))) as probe:
            channels, self._rate = probe.getnchannels(), probe.getframerate()
        self._frame = 2 * channels
        size = self._frame * round(seconds * self._rate)
        layout = (1, channels, self._rate, self._rate * self._frame, self._frame, 16)
        fields = (b"RIFF", 36 + size, b"WAVEfmt ", 16, *layout, b"data", size)
        self._header = struct.pack("<4sI8sIHHIIHH4sI", *fields)
        self.size = len(self._header) + size

    def read(self, place: int) -> bytes:
        """From a byte on, to the end of its chunk."""
        if place < len(self._header):
            return self._header[place:]
        size = CHUNK_SECONDS * self._rate * self._frame
        number, within = divmod(place - len(self._header), size)
        lead = LEAD_SECONDS if number else 0
        start, seconds = number * CHUNK_SECONDS - lead, lead + CHUNK_SECONDS + LEAD_SECONDS
        with wave.open(io.BytesIO(excerpt(self._tune, self._line, start, seconds))) as wav:
            data: bytes = wav.readframes(wav.getnframes())[round(lead * self._rate) * self._frame :]
        return data[:size].ljust(size, b"\0")[within:]


@router.get(
    "/tunes/{tune}/wav",
    response_class=StreamingResponse,
    responses={200: _SOUND, 206: _SOUND, **refusals(404, 416, 429)},
)
async def whole_wav(
    service: Serving,
    tune: NamedTune,
    line: Line = None,
    melody: Annotated[bool, Query(description="Synthesise, even if there is a recording.")] = False,
    wanted: Annotated[str, Header(alias="Range")] = "",
) -> StreamingResponse:
    """The whole tune as WAV, to play and seek in. A track of an album is only that track."""
    run, tune = service.lanes.excerpts.run, replace(tune, recording=None) if melody else tune
    wav = await run(lambda: _WholeWav(service.library, tune, line))
    part = _range(wanted, wav.size)
    start, end = part or (0, wav.size)

    async def chunks(place: int) -> AsyncIterator[bytes]:
        while place < end:
            yield (data := (await run(partial(wav.read, place)))[: end - place])
            place += len(data)

    headers = {"Accept-Ranges": "bytes", "Content-Length": str(end - start)}
    if part:
        headers["Content-Range"] = f"bytes {start}-{end - 1}/{wav.size}"
    return StreamingResponse(chunks(start), 206 if part else 200, headers, "audio/wav")


def _range(header: str, size: int) -> tuple[int, int] | None:
    """The start and end of one range. Anything else may be answered with the whole."""
    if not (ends := re.fullmatch(r"bytes=([0-9]{1,18})?-([0-9]{1,18})?", header)):
        return None
    first, last = ends.groups()
    start = int(first) if first else max(size - int(last or 0), 0)
    end = min(int(last) + 1, size) if first and last else size
    if start >= end:
        raise HTTPException(416, "the range holds nothing", {"Content-Range": f"bytes */{size}"})
    return start, end


@router.get(
    "/tunes/{tune}/file",
    response_class=FileResponse,
    responses={200: _ANY, 206: _ANY, **refusals(404)},
)
def file(tune: NamedTune) -> FileResponse:
    """The tune's whole recording, as it is on disk."""
    if not (tune.recording and has_recording(tune)):
        raise HTTPException(404, "the tune has no recording, or it is out of reach")
    # Sound may be uploaded under any name, and must not come back as a page or a script.
    named = mimetypes.guess_type(f"name{tune.recording.suffix}")[0] or ""
    is_media = named.startswith(("audio/", "video/"))
    return FileResponse(
        tune.recording, media_type=named if is_media else "application/octet-stream"
    )
