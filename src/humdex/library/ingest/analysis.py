"""The unit of work of `add`: from a path to its melodies. It knows nothing of any library."""

import hashlib
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from humdex import formats, pitch
from humdex.errors import HumdexError, InputError, NotMusicError
from humdex.formats import Sidecars
from humdex.formats.audio import Recording
from humdex.formats.content import Audio, Piece, Score, Unreadable
from humdex.formats.fingerprints import Fingerprints
from humdex.library.records import TAGS, Kind
from humdex.library.store import codec
from humdex.library.store.values import Analysis, Content, Failure
from humdex.melody import Melody

PARTS = "parts"  # the extractor of a score's lines
GIVEN = "given"  # that of a melody which came as one
KNOWN_BYTES = 8  # of a fingerprint: a chance match costs only a second try


class Job(NamedTuple):
    path: str
    size: int
    extractor: str | None
    """For audio. None if its melody is stored already."""
    known: bytes = b""
    """How the fingerprints of the recordings begin whose melody is stored, end to end."""
    sidecars: Sidecars | None = None


def analyse(job: Job) -> Content | Failure:
    file = Path(job.path)
    try:
        if job.extractor and ":" in job.extractor and not pitch.is_registered(job.extractor):
            pitch.register_extractor(job.extractor)  # as the parent process has
        before = file.stat()
        beside = _sidecar_bytes(job.sidecars)
        fingerprints, read = Fingerprints(), formats.read_tracks(file, job.sidecars or Sidecars())
        tunes = tuple(_analyse_tune(tune, job, fingerprints) for tune in read)
        if isinstance(tunes[0], Unreadable) and all(isinstance(t, Unreadable) for t in tunes):
            return Failure(tunes[0].reason)
        digest, after = digest_of(job.path), file.stat()
    except Exception as error:  # whatever one file does, the others go on
        return failure_of(error)
    if (before.st_size, before.st_mtime_ns) != (after.st_size, after.st_mtime_ns):
        return Failure("changed while it was being read", lasting=False)
    if beside:
        return Content(hashlib.sha256(digest + beside).digest(), tunes, digest)
    return Content(digest, tunes)


def _sidecar_bytes(sidecars: Sidecars | None) -> bytes:
    """Their digests. One that cannot be read says nothing of its recording."""
    digests = []
    for path in filter(None, sidecars or ()):
        with suppress(OSError):
            digests.append(digest_of(str(path)))
    return b"".join(digests)


def digest_of(path: str) -> bytes:
    digest = hashlib.sha256()
    # For a score, pathlib and `hashlib.file_digest` cost several times what the hashing does.
    with open(path, "rb", buffering=0) as stream:  # noqa: PTH123
        while block := stream.read(1 << 16):
            digest.update(block)
    return digest.digest()


def failure_of(error: Exception) -> Failure:
    if isinstance(error, OSError):
        return Failure((error.strerror or str(error)).lower(), lasting=False)
    if isinstance(error, HumdexError):
        cause = type(error.__cause__)  # FFmpeg has OSErrors of its own, for bad content
        from_system = issubclass(cause, OSError) and cause.__module__ == "builtins"
        return Failure(str(error), not isinstance(error, NotMusicError), not from_system)
    # These come of the machine or the installation, and may be gone next time.
    lasting = not isinstance(error, MemoryError | ImportError | TypeError | AttributeError)
    return Failure(f"could not be analysed ({type(error).__name__}: {error})", lasting=lasting)


def lines_of(content: Audio | Score | Melody, extractor: str) -> list[Melody]:
    """The likeliest first."""
    if isinstance(content, Audio):
        return pitch.get_extractor(extractor).extract(content)
    if isinstance(content, Score):
        from humdex.pitch import parts

        return parts.tune_lines(content)
    return [content]


def current_version(extractor: str) -> int:
    """0 for one that this release does not have."""
    if pitch.is_registered(extractor):
        return pitch.get_extractor(extractor).version
    known = extractor == PARTS or extractor in pitch.EXTRACTORS
    return int(import_module(f"{pitch.__name__}.{extractor}").VERSION) if known else 0


def given(kind: Kind, melody: Melody) -> Analysis:
    """A melody that came without a file."""
    return Analysis(kind, None, GIVEN, 0, (codec.to_bytes(melody),), melody.duration)


def _analyse_tune(
    tune: Piece | Unreadable, job: Job, fingerprints: Fingerprints
) -> Analysis | Unreadable:
    if isinstance(tune, Unreadable):
        return tune
    content, extractor = tune.content, job.extractor
    kind: Kind = "recording"
    if not isinstance(content, Audio):
        kind, extractor = ("score", PARTS) if isinstance(content, Score) else ("pitch", GIVEN)
    fingerprint = fingerprints.of(content)
    described = Analysis(
        kind,
        fingerprint,
        extractor="",
        version=0,
        lines=(),
        duration=0.0,
        title=tune.title,
        artist=tune.artist,
        other_titles=tune.other_titles,
        audio_file=tune.audio_file,
        tags={name: value for name in TAGS if (value := getattr(tune, name))},
        lyrics=tune.lyrics,
        start=content.start if isinstance(content, Recording) and content.is_track else None,
    )
    if extractor is None or (kind == "recording" and fingerprint[:KNOWN_BYTES] in job.known):
        return described
    try:
        lines = [line for line in lines_of(content, extractor) if line.voiced.any()]
    except InputError as error:
        if kind == "recording" and described.start is None:
            raise
        return Unreadable(str(error))
    if not lines:
        return Unreadable("no melody was found in it")
    return replace(
        described,
        extractor=extractor,
        version=current_version(extractor),
        lines=tuple(map(codec.to_bytes, lines)),
        duration=max(line.duration for line in lines),
    )
