"""Cuts a file into passages that begin where definitions do."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from readroom_sandbox.guest.symbols.symbol import VALUES, Symbol

MIN_LINES = 8
USUAL_LINES = 20
MAX_LINES = 30

_PREAMBLE = (b"#", b"//", b"/*", b"*", b"@", b"--", b";", b"[", b"template", b".. _")


def passage_starts(lines: Sequence[bytes], symbols: Sequence[Symbol]) -> list[int]:
    """Where each passage starts, counted from 0, followed by the number of lines."""
    boundaries = _boundaries(lines, symbols)
    starts = [0]
    while starts[-1] < len(lines):
        starts.append(_next_start(lines, boundaries, starts[-1]))
    return starts


def _boundaries(lines: Sequence[bytes], symbols: Sequence[Symbol]) -> list[int]:
    boundaries = {len(lines)}
    for symbol in symbols:
        is_block = symbol.kind not in VALUES or symbol.end_line - symbol.start_line >= MIN_LINES
        if is_block and symbol.start_line <= len(lines):
            boundaries.add(_with_preamble(lines, symbol.start_line - 1))
    return sorted(boundaries)


def _with_preamble(lines: Sequence[bytes], start: int) -> int:
    """Comments and decorators go with the definition below them, as far as both fit."""
    limit = max(0, start - USUAL_LINES)
    while start > limit and lines[start - 1].lstrip().startswith(_PREAMBLE):
        start -= 1
    return start


def _next_start(lines: Sequence[bytes], boundaries: list[int], start: int) -> int:
    first = bisect_left(boundaries, min(start + MIN_LINES, len(lines)))
    if boundaries[first] <= start + MAX_LINES:
        return boundaries[max(first, bisect_right(boundaries, start + USUAL_LINES) - 1)]
    if first and boundaries[first - 1] > start + 2:
        return boundaries[first - 1]
    for cut in range(start + USUAL_LINES + 2, start + USUAL_LINES - 6, -1):
        if not lines[cut - 1].strip():
            return cut
    return start + USUAL_LINES
