"""Which lines two versions share, in time that grows with their length and no faster.

Myers' search, which git uses too, finds the fewest edits, but takes time by their square. So a
large change is first split at the lines that occur once in each version, as in patience diff.
"""

import operator
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from difflib import Match, SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

_MOST_EDITS = 150
_EDITS_AT_A_TIME = 50
_STRIDE = 64

_Pair = tuple[int, int]


class Alignment(SequenceMatcher[str]):
    """Lends difflib's grouping into hunks. Its own search is quadratic."""

    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__()
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[Match]:
        return [*shared_blocks(self._old, self._new), Match(len(self._old), len(self._new), 0)]


def shared_blocks(old: list[str], new: list[str]) -> list[Match]:
    path = _search(old, new, _Path(0, 0, 0, None), _MOST_EDITS)
    if path.is_through(old, new):
        return path.blocks()
    # Most lines of a rewrite are on one side only, and need no search.
    common = set(old) & set(new)
    old_at, new_at = ([i for i, x in enumerate(side) if x in common] for side in (old, new))
    blocks: list[Match] = []
    for i, j in _shared_lines([old[i] for i in old_at], [new[j] for j in new_at]):
        a, b, size = blocks[-1] if blocks else (-1, -1, 0)
        if (a + size, b + size) == (old_at[i], new_at[j]):
            blocks[-1] = Match(a, b, size + 1)
        else:
            blocks.append(Match(old_at[i], new_at[j], 1))
    return blocks


def _shared_lines(old: list[str], new: list[str]) -> Iterator[_Pair]:
    for (i, j), (next_i, next_j) in pairwise([(0, 0), *_landmarks(old, new), (len(old), len(new))]):
        removed, added, path = old[i:next_i], new[j:next_j], _Path(0, 0, 0, None)
        while not path.is_through(removed, added):
            path = _search(removed, added, path, _EDITS_AT_A_TIME)
        yield from ((i + a + n, j + b + n) for a, b, size in path.blocks() for n in range(size))


def _landmarks(old: list[str], new: list[str]) -> list[_Pair]:
    """The most lines that occur once on each side, and in the same order."""
    counts, in_old = Counter(old + new), {line: i for i, line in enumerate(old)}
    ends: list[int] = []  # For each length of chain, the lowest index in `old` that ends one.
    ranked = []
    for j, line in enumerate(new):
        if counts[line] == 2:
            rank = bisect_left(ends, in_old[line])
            ends[rank : rank + 1] = [in_old[line]]
            ranked.append((rank, in_old[line], j))
    chain: list[_Pair] = []
    for rank, i, j in reversed(ranked):
        if rank == len(ends) - len(chain) - 1:
            chain.append((i, j))
    return chain[::-1]


class _Path(NamedTuple):
    """A way through both versions, which ends with a run of `shared` lines."""

    old_end: int
    new_end: int
    shared: int
    before: "_Path | None"

    def is_through(self, old: list[str], new: list[str]) -> bool:
        return self.old_end >= len(old) and self.new_end >= len(new)

    def blocks(self) -> list[Match]:
        blocks = []
        path: _Path | None = self
        while path:
            i, j, shared, path = path
            if shared:
                blocks.append(Match(i - shared, j - shared, shared))
        return blocks[::-1]


_NOWHERE = _Path(-1, -1, 0, None)


def _search(old: list[str], new: list[str], start: _Path, most_edits: int) -> _Path:
    """The path to the end with the fewest edits, or else the one that gets furthest."""

    def advanced(before: _Path, i: int, j: int) -> _Path:
        shared = _run(old, new, i, j)
        return _Path(i + shared, j + shared, shared, before if before.shared else before.before)

    # One path for each balance of lines removed and added, those that add most first.
    paths = [advanced(start, start.old_end, start.new_end)]
    for _ in range(most_edits):
        if through := next((path for path in paths if path.is_through(old, new)), None):
            return through
        paths = [
            advanced(removing, removing.old_end + 1, removing.new_end)
            if removing.old_end >= adding.old_end
            else advanced(adding, adding.old_end, adding.new_end + 1)
            for removing, adding in pairwise([_NOWHERE, *paths, _NOWHERE])
        ]
    return max(paths, key=lambda path: min(path.old_end, len(old)) + min(path.new_end, len(new)))


def _run(old: list[str], new: list[str], i: int, j: int) -> int:
    """How many lines are the same from here on."""
    if i >= len(old) or j >= len(new) or old[i] != new[j]:
        return 0
    size = 0
    while True:
        ours, theirs = old[i + size : i + size + _STRIDE], new[j + size : j + size + _STRIDE]
        if ours != theirs or len(ours) < _STRIDE:
            return size + [*map(operator.eq, ours, theirs), False].index(False)
        size += _STRIDE
