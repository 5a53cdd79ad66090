"""Finds the scripts in a Vue or Svelte component, for TypeScript's grammar to parse."""

import re
from collections.abc import Iterator

from readroom_sandbox.guest.symbols.simplify import BLANKS

# Each alternative matches whenever it starts, so that unclosed tags cannot make the scan quadratic.
_SCRIPT_OR_COMMENT = re.compile(
    rb"""<!--.*?(?:-->|\Z)
    | <script(?=[\s>])(?:"[^"]*"|'[^']*'|[^>])*+>?(?P<script>.*?)(?:</script\s*>|\Z)""",
    re.DOTALL | re.VERBOSE,
)


def scripts_only(source: bytes) -> bytes:
    """All else becomes spaces, so that every byte offset and line number stays."""
    kept = bytearray(source.translate(BLANKS))
    for found in _SCRIPT_OR_COMMENT.finditer(source):
        if found["script"]:
            kept[found.start("script") : found.end("script")] = found["script"]
    return bytes(kept)


def scripts_and_comments(source: bytes) -> Iterator[tuple[bool, int, int]]:
    """Whether each is a script, and where it is. The rest of a component is its template."""
    for found in _SCRIPT_OR_COMMENT.finditer(source):
        yield found["script"] is not None, *found.span()
