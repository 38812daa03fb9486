"""What is played when, in a recording of any length."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from humdex import formats
from humdex.formats.audio import Recording
from humdex.formats.content import Audio, Score
from humdex.formats.text import one_line
from humdex.library.ingest.analysis import lines_of
from humdex.library.search.query import Query, read_content
from humdex.library.search.results import Match
from humdex.library.search.searcher import Request
from humdex.library.similar.sources import Progress, open_index, songs_by_line
from humdex.melody import Melody
from humdex.parallel import count_threads, map_steps
from humdex.pitch import QUERY_EXTRACTOR, get_extractor
from humdex.pitch.framing import windows

if TYPE_CHECKING:
    from humdex.library import Library

SECTION = 150  # seconds that are extracted and searched at a time
MARGIN = 10  # on either side, so that a tune across the seam is heard whole by one section
RATE = 16_000  # the most that a trained extractor reads
NAMED = 0.5  # the probability from which a stretch is named
HEARD = 40.0  # seconds of a stretch that name it
LONGEST_GAP = 8.0  # within one stretch
CUE_FRAMES = 75  # a second


class Timeline(list[Match]):
    """A match for each stretch that can be named, in order of time.

    The stretch is from `query_start` to `query_end`. `start` and `end` are a passage of the song
    that was heard in it. Stretches with the same `group` are the same tune.
    """

    def __init__(self, matches: Iterable[Match], duration: float) -> None:
        super().__init__(matches)
        self.duration = duration
        """Of the whole recording, in seconds."""

    def cue_sheet(self, file_name: str) -> str:
        """A track for each stretch, and one with no title for each long gap."""
        kind = "MP3" if file_name.lower().endswith(".mp3") else "WAVE"
        tracks: list[tuple[float, Match | None]] = []
        reached = 0.0
        for match in self:
            start, end = _span(match)
            if start - reached > LONGEST_GAP:
                tracks.append((reached, None))
            tracks.append((start if tracks else 0.0, match))
            reached = end
        if self.duration - reached > LONGEST_GAP or not tracks:
            tracks.append((reached, None))
        rows = [f"FILE {_quoted(formats.printable(file_name))} {kind}"]
        for number, (start, named) in enumerate(tracks, 1):
            rows.append(f"  TRACK {number:02} AUDIO")
            if named:
                rows.append(f"    TITLE {_quoted(one_line(named.title))}")
            if named and named.artist:
                rows.append(f"    PERFORMER {_quoted(one_line(named.artist))}")
            seconds, frames = divmod(round(start * CUE_FRAMES), CUE_FRAMES)
            rows.append(f"    INDEX 01 {seconds // 60:02}:{seconds % 60:02}:{frames:02}")
        return "\n".join([*rows, ""])


class _Section(NamedTuple):
    content: Audio | list[Melody]
    origin: float
    """The second of the recording at which its content begins."""
    start: float
    end: float
    """The seconds that no other section answers for."""


def find_timeline(
    library: "Library",
    recording: Query,
    *,
    extractor: str = QUERY_EXTRACTOR,
    name: str = "",
    progress: Progress | None = None,
) -> Timeline:
    """Name the stretches of a recording, a score or a pitch track. `progress` counts seconds.

    Bytes of a pitch track need the `name` of their file.
    """
    from humdex.methods.hum.hits import cut
    from humdex.methods.hum.stretches import find_stretches

    get_extractor(extractor)
    snapshot, search = open_index(library)
    songs, content = songs_by_line(snapshot), read_content(recording, name=name)
    total = round(content.duration or 0) if isinstance(content, Recording | Melody) else 0

    def name_stretches(section: _Section) -> list[tuple[Match, set[str]]]:
        lines = section.content
        lines = lines_of(lines, extractor) if isinstance(lines, Audio) else lines
        named = []
        for start, end, source in find_stretches(search, lines, songs):
            first = max(section.origin + start, section.start)
            last = min(section.origin + end, section.end)
            spare = max(end - start - HEARD, 0) / 2
            if last > first and (
                found := _name(library, cut(lines[source], start + spare, end - spare))
            ):
                named.append((replace(found[0], query_start=first, query_end=last), found[1]))
        return named

    sections, stretches, duration = _sections(content), [], 0.0
    while batch := list(islice(sections, count_threads())):
        stretches += [found for named in map_steps(name_stretches, batch) for found in named]
        duration = batch[-1].end
        if progress:
            progress(round(duration), total and max(total, round(duration)))
    return Timeline(_joined(stretches), duration)


def _sections(content: Audio | Score | Melody) -> Iterator[_Section]:
    from humdex.methods.hum.hits import cut

    if isinstance(content, Audio):
        blocks = content.blocks(RATE, stereo=True)
        for n, (samples, own) in enumerate(
            windows(blocks, step=RATE, block=SECTION, margin=MARGIN)
        ):
            origin = n * SECTION - own.start
            end = origin + min(own.stop, len(samples) / RATE)
            yield _Section(formats.audio_from_array(samples, RATE), origin, n * SECTION, end)
        return
    lines = lines_of(content, "")
    duration = max((line.duration for line in lines), default=0)
    for start in range(0, int(duration), SECTION):
        origin, end = max(start - MARGIN, 0), min(start + SECTION, duration)
        yield _Section([cut(line, origin, end + MARGIN) for line in lines], origin, start, end)


def _name(library: "Library", melody: Melody) -> tuple[Match, set[str]] | None:
    """By an ordinary search. With the match come all songs that are its tune."""
    from humdex.methods.hum import HumMethod

    found = library.searcher.answer(melody, Request(5, HumMethod()))
    if (found[0].group_confidence or 0) < NAMED:
        return None
    return found[0], {match.song for match in found if match.group == found[0].group}


def _joined(stretches: list[tuple[Match, set[str]]]) -> list[Match]:
    """Neighbours of one tune become one stretch, with the surer match."""
    joined: list[Match] = []
    groups: dict[str, int] = {}
    for match, same in stretches:
        known = next((groups[song] for song in sorted(same) if song in groups), None)
        match = replace(match, group=known or max(groups.values(), default=0) + 1)
        groups = dict.fromkeys(same, match.group) | groups
        start, end = _span(match)
        if (
            joined
            and joined[-1].group == match.group
            and start - _span(joined[-1])[1] < LONGEST_GAP
        ):
            before = joined.pop()
            match = max(before, match, key=lambda one: one.score)
            match = replace(match, query_start=before.query_start, query_end=end)
        joined.append(match)
    return joined


def _span(match: Match) -> tuple[float, float]:
    return match.query_start or 0.0, match.query_end or 0.0


def _quoted(text: str) -> str:
    """A cue sheet has no way to escape a quote."""
    return '"{}"'.format(text.replace('"', "'"))
