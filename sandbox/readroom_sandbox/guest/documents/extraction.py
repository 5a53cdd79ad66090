"""Has another process read a PDF or an office document, so that none can stall a build.

A few kilobytes can unpack to gigabytes, so the time and the text allowed grow with a file's size.
"""

import re

from readroom_sandbox.guest.left_out import LeftOutError
from readroom_sandbox.guest.subprocesses import call_in_subprocess
from readroom_sandbox.protocol.wire import Call, Result

READERS = {".pdf": "pdf", ".docx": "office", ".pptx": "office", ".odt": "office"}

_PROGRAM = "readroom_sandbox.guest.documents.reader_process"
_LEAST_SECONDS, _SECONDS_PER_BYTE, _MOST_SECONDS = 1.0, 40 / 2**20, 20.0
_LEAST_CHARS, _CHARS_PER_BYTE, _MOST_CHARS = 2**18, 50, 2**24
_LONG_LINE = re.compile(r"(?m)^.{300,}")
_SENTENCE_GAP = re.compile(r"(?<=[.!?]) +(?=[^\sa-z])|(?<=\u3002)(?=.)")


class ExtractedText(Result, frozen=True):
    """The reader process's reply: a document's text, or the reason to leave it out."""

    text: str = ""
    reason: str | None = None


class ExtractText(Call[ExtractedText], frozen=True, tag="extract_text"):
    """Asks the reader process for the text of one document."""

    result = ExtractedText
    reader: str
    content: bytes
    cpu_seconds: float
    most_chars: int


def extract(suffix: str, content: bytes) -> str:
    """The text, not yet masked. Raises `LeftOutError` if there is none to be had."""
    if not content:
        raise LeftOutError("no_text")
    call = ExtractText(
        reader=READERS[suffix],
        content=content,
        cpu_seconds=min(_LEAST_SECONDS + _SECONDS_PER_BYTE * len(content), _MOST_SECONDS),
        most_chars=min(_LEAST_CHARS + _CHARS_PER_BYTE * len(content), _MOST_CHARS),
    )
    extracted = call_in_subprocess(_PROGRAM, call) or ExtractedText(reason="extraction_failed")
    if extracted.reason:
        raise LeftOutError(extracted.reason)
    return extracted.text


def by_sentence(text: str) -> str:
    """Gives each sentence of a long paragraph its own line, since results clip a long line."""
    return _LONG_LINE.sub(lambda line: _SENTENCE_GAP.sub("\n", line[0]), text)
