"""Reads one segment in place, so that a session's memory does not grow with its repository."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from pyroaring import BitMap

from readroom_sandbox.guest.graph.storage import GraphPart
from readroom_sandbox.guest.search import layout
from readroom_sandbox.guest.segments import map_file

# A batch of this many blocks stays in the processor's cache while it is scanned.
_BATCH_BLOCKS = 128
# Scanning so few blocks costs less than ruling some of them out.
_FEW_BLOCKS = 2
_MOST_INTERSECTIONS = 10


class SearchSegment:
    """One segment of the search index: its text, its blocks and their grams."""

    def __init__(self, folder: Path, number: int) -> None:
        blocks = layout.load(folder / layout.part_name(number, layout.BLOCKS), layout.BlockTable)
        postings = layout.load(
            folder / layout.part_name(number, layout.POSTINGS), layout.GramPostings
        )
        self.text = map_file(folder / layout.part_name(number, layout.TEXT))
        self.graph = layout.load(folder / layout.part_name(number, layout.GRAPH), GraphPart)
        self.tier = blocks.tier
        self.paths = blocks.paths
        self.path_starts = blocks.path_starts.cast("I")
        self.file_starts = blocks.file_starts.cast("I")
        self.text_starts = blocks.text_starts.cast("I")
        self.first_lines = blocks.first_lines.cast("I")
        self._grams = postings.grams.cast("I")
        self._line_counts = postings.line_counts.cast("I")
        self._bitmap_starts = postings.bitmap_starts.cast("I")
        self._bitmaps = postings.bitmaps

    def path(self, file: int) -> str:
        return str(self.paths[self.path_starts[file] + 1 : self.path_starts[file + 1] - 1], "utf-8")

    def file_text(self, file: int) -> memoryview:
        first, end = self.file_starts[file : file + 2]
        return self.text[self.text_starts[first] : self.text_starts[end]]

    def lines_with(self, gram: int) -> int:
        place = self._place(gram)
        return 0 if place is None else self._line_counts[place]

    def blocks_with(self, grams: Sequence[int]) -> BitMap:
        """Every block that has all the grams, and perhaps some that have only the rarer ones."""
        places = []
        for gram in grams:
            if (place := self._place(gram)) is None:
                return BitMap()
            places.append(place)
        rarest, *others = sorted(places, key=self._line_counts.__getitem__)[:_MOST_INTERSECTIONS]
        blocks = self._bitmap(rarest)
        for place in others:
            if len(blocks) <= _FEW_BLOCKS:
                break
            blocks &= self._bitmap(place)
        return blocks

    def block(self, number: int) -> memoryview:
        return self.text[self.text_starts[number] : self.text_starts[number + 1]]

    def _place(self, gram: int) -> int | None:
        place = bisect_left(self._grams, gram)
        return place if place < len(self._grams) and self._grams[place] == gram else None

    def _bitmap(self, place: int) -> BitMap:
        start, end = self._bitmap_starts[place], self._bitmap_starts[place + 1]
        return BitMap.deserialize(self._bitmaps[start:end].tobytes())


def batched(blocks: BitMap) -> list[Sequence[int]]:
    ordered = blocks.to_array()
    return [ordered[at : at + _BATCH_BLOCKS] for at in range(0, len(ordered), _BATCH_BLOCKS)]


class BlockBatch:
    """Some blocks of a segment, joined so that one call can scan them all."""

    def __init__(self, segment: SearchSegment, blocks: Sequence[int]) -> None:
        text, starts = segment.text, segment.text_starts
        self._segment = segment
        self._pieces = [text[starts[block] : starts[block + 1]] for block in blocks]
        self._blocks = blocks
        self.text = b"".join(self._pieces)

    def locate(self, position: int) -> tuple[str, int]:
        """The path and line number of a position in `text`."""
        piece = bisect_right(self._starts, position) - 1
        block = self._blocks[piece]
        path = self._segment.path(bisect_right(self._segment.file_starts, block) - 1)
        earlier_lines = self.text.count(b"\n", self._starts[piece], position)
        return path, self._segment.first_lines[block] + earlier_lines

    @cached_property
    def _starts(self) -> list[int]:
        return list(accumulate(map(len, self._pieces), initial=0))
