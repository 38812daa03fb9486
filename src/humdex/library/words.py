"""Names as people type them."""

import re
import unicodedata

# Apostrophes, and the accents and vowel points of Latin, Greek, Cyrillic, Hebrew and Arabic.
_IGNORED = re.compile("['\u2019\u02bc\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u064b-\u065f\u0670]")
# Thai, Lao, Burmese, Khmer, Japanese and Chinese have no spaces, and Korean joins its particles on.
# Left to compile on first use, which takes milliseconds.
_UNSPACED = (
    "([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u30ff\u3400-\u9fff\uac00-\ud7af"
    "\U00020000-\U0003ffff])"
)
_SHARP = re.compile(r"(?<=\b[a-g])#(?!\d)")  # the key of F# is not that of F
_ASCII_WORD = re.compile("[a-z0-9]+")
_BETWEEN_ARTISTS = re.compile(r"[;,/&+]|\s(?:and|with|feat|featuring|ft|vs)\.?\s", re.IGNORECASE)


class _Letters(dict[int, str]):
    """For `str.translate`. Other scripts stay: in Latin letters, unlike words would be alike."""

    def __missing__(self, code: int) -> str:
        letter = chr(code)
        if unicodedata.category(letter)[0] not in "LMN":
            letter = {"\u266f": letter, "\u266d": "b"}.get(letter, " ")
        elif not letter.isascii() and unicodedata.name(letter, "").startswith("LATIN"):
            from anyascii import anyascii

            letter = "".join(filter(str.isalnum, anyascii(letter).lower()))
        self[code] = letter
        return letter


_LETTERS = _Letters()


def words(text: str) -> list[str]:
    """Without the case, accents and punctuation that nobody types the same way twice."""
    if text.isascii() and "#" not in text:
        return _ASCII_WORD.findall(text.lower().replace("'", ""))
    plain = _IGNORED.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", _SHARP.sub("\u266f", plain)).translate(_LETTERS).split()


def folded(text: str) -> str:
    return " ".join(words(text))


def tokens(text: str) -> list[str]:
    """As `words`, but each character is one where a script has no spaces."""
    return words(text) if text.isascii() else re.sub(_UNSPACED, r" \1 ", folded(text)).split()


def artists_in(tag: str) -> set[str]:
    """Folded. Formats and taggers list several in ways of their own, or keep only the first."""
    names = (folded(name).removeprefix("the ") for name in _BETWEEN_ARTISTS.split(tag))
    return set(filter(None, names)) or {tag.replace(";", "")}


def song_of_tags(title: str, artist: str) -> str:
    return f"{artist} - {title}"
