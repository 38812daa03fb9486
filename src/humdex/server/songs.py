"""/api/songs, /api/skipped and /api/trash."""

import json
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query
from pydantic import BeforeValidator, Field, WithJsonSchema

from humdex.formats import PLAYLIST_SUFFIXES, SIDECAR_SUFFIXES, find_sidecars
from humdex.formats.limits import MAX_TAG_LENGTH
from humdex.library import Library, Problem, Tune
from humdex.parallel import count_cores
from humdex.server import models, parameters
from humdex.server.answers import BODY, Answer, refusals
from humdex.server.context import NamedTune, Service, Serving
from humdex.server.parameters import File, Parameters, described, reader

MOST_SONGS = 1000
NOT_MUSIC = "not music"

Undoable = Annotated[bool, Query(description="Let it be restored for an hour.")]

router = APIRouter(tags=["songs"])


def _json_object(text: Any) -> Any:
    try:
        return json.loads(text)
    except (ValueError, TypeError, RecursionError):
        raise ValueError("must be a JSON object, as text") from None


class Upload(Parameters):
    in_body = ("file", "song", "title", "artist", "metadata")
    file: list[File]
    song: str | None = Field(
        None, description="Your own name or id, for all the files as one song."
    )
    title: str | None = Field(None, max_length=MAX_TAG_LENGTH)
    artist: str | None = Field(None, max_length=MAX_TAG_LENGTH)
    metadata: Annotated[
        dict[str, Any] | None,
        BeforeValidator(_json_object),
        WithJsonSchema(
            {"type": "string", "description": "A JSON object, which matches then have."}
        ),
    ] = None
    name: parameters.FileName = ""
    extractor: parameters.ExtractorName | None = None
    upload: int | None = Field(None, ge=1, le=2**53, description="Of an earlier answer.")
    progress: parameters.ProgressKey = ""


@router.get("/songs", response_model=models.Songs)
def list_songs(
    service: Serving,
    q: Annotated[str, Query(max_length=300, description="Words of the tags or file name.")] = "",
    where: Annotated[parameters.Where, Query()] = [],  # noqa: B006
    words: Annotated[parameters.Words, Query()] = "",
    after: Annotated[str, Query(description="The `next` of the page before.")] = "",
    offset: Annotated[int, Query(ge=0, le=2**53)] = 0,
    limit: Annotated[int, Query(ge=1, le=MOST_SONGS)] = 100,
) -> Answer:
    """Songs by title: each as its first version, with all under `versions`."""
    page = service.library.page(
        q, where=[*filter(None, where)], words=words, after=after, offset=offset, limit=limit
    )
    return Answer(page.to_json())


@router.post(
    "/songs",
    response_model=models.Added,
    responses=refusals(*BODY) | refusals(422, model=models.NotAdded | models.Refusal),
    openapi_extra=described(Upload),
)
async def add_songs(service: Serving, asked: Annotated[Upload, Depends(reader(Upload))]) -> Answer:
    """Keep and index files, which stay side by side as their names say. 422 if none is music."""

    def add() -> Answer:
        with service.job(asked.progress) as report:
            answer = _add(service, asked, report)
        if answer["songs"]:
            return Answer(answer)
        reasons = (f"{problem['name']}: {problem['reason']}" for problem in answer["skipped"])
        return Answer({**answer, "error": next(reasons, "no music was found")}, 422)

    return await service.lanes.uploads.run(add)


def _add(service: Service, asked: Upload, report: Callable[[int, int], None]) -> dict[str, Any]:
    library, uploads = service.library, service.uploads
    options = asked.model_dump(include={"song", "title", "artist", "metadata", "extractor"})
    options["workers"] = max(1, count_cores() - 1)  # one is left to search
    with uploads.keeping(asked.file, shelf=asked.upload, song=asked.song) as (paths, shelf):
        new = [path for path in paths if path not in library]
        music, ignored = _to_be_added(paths)
        added = library.add(music, progress=lambda now: report(now.done, now.total), **options)
        for place, path in enumerate(music):
            is_own = path in new and not asked.song
            if is_own and (book := uploads.replace_earlier_edition(path)):
                library.add([book], **options)
                music[place] = book
        # The sender is told why, and has the original. What came earlier stays as it was.
        library.remove(*(p.path for p in added.problems if p.number is None and p.path in new))
    # As in `add`, a folder's covers and notes are passed over in silence.
    problems = [p for p in added.problems if p.reason != NOT_MUSIC or uploads.is_loose(p.path)]
    passed_over = len(added.problems) - len(problems)
    counts = added.counts + Counter(ignored=ignored + passed_over) - Counter(skipped=passed_over)
    tunes = {path: library.tunes_in(path) for path in music}
    copies = [
        {"name": copy.name, "title": originals[0].title}
        for copy, original in added.copies.items()
        if (originals := library.tunes_in(original))
    ]
    return {
        "counts": counts,
        "skipped": [_skipped(problem) for problem in problems],
        "songs": list(dict.fromkeys(tune.song for own in tunes.values() for tune in own)),
        "copies": copies,
        "upload": shelf if uploads.has_shelf(shelf) else None,
    }


def _to_be_added(paths: list[Path]) -> tuple[list[Path], int]:
    """With the recordings that cue sheets and lyrics among them speak of; and how many are left.

    A playlist is left, since it could name any file of the server.
    """
    sidecars = {path for path in paths if path.suffix.lower() in SIDECAR_SUFFIXES}
    beside = find_sidecars(f for folder in {p.parent for p in sidecars} for f in folder.iterdir())
    owners = [file for file, own in beside.items() if sidecars.intersection(own)]
    named = dict.fromkeys([*(path for path in paths if path not in sidecars), *owners])
    music = [path for path in named if path.suffix.lower() not in PLAYLIST_SUFFIXES]
    unused = sidecars.difference(*beside.values())
    return music, len(named) - len(music) + len(unused)


@router.delete("/songs/{tune}", response_model=models.Removed, responses=refusals(404))
def remove_song(service: Serving, tune: NamedTune, undoable: Undoable = False) -> Answer:
    """Forget the song that a tune is a version of. Only uploaded files are deleted."""
    versions = service.library.tunes(tune.song)  # its name may be the path of one of them
    answer = remove(service.library, versions, undoable=undoable)
    service.uploads.release(version.path for version in versions if version.path)
    return answer


def remove(library: Library, tunes: list[Tune], *, undoable: bool) -> Answer:
    if not undoable:
        return Answer({"removed": library.remove(*tunes)})
    removal = library.trash(*tunes)
    return Answer({"removed": removal.tunes, "removal": removal.id})


@router.get("/trash", response_model=models.Trash)
def list_trash(service: Serving) -> Answer:
    """The removals that can still be taken back, newest first."""
    return Answer({"removals": [removal.to_json() for removal in service.library.trashed()]})


@router.post("/trash/{removal}/restore", response_model=models.Restored, responses=refusals(410))
def restore(service: Serving, removal: int) -> Answer:
    """Take a removal back."""
    try:
        return Answer({"restored": service.library.restore(removal)})
    except KeyError:
        raise HTTPException(410, "it is back already, or went more than an hour ago") from None


@router.get("/skipped", response_model=models.Skipped)
def list_skipped(service: Serving) -> Answer:
    """What could not be added, and why."""
    return Answer({"skipped": [_skipped(problem) for problem in service.library.problems()]})


def _skipped(problem: Problem) -> dict[str, Any]:
    return {**problem.to_json(), "name": problem.path.name}
