"""The line diff behind patches and blame: which lines two versions of a file share.

RapidFuzz finds the longest common subsequence, in time that grows with the product of the two
lengths. To keep the time linear, a long file is compared one window at a time. If it has changed a
lot, it is first split at the lines that occur once in each version, as in patience diff.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from difflib import Match, SequenceMatcher
from itertools import pairwise
from math import inf

from rapidfuzz.distance import LCSseq

_WINDOW_LINES = 2**14
# With more edits than this, the two windows may have drifted too far apart to overlap.
_MOST_EDITS = _WINDOW_LINES // 4


class Alignment(SequenceMatcher[str]):
    """Groups `shared_blocks` into hunks with difflib, whose own matching is too slow."""

    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__()
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[Match]:
        return [*shared_blocks(self._old, self._new), Match(len(self._old), len(self._new), 0)]


def shared_blocks(old: list[str], new: list[str]) -> list[Match]:
    """The runs of lines that are unchanged, in order."""
    blocks = list(_match_by_window(old, new, _MOST_EDITS))
    edits = len(old) + len(new) - 2 * sum(block.size for block in blocks)
    is_trusted = edits <= _MOST_EDITS or _fits_one_window(len(old), len(new))
    return _slide_changes_down(blocks if is_trusted else _match_by_landmark(old, new), old, new)


def _fits_one_window(old_lines: int, new_lines: int) -> bool:
    return old_lines * new_lines <= _WINDOW_LINES**2


def _match_by_window(old: list[str], new: list[str], most_edits: float = inf) -> Iterator[Match]:
    """Gives up, leaving the rest unmatched, once it has passed `most_edits`."""
    i = j = shared = 0
    while not _fits_one_window(max(len(old) - i, 0), len(new) - j):
        found = _match_exactly(old[i : i + _WINDOW_LINES], new[j : j + _WINDOW_LINES], i, j)
        # The second half of a window may match better with lines beyond its end.
        kept = [block for block in found if block.a - i + block.b - j < _WINDOW_LINES]
        yield from kept
        a, b, size = kept[-1] if kept else (i, j, _WINDOW_LINES // 2)
        i, j = a + size, b + size
        shared += sum(block.size for block in kept)
        if i + j - 2 * shared > most_edits:
            return
    yield from _match_exactly(old[i:], new[j:], i, j)


def _match_exactly(old: list[str], new: list[str], old_start: int, new_start: int) -> list[Match]:
    # With `new` first, ties between equally short diffs fall as git's do more often.
    blocks = LCSseq.editops(new, old).as_matching_blocks()[:-1]
    return [Match(old_start + each.b, new_start + each.a, each.size) for each in blocks]


def _match_by_landmark(old: list[str], new: list[str]) -> Iterator[Match]:
    """Yields one line at a time."""
    # Most lines of a rewrite are on one side only, and need no search.
    common = set(old) & set(new)
    old_at, new_at = ([i for i, x in enumerate(side) if x in common] for side in (old, new))
    old, new = [old[i] for i in old_at], [new[j] for j in new_at]
    for (i, j), (next_i, next_j) in pairwise([(0, 0), *_landmarks(old, new), (len(old), len(new))]):
        for a, b, size in _match_by_window(old[i:next_i], new[j:next_j]):
            yield from (Match(old_at[i + a + n], new_at[j + b + n], 1) for n in range(size))


def _landmarks(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """The most lines that occur once on each side, and in the same order."""
    counts, in_old = Counter(old + new), {line: i for i, line in enumerate(old)}
    ends: list[int] = []  # For each length of chain, the lowest index in `old` that ends one.
    ranked = []
    for j, line in enumerate(new):
        if counts[line] == 2:
            rank = bisect_left(ends, in_old[line])
            ends[rank : rank + 1] = [in_old[line]]
            ranked.append((rank, in_old[line], j))
    chain: list[tuple[int, int]] = []
    for rank, i, j in reversed(ranked):
        if rank == len(ends) - len(chain) - 1:
            chain.append((i, j))
    return chain[::-1]


def _slide_changes_down(blocks: Iterable[Match], old: list[str], new: list[str]) -> list[Match]:
    """Joins blocks that touch. A change that fits in several places takes the last, as in git."""
    slid = [Match(0, 0, 0)]
    for a, b, size in blocks:
        last = slid[-1]
        i, j = last.a + last.size, last.b + last.size
        moved = size if (a, b) == (i, j) else 0
        while moved < size and old[i + moved] == new[j + moved]:
            moved += 1
        slid[-1] = Match(last.a, last.b, last.size + moved)
        if moved < size:
            slid.append(Match(a + moved, b + moved, size - moved))
    return [block for block in slid if block.size]
