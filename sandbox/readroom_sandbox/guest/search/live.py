"""The parts of the search index that hold a snapshot's files as they are now."""

from pathlib import Path
from typing import Self

from pyroaring import BitMap

from readroom_sandbox.guest.files import Folder
from readroom_sandbox.guest.mounted import MountedSnapshot
from readroom_sandbox.guest.search import layout
from readroom_sandbox.guest.search.segment import SearchSegment


class LiveBlocks:
    """Each segment's blocks, less those of files that have changed or gone since it was written."""

    def __init__(self, index: Folder) -> None:
        folder = Path(index, "search")
        extents = layout.load(folder / layout.MANIFEST, layout.SearchManifest).extents
        segments = {
            number: SearchSegment(folder, number) for number in {e.segment for e in extents}
        }
        self.by_segment = {segment: BitMap() for segment in segments.values()}
        self.in_order: list[tuple[SearchSegment, int, int]] = []
        """Ranges of blocks, in the order that results come in."""
        for extent in extents:
            segment = segments[extent.segment]
            first, end = segment.file_starts[extent.start], segment.file_starts[extent.end]
            self.by_segment[segment].add_range(first, end)
            self.in_order.append((segment, first, end))

    @classmethod
    def open(cls, snapshot: MountedSnapshot) -> Self:
        return cls(snapshot.index)
