"""Every number of the default method that was set by hand. The rest is learned.

Penalties are in semitones of pitch error over one step of an alignment. Training uses the same
settings, so the networks are to be trained again after a change to any but the budgets.
"""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Settings:
    # Features. Singers cut rests and long notes short, so both sides are cut alike.
    longest_rest: float = 0.7
    """Seconds: a breath. Nobody waits out more."""
    shortest_rest: float = 0.15
    """A shorter rest in a score tells how it was sequenced, not how it is sung. A longer one, or
    a long note, ends a phrase."""
    column_rest: float = 0.25
    """What the coarse stages keep of a rest, as they cannot skip one."""
    long_note: float = 0.65
    """Seconds after which a note counts half, since its end is the singer's choice."""

    # Queries
    window: float = 20.0
    """Seconds that are matched as one. Two halves tell much less, and more strays from any key."""
    usual_pace: float = 3.1
    """Onsets a second in the median hum. The networks know that pace best."""
    quick_pace: float = 3.9
    """One hum in eight is quicker, as is a reel on a fiddle. It is slowed to the usual pace."""

    # Budgets
    segments: int = 600
    """Candidate segments at the likeliest tempo, among 2,000 folk tunes: 1 ms of the scan."""
    growth: float = 0.15
    """The power of the library's size by which they grow: twice as many at 100,000 songs."""
    per_line: int = 4
    """Candidates of one line, so that a song's repeats do not crowd out other songs."""
    shortlists: tuple[int, ...] = (32, 320)
    """What the reranker reads in each pass. The second pass also tries other tempos."""
    settled: float = 4.0
    """The log-odds after which a further pass seldom changes the answer."""
    codes_reread: int = 12_000_000
    """30,000 songs, or fewer at a rare tempo. The second pass rereads only the likeliest lines."""

    # Retrieval, in nats
    retrieval_warp: float = 1.0
    """For a step at another tempo."""
    worst_byte: float = 4.0
    """The most that one byte of a code may cost: one wrong note must not sink a match."""
    overcounting: float = 2.6
    """Neighbouring codes hear the same notes, so a retrieval score counts a nat so many times."""

    # Alignment
    tolerance: float = 0.3
    """Smaller errors are free in the scan, whose keys are 0.75 apart."""
    error_cap: float = 1.9
    """A note that is further off is simply wrong."""
    warp: float = 0.33
    """For lingering or skipping."""
    key_change: float = 0.9
    """For each of the scan's three chances to move to the next key."""
    key_drift: float = 0.4
    """The share of a lasting error that the key takes up in a second."""
    lone_onset: float = 0.5
    """For an onset on one side where the other has none. Three times that rewards a pair."""
    rest_weight: float = 0.3
    """Of a query's rest, against a note."""
    mid_phrase: float = 2.7
    """For beginning where no phrase does."""
    retrieval_weight: float = 0.35
    """The pitch error that one nat of retrieval score makes up for, in choosing a shortlist."""

    # Groups
    same_tune: float = 5.0
    """The log-odds from which one song's passage, with the music about it, is another's too."""
    same_pitches: float = 0.45
    """The mean error, capped at 1, that both its ends keep under. Other music has about 0.5."""


SETTINGS = Settings()
