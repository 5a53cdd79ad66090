"""What the search index and the ranking index have in common.

Each is a list of *segments*: immutable files that cover some of a snapshot's files. A new commit
writes its changed files to a new segment, and shares the rest with the snapshot before, its *base*.
The formats differ, so each index has its own reader and writer.
"""

import mmap
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple, TypeVar

T = TypeVar("T")


class SegmentSize(NamedTuple):
    """How large a segment is, in whatever unit its index counts."""

    live: int
    """The part whose files have not changed or gone since it was written."""
    total: int


def segments_to_rewrite(sizes: Mapping[T, SegmentSize], small: Callable[[T], int]) -> Iterator[T]:
    """Yields the base's segments that are mostly stale or `small` at most, smallest first.

    The caller copies each one's live files into the segment that it is writing, which raises what
    counts as small for the next. So segments of like size merge, and both their number and the
    times that a file is copied grow with the logarithm of the changes.
    """
    for segment, (live, total) in sorted(sizes.items(), key=lambda item: item[1].live):
        if 2 * live < total or live <= small(segment):
            yield segment


def map_file(path: Path) -> memoryview:
    """Maps a file read-only, so that the sessions of one snapshot share its memory."""
    with path.open("rb") as file:
        return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
