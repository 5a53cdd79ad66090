"""Turns bytes into text, for the files in a sandbox and for what is piped into a client."""

import re
from contextlib import suppress
from itertools import islice

import chardet

# Each further code page takes short Western files for its own: Greek and Hebrew would claim é.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *("gb18030", "big5hkscs", "cp932", "euc_jis_2004", "cp949"),
    *("cp1250", "cp1251", "cp1252", "cp1254", "cp1256", "koi8-r"),
)
_SAMPLE_WORDS = 2000
# A lone byte over 127 says little: it is an accent in Windows-1252, or a stray in UTF-8.
_TELLING_WORD = re.compile(rb"[ -~]{0,12}[\x80-\xff]{2}[!-~\x80-\xff]*+[ -~]{0,40}")
_CONTROLS = bytes([*range(0x09), *range(0x0E, 0x1B), *range(0x1C, 0x20)])
# Without a byte order mark, any small binary can pass for UTF-16. Text has spaces, and no NUL.
_WIDE_TEXT = re.compile(r"[^\0 \r\n]*+[^\0]++")
_PADDING = bytes(8)


def decode(content: bytes) -> str | None:
    """The text, with LF line ends and no byte order mark. None if the content is binary."""
    # Not left to chardet, which reads some valid UTF-8 as UTF-7, as an image, or as it declares.
    with suppress(UnicodeDecodeError):
        text = content.decode("utf-8-sig")
        if not _is_binary(content):
            return with_lf(text)
    encoding = chardet.detect(
        _sample(content), include_encodings=_ENCODINGS, empty_input_encoding="cp1252"
    )["encoding"]
    if encoding is None:
        return None
    text = content.decode(encoding, "replace")
    if encoding.lower().endswith(("le", "be")) and not _WIDE_TEXT.fullmatch(text):
        return None
    return None if _is_binary(text.encode()) else with_lf(text)


def with_lf(text: str) -> str:
    """A lone CR ends a line only where no LF does, so that line numbers agree with git's."""
    if "\r" not in text:
        return text
    text = text.replace("\r\n", "\n")
    has_cr_lines = "\n" not in text.rstrip("\n") and text.count("\r") > text.count("\n")
    return text.replace("\r", "\n") if has_cr_lines else text


def _sample(content: bytes) -> bytes:
    """What to show chardet. It scores only the first 16 kB, and code drowns out a comment."""
    if b"\0" in content:  # UTF-16 and binary formats are told by their layout.
        return content
    words = islice(_TELLING_WORD.finditer(content), _SAMPLE_WORDS)
    return b"".join(word[0] + b"\n" for word in words)


def _is_binary(utf8: bytes) -> bool:
    """A few NULs may stand in a program's strings. Whole lines may have more, as they are short."""
    if b"\0" not in utf8:
        return False
    controls = len(utf8) - len(utf8.translate(None, _CONTROLS))
    return _PADDING in utf8 or controls > len(utf8) // (8 if utf8.endswith(b"\n") else 20)
