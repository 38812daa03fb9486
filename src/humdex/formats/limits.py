"""The stated limits. Each is well above what real collections hold."""

from humdex.errors import LimitError

MAX_AUDIO_SECONDS = 6 * 3600  # a long opera or DJ set
MAX_SCORE_SECONDS = 4 * 3600  # once absurd silences have been shortened
MAX_NOTES = 500_000  # per tune; a symphony has some 50,000
MAX_FILE_NOTES = 4_000_000  # MAX_TUNES of 200 notes
MAX_BARS = 100_000  # per tune, with repeats played out
MAX_SIGNS = 200  # jumps, segnos, codas and fines, in a tune that has jumps
MAX_PARTS = 1000  # per tune
MAX_TUNES = 20_000  # per file; the largest ABC books have a few thousand
MAX_SCORE_BYTES = 8 << 20  # MIDI, ABC, kern, UltraStar: 16 bytes for each of MAX_NOTES
MAX_XML_BYTES = 64 << 20  # also for what an archive expands to
MAX_TABLE_BYTES = 256 << 20  # six hours of pitch at 2.9 ms a row is 170 MB
MAX_ROWS = 8_000_000
MAX_LIST_BYTES = 128 << 20  # a million songs
MAX_TAG_LENGTH = 300
MAX_TAG_VALUES = 100  # titles or artists that are kept for a tune
MAX_LYRIC_LINES = 10_000  # that are kept for a tune; an opera has some 2,000
MAX_SIDECAR_BYTES = 1 << 20  # a cue sheet or .lrc file
MAX_METADATA_BYTES = 1 << 16  # as JSON, for one call of `add`
MAX_TRACKS = 1000  # in one recording; a disc has at most 99
HIGHEST_PITCH = 136  # 20 kHz


def check_duration(seconds: float, limit: float) -> None:
    if seconds > limit:
        raise LimitError(f"longer than the limit of {limit / 3600:g} hours")


def check_size(size: int, limit: int) -> None:
    if size > limit:
        raise LimitError(f"larger than the limit of {limit >> 20} MB for its format")


def check_count(count: int, limit: int, things: str) -> None:
    if count > limit:
        raise LimitError(f"more than the limit of {limit:,} {things}")


class Tally:
    """A running count that may not pass a limit."""

    def __init__(self, limit: int, things: str) -> None:
        self._count, self._limit, self._things = 0, limit, things

    def add(self, count: int = 1) -> None:
        self._count += count
        if self._count > self._limit:
            check_count(self._count, self._limit, self._things)


def file_tally() -> Tally:
    """Repeats let a few bytes stand for many notes, so a book has a limit as its tunes do."""
    return Tally(MAX_FILE_NOTES, "notes and bars in one file")


def check_notes(count: int) -> None:
    check_count(count, MAX_NOTES, "notes")
