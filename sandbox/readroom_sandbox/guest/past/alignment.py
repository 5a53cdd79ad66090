"""Which lines two versions share.

Myers' search, which git uses too, takes time by the size of the change. `difflib` takes time by
the size of the file, so it gets only the large changes.
"""

import operator
from collections.abc import Iterator
from difflib import Match, SequenceMatcher
from itertools import compress, count
from typing import NamedTuple

_MOST_EDITS = 250


class Alignment(SequenceMatcher[str]):
    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__()
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[Match]:
        old, new = self._old, self._new
        blocks = _fewest_edits(old, new)
        if blocks is None:
            return SequenceMatcher(None, old, new).get_matching_blocks()
        return [*blocks, Match(len(old), len(new), 0)]


class _Path(NamedTuple):
    """Ends in a run of `shared` lines, after which `old_end` of the old ones are behind it."""

    old_end: int
    shared: int
    before: "_Path | None"
    diagonal: int


def _fewest_edits(old: list[str], new: list[str]) -> list[Match] | None:
    """Keeps the furthest path for each diagonal: lines removed less lines added."""
    furthest = {1: _Path(0, 0, None, 1)}
    for edits in range(_MOST_EDITS):
        for diagonal in range(-edits, edits + 1, 2):
            adding, removing = furthest.get(diagonal + 1), furthest.get(diagonal - 1)
            if removing and not (adding and adding.old_end > removing.old_end):
                before, start = removing, removing.old_end + 1
            else:
                before, start = furthest[diagonal + 1], furthest[diagonal + 1].old_end
            shared = _run(old, new, start, start - diagonal)
            path = furthest[diagonal] = _Path(start + shared, shared, before, diagonal)
            if path.old_end >= len(old) and path.old_end - diagonal >= len(new):
                return _blocks(path)
    return None


def _run(old: list[str], new: list[str], old_start: int, new_start: int) -> int:
    most = min(len(old) - old_start, len(new) - new_start)
    if most <= 0 or old[old_start] != new[new_start]:
        return 0
    pairs = map(operator.ne, _after(old, old_start), _after(new, new_start))
    return next(compress(count(), pairs), most)


def _after(lines: list[str], start: int) -> Iterator[str]:
    """Unlike a slice, it costs nothing for the lines that are never reached."""
    return map(lines.__getitem__, range(start, len(lines)))


def _blocks(path: _Path | None) -> list[Match]:
    blocks = []
    while path:
        if path.shared:
            start = path.old_end - path.shared
            blocks.append(Match(start, start - path.diagonal, path.shared))
        path = path.before
    return blocks[::-1]
