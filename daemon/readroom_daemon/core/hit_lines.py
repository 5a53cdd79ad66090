"""Lays a search's hits out line by line, for the model and for the command line."""

from collections.abc import Iterable
from typing import NamedTuple

from readroom_sandbox.protocol.tools import Hit


class HitLine(NamedTuple):
    """One line of a hit's match or of its context."""

    hit: Hit
    number: int
    text: str
    is_match: bool


def lines_of(hits: Iterable[Hit]) -> list[HitLine]:
    """Each line once, though hits overlap. A line that starts a match is shown as its own hit's."""
    lines: dict[tuple[str, int], HitLine] = {}
    for hit in hits:
        matching = range(hit.line, (hit.end_line or hit.line) + 1)
        texts = [*hit.before, *hit.text.split("\n"), *hit.after]
        for number, text in enumerate(texts, hit.span().start_line):
            if number in matching or (hit.path, number) not in lines:
                lines[hit.path, number] = HitLine(hit, number, text, number in matching)
    return list(lines.values())
