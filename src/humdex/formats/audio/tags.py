"""A recording's tags, from every kind of tag that it has."""

import struct
from dataclasses import replace

from humdex.formats.content import Piece
from humdex.formats.limits import MAX_TAG_VALUES
from humdex.formats.source import Source
from humdex.formats.text import decode, encoding_of

Tags = dict[str, list[str]]
"""Values by the name of a field of `Piece`, or "cuesheet"."""

# What FFmpeg, tinytag and APEv2 call them.
_NAMES = {
    "title": ["title"],
    "artist": ["artist", "artists"],
    "album": ["album"],
    "album_artist": ["album_artist", "albumartist", "album artist"],
    "composer": ["composer"],
    "genre": ["genre"],
    "year": ["year", "date", "date_released"],
    "track_number": ["track", "tracknumber", "part_number"],
    "lyrics": ["lyrics", "unsyncedlyrics", "unsynced lyrics"],
    "cuesheet": ["cuesheet"],
}
_APE_FOOTER = struct.Struct("<8s4xI16x")  # signature, and the size of the items with the footer
_APE_ITEM = struct.Struct("<II")  # size of the value, and flags
_APE_NOT_TEXT = 0b110
_APE_LARGEST = 32 << 20  # it may hold covers
_APE_MOST_ITEMS = 1000
_ID3V1_BYTES = 128


def all_tags(source: Source, from_ffmpeg: dict[str, str]) -> Tags:
    """Each field from the best tag that has it.

    FFmpeg knows every container, but misses ID3v1 behind ID3v2, further values and timed lyrics,
    which tinytag has. Neither reads APEv2 in an MP3, which beats the 30 letters of ID3v1.
    """
    from humdex.formats.tags import clean_tag

    tiny, ape, ffmpeg = _tinytag(source), _named(_ape_items(source)), from_container(from_ffmpeg)
    merged: Tags = {}
    for tags in (ffmpeg, ape, tiny) if source.head.startswith(b"ID3") else (ffmpeg, tiny, ape):
        merged |= {name: values for name, values in tags.items() if any(map(clean_tag, values))}
    return merged


def from_container(tags: dict[str, str]) -> Tags:
    """From FFmpeg's tags, which keep the bytes that were not UTF-8."""
    named = _named({name.partition("-")[0]: [value] for name, value in tags.items()})  # lyrics-eng
    raw = {name: values[0].encode(errors="surrogateescape") for name, values in named.items()}
    encoding = encoding_of(b" ".join(raw.values()))
    return {name: [value.decode(encoding, "replace")] for name, value in raw.items()}


def with_tags(piece: Piece, tags: Tags) -> Piece:
    from humdex.formats.lyrics import read_lyrics
    from humdex.formats.tags import tagged

    fields = {name: values for name, values in tags.items() if name not in ("lyrics", "cuesheet")}
    piece = tagged(piece, **fields)
    if piece.artist is None:
        piece = tagged(piece, artist=[piece.album_artist])
    versions = [lines for lines in map(read_lyrics, tags.get("lyrics", [])) if lines]
    timed = [lines for lines in versions if lines[0].start is not None]
    return replace(piece, lyrics=(timed or versions or [piece.lyrics])[0])


def _named(tags: dict[str, list[str]]) -> Tags:
    named = {field: [v for n in names for v in tags.get(n, [])] for field, names in _NAMES.items()}
    return {field: values for field, values in named.items() if values}


def _tinytag(source: Source) -> Tags:
    """ID3 calls any code page Latin-1. Such frames are those that change when read as ASCII."""
    tags = _tinytag_as(source, "latin-1")
    if foreign := [text for values in tags.values() for text in values if not text.isascii()]:
        in_unicode = {text for values in _tinytag_as(source, "ascii").values() for text in values}
        if legacy := [text for text in foreign if text not in in_unicode]:
            return _tinytag_as(source, encoding_of(" ".join(legacy).encode("latin-1", "replace")))
    return tags


def _tinytag_as(source: Source, encoding: str) -> Tags:
    from tinytag import TinyTag, TinyTagException

    with source.open() as stream:
        try:
            found = TinyTag.get(file_obj=stream, duration=False, encoding=encoding).as_dict()
        except TinyTagException:
            return {}
    texts = {name: list(map(str, v)) for name, v in found.items() if isinstance(v, list)}
    # It replaces bytes that it cannot decode, where FFmpeg keeps them.
    return {n: values for n, values in _named(texts).items() if "\ufffd" not in "".join(values)}


def _ape_items(source: Source) -> dict[str, list[str]]:
    """The text items of an APE tag at the end of a file, or just before its ID3v1 tag."""
    with source.open() as stream:
        for end in (source.size, source.size - _ID3V1_BYTES):
            stream.seek(max(end - _APE_FOOTER.size, 0))
            footer = stream.read(_APE_FOOTER.size).ljust(_APE_FOOTER.size)
            signature, size = _APE_FOOTER.unpack(footer)
            if signature == b"APETAGEX" and _APE_FOOTER.size <= size <= min(end, _APE_LARGEST):
                stream.seek(end - size)
                data = stream.read(size - _APE_FOOTER.size)
                break
        else:
            return {}
    items = {}
    at = 0
    for _ in range(_APE_MOST_ITEMS):
        if (key_end := data.find(b"\0", at + _APE_ITEM.size)) < 0:
            break
        size, flags = _APE_ITEM.unpack_from(data, at)
        key = data[at + _APE_ITEM.size : key_end].decode("latin-1").lower()
        at = key_end + 1 + size
        if not flags & _APE_NOT_TEXT:
            items[key] = [
                decode(value) for value in data[key_end + 1 : at].split(b"\0", MAX_TAG_VALUES)
            ]
    return items
