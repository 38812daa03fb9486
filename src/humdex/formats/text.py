"""Text that comes out of files."""

import math
import re
import unicodedata

from humdex.formats.limits import MAX_TAG_LENGTH

# Control characters, line separators, direction overrides, and bytes that were never text.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# What rippers, recorders and editors fill in. Matched against a tag's words, without punctuation.
_PLACEHOLDER = re.compile(
    r"""(\d+\ )?
      ( (audio\ ?)?(track|piste|pista|titel|traccia|spur|faixa|трек|дорожка|トラック|曲目)(\ no)?
      | (unknown|untitled|unnamed|no|new)\ ?(artist|title|track|song|album|name|recording|score)
      | unknown(\ composer)? | untitled | unnamed | various(\ artists?)? | v\ ?a | n\ a | null
      | artist | title | composer(\ arranger)? | voice\ memo | recording | audio | chapter
      | unbekannt(er\ \w+)? | (artiste|titre)\ inconnu | sans\ titre | sin\ título
      | (artista|intérprete)\ (desconocido|sconosciuto|desconhecido)
      | неизвест\w+(\ исполнитель)? | 未知(艺术家|藝術家|歌手)? | 不明なアーティスト
      )\ ?\d*
    | \d{0,2} | 0\d+ | (https?|www|downloaded\ from)\ .*
    | (for\ )?(demo|preview|promo|sample|promotional\ use|evaluation)\ only""",
    re.IGNORECASE | re.VERBOSE,
)
_WEB_SITE = re.compile(r"\W*[\w.-]+\.(com|net|org|info|biz|ru|cn)\W*", re.IGNORECASE)
_UPPER_HALF = re.compile("[\x80-\xff\ufffd]")  # with those that `printable` has replaced


def decode(data: bytes, code_page: str = "cp1252") -> str:
    """Text with "\\n" line ends, from UTF-8, UTF-16 or else the `code_page`."""
    if data.isascii() and b"\0" not in data:
        text = data.decode()
    else:
        from charset_normalizer import from_bytes

        # The first that fits, and not the library's favourite: it takes "N°5" for "NÂ°5".
        order = ["utf_8", "utf_16", code_page, "latin_1"]
        fits = from_bytes(data, cp_isolation=order, threshold=math.inf, preemptive_behaviour=False)
        text = next((str(fit) for name in order for fit in fits if fit.encoding == name), "")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def printable(text: str) -> str:
    """`text` with everything that could steer a terminal replaced by U+FFFD."""
    return _UNSAFE.sub("\ufffd", text)


def one_line(text: str) -> str:
    """Printable, with single spaces, and with accents joined to their letters as they are typed."""
    return printable(unicodedata.normalize("NFC", " ".join(text.replace("\0", " ").split())))


def is_garbled(text: str) -> bool:
    """Whether another script was read as Western letters, as "Êèíî" for "Кино".

    No Western language is mostly accents, and a tag is too short to tell which code page it was.
    """
    odd = len(_UPPER_HALF.findall(text))
    return odd >= 4 and 2 * odd > len(text.replace(" ", ""))


def clean_tag(text: str | None) -> str | None:
    """A title or name on one printable line, or None if it is empty, garbled or a placeholder."""
    if not text:
        return None
    text = one_line(text[: 4 * MAX_TAG_LENGTH])[:MAX_TAG_LENGTH]
    words = " ".join(re.findall(r"[^\W_]+", text))
    is_void = _PLACEHOLDER.fullmatch(words) or _WEB_SITE.fullmatch(text) or is_garbled(text)
    return None if is_void else text
