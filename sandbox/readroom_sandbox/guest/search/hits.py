"""Cuts a search's hits out of the text that it scanned, with the lines around them."""

from msgspec.structs import replace

from readroom_sandbox.guest.files import LINE_CHARS, clip
from readroom_sandbox.guest.lines import LineReader, opening
from readroom_sandbox.protocol.tools import Hit
from readroom_sandbox.protocol.wire import CUT_MARK

MATCH_LINES = 40
# Enough bytes on either side of a match to fill a hit, at four bytes a character.
_NEAR_BYTES = 4 * (LINE_CHARS + 2)


def line_around(text: bytes | memoryview, position: int) -> str:
    before = bytes(text[max(0, position - _NEAR_BYTES) : position]).rpartition(b"\n")[2]
    after = bytes(text[position : position + _NEAR_BYTES]).partition(b"\n")[0]
    # The slices may cut a character in two, but only in a part that `clip` drops.
    line = (before + after).decode(errors="ignore")
    return clip(line, around=len(before.decode(errors="ignore")))


def widened(hit: Hit, lines: LineReader, last: int, context: int) -> Hit:
    """The hit with the rest of its match, which ends on line `last`, and its context."""

    def shown(first: int, end: int) -> list[str]:
        return [opening(line, LINE_CHARS) for line in lines.between(max(first, 1), end)]

    end = min(last, hit.line + MATCH_LINES - 1)
    return replace(
        hit,
        before=shown(hit.line - context, hit.line - 1),
        text="\n".join([hit.text, *shown(hit.line + 1, end)]) + CUT_MARK * (end < last),
        end_line=end if end > hit.line else None,
        after=shown(end + 1, end + context) if end == last else [],
    )


def size_of(hit: Hit) -> int:
    return len(hit.text) + sum(map(len, hit.before + hit.after))
