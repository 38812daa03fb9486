"""Text that comes out of files."""

import re
import unicodedata

# Control characters, line separators, direction overrides, and bytes that were never text.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_UNICODE = ("utf-8", "utf-8-sig", "utf-16")
# Windows' code page for each script.
_WESTERN = "cp1252"
_DOUBLE_BYTE = ["cp932", "cp949", "gb18030", "big5hkscs"]
# Two characters in a row, and not Western curly quotes, which chardet would take for Japanese.
_DOUBLE_BYTE_WORD = re.compile(rb"(?![\x91-\x94][ -~][\x91-\x94])[\x80-\xff].?[\x80-\xff]")
_ALPHABETS = ["cp1251", "cp1253", "cp1255", "cp1256", "cp874"]  # no word has a letter of ASCII
_WORD = re.compile(rb"[\x80-\xff]{2}")
_OTHER_LATIN = ["cp1250", "cp1254", "cp1257"]
# Of bytes beyond ASCII, to tell two Latin code pages apart. With fewer, "Noël" would be Baltic.
_LEAST_LETTERS, _LEAST_DIFFERENT = 6, 4
_ASCII = bytes(range(128))


def encoding_of(data: bytes, stated: str = "") -> str:
    """Unicode if it is, else the code page that its file states, else the likeliest."""
    if data.isascii():  # spares most runs the tenth of a second that chardet takes to load
        return "utf-8"
    import chardet
    from chardet.registry import lookup_encoding

    data = data.rstrip(b"\0")  # padding would make it look binary
    if b"\0" not in data:  # lines of notes or markup would drown the few words
        data = b"\n".join(line for line in data.splitlines() if not line.isascii())
    likely = [_WESTERN]
    likely += _DOUBLE_BYTE * bool(_DOUBLE_BYTE_WORD.search(data))
    likely += _ALPHABETS * bool(_WORD.search(data))
    letters = data.translate(None, _ASCII)
    if len(letters) >= _LEAST_LETTERS and len(set(letters)) >= _LEAST_DIFFERENT:
        likely += _OTHER_LATIN
    code_pages = [stated] if stated and lookup_encoding(stated) else likely
    found = chardet.detect(
        data,
        max_bytes=len(data),
        include_encodings=[*_UNICODE, *code_pages],
        no_match_encoding=code_pages[0],
        compat_names=False,
    )
    return found["encoding"] or "utf-8"


def decode(data: bytes, stated: str = "") -> str:
    """Text with "\\n" line ends, and without the byte-order marks that joined files leave in it."""
    text = data.decode(encoding_of(data, stated), "replace").replace("\ufeff", "")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def printable(text: str) -> str:
    """`text` with everything that could steer a terminal replaced by U+FFFD."""
    return _UNSAFE.sub("\ufffd", text)


def one_line(text: str) -> str:
    """Printable, with single spaces, and with accents joined to their letters as they are typed."""
    return printable(unicodedata.normalize("NFC", " ".join(text.replace("\0", " ").split())))
