"""Whole pieces as queries: what one resembles, which share a tune, and what a recording holds."""

from humdex.library.similar.resembling import Similar, find_similar
from humdex.library.similar.sets import SongSet, find_sets, write_song_list
from humdex.library.similar.timeline import Timeline, find_timeline

__all__ = [
    "Similar",
    "SongSet",
    "Timeline",
    "find_sets",
    "find_similar",
    "find_timeline",
    "write_song_list",
]
