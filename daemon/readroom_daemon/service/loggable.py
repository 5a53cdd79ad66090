"""The form in which a question is logged: secrets masked, pasted code left out."""

import re
from collections.abc import Awaitable, Callable, Iterator

from readroom_policies.masking import mask

MAX_CHARS = 1000
LEFT_OUT = "[code left out]"
LONG_LINE_CHARS = 24
# Inside a sentence it takes more to tell pasted code from a phrase that the docs also use.
LONG_RUN_CHARS = 40

FENCED = re.compile(r"(`{3,}|~{3,}).*?(?:\1|\Z)", re.DOTALL)
# A line without the quote marks, diff signs or line number that pasting puts before it.
LINE = re.compile(r"(?m)^[ \t>+-]*(?:\d+[ \t:|]+)?([^\n]*)")
QUOTED = re.compile(r"`([^`\n]+)`")
WORD_START = re.compile(r"\b\w")
RUN = re.compile(rf"[^\n]{{{LONG_RUN_CHARS}}}\w*")

Recognizer = Callable[[list[str]], Awaitable[list[bool]]]
Range = tuple[int, int]


async def loggable(question: str, recognize: Recognizer) -> str:
    """`recognize` says which of some texts occur in the snapshot."""
    text = FENCED.sub(LEFT_OUT, mask("", question.replace("\r\n", "\n")))
    text = await _without_known(text, list(_long_lines(text)), recognize)
    text = text[: MAX_CHARS + LONG_RUN_CHARS]
    return (await _without_known(text, list(_long_runs(text)), recognize))[:MAX_CHARS]


def _long_lines(text: str) -> Iterator[Range]:
    for match in (*LINE.finditer(text), *QUOTED.finditer(text)):
        if (length := len(match[1].rstrip())) >= LONG_LINE_CHARS:
            yield match.start(1), match.start(1) + length


def _long_runs(text: str) -> Iterator[Range]:
    for word in WORD_START.finditer(text):
        if run := RUN.match(text, word.start()):
            yield run.span()


async def _without_known(text: str, ranges: list[Range], recognize: Recognizer) -> str:
    known = await recognize([text[start:end] for start, end in ranges]) if ranges else []
    pieces: list[str] = []
    kept_from = 0
    for start, end in sorted(each for each, found in zip(ranges, known, strict=True) if found):
        between = text[kept_from:start]
        if between.strip() or not pieces:
            pieces += between, LEFT_OUT
        kept_from = max(kept_from, end)
    return "".join(pieces) + text[kept_from:]
