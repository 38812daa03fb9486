"""/api/tunes/{tune}: all that is known of one version of a song."""

from contextlib import suppress

import numpy as np
from fastapi import APIRouter

from humdex.errors import InputError
from humdex.formats.limits import MAX_SCORE_BYTES
from humdex.formats.scores import abc_book
from humdex.formats.scores.abc_text import split_tunes, without_markup
from humdex.formats.source import Source
from humdex.library import Library, Tune
from humdex.library.search.query import read_melody
from humdex.melody import Floats, Melody
from humdex.server import models
from humdex.server.answers import Answer, refusals
from humdex.server.context import NamedTune, Serving
from humdex.server.drawing import curve
from humdex.server.playback import Line, has_recording, line_of

MELODY_POINTS = 20_000  # every 30 ms of ten minutes
_INHERITED = ("L:", "M:")  # the fields of a book's preface that change a tune's notes

router = APIRouter(tags=["songs"], responses=refusals(404))


@router.get("/tunes/{tune}", response_model=models.TuneInFull)
def get_tune(service: Serving, tune: NamedTune) -> Answer:
    """A tune with its words, its text if it is ABC, and all versions of its song."""
    library = service.library
    return Answer(
        {
            **tune.to_json(),
            "versions": [version.to_json() for version in library.tunes(tune.song)],
            "synthesised": not has_recording(tune),
            "lyrics": [line._asdict() for line in library.lyrics(tune.id)],
            "abc": _abc_text(library, tune),
        }
    )


@router.get("/tunes/{tune}/melody", response_model=models.Pitch)
def get_melody(service: Serving, tune: NamedTune, line: Line = None) -> Answer:
    """The line that was extracted from a tune: the likeliest, or that of a match."""
    melody = line_of(service.library, tune, line)
    return Answer({"pitch": curve(melody.times, melody.pitch, MELODY_POINTS)})


def _abc_text(library: Library, tune: Tune) -> str | None:
    """None if its file is out of reach, or has other notes in its place since it was added."""
    with suppress(InputError, LookupError):
        if (
            tune.kind == "score"
            and tune.path
            and abc_book.recognises(file := Source.from_path(tune.path))
        ):
            preface, tunes = split_tunes(without_markup(file.text(MAX_SCORE_BYTES)))
            text = tunes[(tune.number or 1) - 1]
            now = read_melody(f"{preface}{text}".encode(), name="a.abc")
            if not np.array_equal(_pitches(now), _pitches(library.lines(tune.id)[0])):
                return None
            first, *rest = text.strip().split("\n")
            own = {line[:2] for line in rest}
            inherited = (line for line in preface.split("\n") if line[:2] in {*_INHERITED} - own)
            return "\n".join([first, *inherited, *rest])
    return None


def _pitches(melody: Melody) -> Floats:
    return np.rint(melody.pitch if melody.notes is None else melody.notes.pitch)
