"""Whole pieces as queries: /api/similar, /api/sets and /api/timeline."""

import asyncio
import shutil
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request

from humdex.library import Library, Tune
from humdex.pitch import QUERY_EXTRACTOR
from humdex.server import models, parameters
from humdex.server.answers import Answer, refusals
from humdex.server.context import NamedTune, Service, Serving
from humdex.server.drawing import with_pictures
from humdex.server.parameters import File, Parameters, described, reader
from humdex.server.searching import FAILURES, Listing, answered
from humdex.server.uploads import file_name

WAIT_SECONDS = 2.0  # for the sets, before an answer says how far they are
FORSAKEN_SECONDS = 60.0  # without a request for them, after which the work stops

router = APIRouter(tags=["similar"])


class Piece(Listing):
    file: File
    name: parameters.FileName = ""
    extractor: parameters.ExtractorName = QUERY_EXTRACTOR


class Recording(Parameters):
    file: File
    name: parameters.FileName = ""
    extractor: parameters.ExtractorName = QUERY_EXTRACTOR
    progress: parameters.ProgressKey = ""


@contextmanager
def _on_disk(file: File) -> Iterator[Path]:
    """Since it may be hours long."""
    with TemporaryDirectory(prefix="humdex-") as folder:
        with (path := Path(folder, file_name(file.filename or ""))).open("wb") as copy:
            shutil.copyfileobj(file.file, copy)
        yield path


def _similar(library: Library, piece: Tune | Path, asked: Listing, **more: str) -> dict[str, Any]:
    found = library.similar(piece, top=asked.top, **more)
    return with_pictures(library, found, found.passage) if asked.pictures else found.to_json()


@router.get(
    "/tunes/{tune}/similar", response_model=models.Found, responses=FAILURES | refusals(404)
)
async def similar_to_tune(
    service: Serving, tune: NamedTune, asked: Annotated[Listing, Query()]
) -> Answer:
    """The other songs that share a melody with a tune, each with a probability of its own."""
    library = service.library
    return await service.lanes.queries.run(
        lambda: answered(library, tune.song, lambda: _similar(library, tune, asked))
    )


@router.post(
    "/similar", response_model=models.Found, responses=FAILURES, openapi_extra=described(Piece)
)
async def similar_to_file(
    service: Serving, asked: Annotated[Piece, Depends(reader(Piece))]
) -> Answer:
    """The songs that share a melody with a file. Nothing is stored."""
    library, name = service.library, asked.file.filename or ""

    def find() -> dict[str, Any]:
        with _on_disk(asked.file) as path:
            return _similar(library, path, asked, extractor=asked.extractor)

    return await service.lanes.recordings.run(lambda: answered(library, name, find))


@router.post(
    "/timeline",
    response_model=models.Stretches,
    responses=FAILURES,
    openapi_extra=described(Recording),
)
async def timeline(
    service: Serving, asked: Annotated[Recording, Depends(reader(Recording))]
) -> Answer:
    """Name what is played when in a long recording. Nothing is stored."""
    library, name = service.library, asked.file.filename or ""

    def find() -> dict[str, Any]:
        with _on_disk(asked.file) as path, service.job(asked.progress) as report:
            found = library.timeline(path, extractor=asked.extractor, progress=report)
        matches = [match.to_json() for match in found]
        return {"matches": matches, "duration": found.duration, "cue": found.cue_sheet(name)}

    return await service.lanes.recordings.run(lambda: answered(library, name, find))


class _SetSearch:
    """For one revision of the library. What it has compared is kept, however it ends."""

    def __init__(self, service: Service, revision: str) -> None:
        self.revision, self.asked_at = revision, time.monotonic()
        self.done = self.total = 0
        self._service = service
        self.task = asyncio.ensure_future(service.lanes.sets.run(self._find))

    def _find(self) -> list[dict[str, Any]]:
        library = self._service.library
        if not library.count_songs():
            return []
        return [found.to_json() for found in library.similar_sets(progress=self._report)]

    def _report(self, done: int, total: int) -> None:
        self.done, self.total = done, total
        if self._service.is_closing.is_set() or time.monotonic() > self.asked_at + FORSAKEN_SECONDS:
            raise CancelledError


@router.get("/sets", response_model=models.Sets, responses={202: {"model": models.Sets}})
async def sets(service: Serving, request: Request) -> Answer:
    """The sets of songs that share a tune. While the answer is 202, ask again within a minute."""
    state, revision = request.app.state, await asyncio.to_thread(lambda: service.library.revision)
    search: _SetSearch | None = getattr(state, "set_search", None)
    if search is None or (
        search.task.done() and (search.task.cancelled() or search.revision != revision)
    ):
        search = state.set_search = _SetSearch(service, revision)
    search.asked_at = time.monotonic()
    await asyncio.wait([search.task], timeout=WAIT_SECONDS)
    progress = {"done": search.done, "total": search.total}
    if not search.task.done() or search.task.cancelled() or search.revision != revision:
        return Answer({"sets": None, **progress}, 202)
    if search.task.exception():
        state.set_search = None  # so that it is tried again
    return Answer({"sets": search.task.result(), **progress})
