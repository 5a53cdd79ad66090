"""Packs files into segments, and amends an earlier snapshot's index without rewriting it."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, count
from pathlib import Path
from typing import NamedTuple

from readroom_sandbox.guest.graph.storage import graph_part
from readroom_sandbox.guest.search import layout
from readroom_sandbox.guest.search.segment import SearchSegment
from readroom_sandbox.guest.segments import SegmentSize, segments_to_rewrite

BLOCK_BYTES = 2048
SEGMENT_BYTES = 2**26
# A segment closes at this many blocks and no file has more, so block numbers fit in 16 bits.
_SEGMENT_BLOCKS = 2**15
# Indexing this much again takes a few milliseconds.
_SMALL_BYTES = 2**17


class _Place(NamedTuple):
    tier: int
    segment: int
    file: int


class SearchWriter:
    """Writes new files to new segments, and a manifest that leaves out the base's stale files.

    `on_written` is called with each finished segment's number, and must run `write_postings` for
    it.
    """

    def __init__(
        self,
        folder: Path,
        base: Path | None,
        stale: Sequence[str],
        on_written: Callable[[int], None],
    ) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._on_written = on_written
        self._base: dict[int, SearchSegment] = {}
        self._places = dict(self._open_base(base)) if base else {}
        for path in stale:
            self._places.pop(path, None)
        self._numbers = count(max(self._base, default=-1) + 1)
        self._pending: dict[int, _PendingSegment] = {}

    def add(self, path: str, text: bytes, facts: bytes, tier: int) -> None:
        if not text:
            return
        if tier not in self._pending:
            self._pending[tier] = _PendingSegment(next(self._numbers), tier)
        pending = self._pending[tier]
        pending.add(path, text if text.endswith(b"\n") else text + b"\n", facts)
        if pending.is_full():
            self._close(tier)

    def finish(self) -> list[str]:
        """Returns the base's files that the new index shares."""
        self._merge_base_segments()
        # The largest goes first, so that the cores finish together.
        for tier in sorted(self._pending, key=lambda tier: -self._pending[tier].size):
            self._close(tier)
        extents = self._extents()
        layout.save(self._folder / layout.MANIFEST, layout.SearchManifest(extents))
        shared = sorted(self._base.keys() & {extent.segment for extent in extents})
        return [layout.part_name(each, part) for each in shared for part in layout.SEGMENT_PARTS]

    def _open_base(self, base: Path) -> Iterator[tuple[str, _Place]]:
        for extent in layout.load(base / layout.MANIFEST, layout.SearchManifest).extents:
            if extent.segment not in self._base:
                self._base[extent.segment] = SearchSegment(base, extent.segment)
            segment = self._base[extent.segment]
            for file in range(extent.start, extent.end):
                yield segment.path(file), _Place(segment.tier, extent.segment, file)

    def _close(self, tier: int) -> None:
        pending = self._pending.pop(tier)
        for file, path in enumerate(pending.write(self._folder)):
            self._places[path] = _Place(tier, pending.number, file)
        self._on_written(pending.number)

    def _merge_base_segments(self) -> None:
        live: dict[SearchSegment, list[int]] = defaultdict(list)
        for _, number, file in self._places.values():
            if segment := self._base.get(number):
                live[segment].append(file)
        sizes = {
            segment: SegmentSize(sum(map(len, map(segment.file_text, files))), len(segment.text))
            for segment, files in live.items()
        }
        for segment in segments_to_rewrite(sizes, self._small_bytes):
            for file in live[segment]:
                text, facts = segment.file_text(file), segment.graph.facts_of(file)
                self.add(segment.path(file), text.tobytes(), facts.tobytes(), segment.tier)

    def _small_bytes(self, segment: SearchSegment) -> int:
        """A segment can merge only into one of its own tier."""
        pending = self._pending.get(segment.tier)
        return max(_SMALL_BYTES, pending.size) if pending else 0

    def _extents(self) -> list[layout.Extent]:
        ordered = sorted((place.tier, path, place) for path, place in self._places.items())
        extents: list[layout.Extent] = []
        for _, _, (_, segment, file) in ordered:
            follows = extents and (extents[-1].segment, extents[-1].end) == (segment, file)
            extents.append(
                layout.Extent(segment, extents.pop().start if follows else file, file + 1)
            )
        return extents


class _PendingSegment:
    """The files collected for a segment that is not yet written."""

    def __init__(self, number: int, tier: int) -> None:
        self.number = number
        self._tier = tier
        self.size = 0
        self._most_blocks = 0
        self._texts: dict[str, bytes] = {}
        self._facts: dict[str, bytes] = {}

    def add(self, path: str, text: bytes, facts: bytes) -> None:
        self._texts[path], self._facts[path] = text, facts
        self.size += len(text)
        self._most_blocks += 1 + len(text) // _block_bytes(text)

    def is_full(self) -> bool:
        return self.size >= SEGMENT_BYTES or self._most_blocks >= _SEGMENT_BLOCKS

    def write(self, folder: Path) -> list[str]:
        """Returns the paths in the order of their file numbers."""
        paths = sorted(self._texts)
        texts = [self._texts[path] for path in paths]
        with (folder / layout.part_name(self.number, layout.TEXT)).open("wb") as file:
            file.writelines(texts)
        blocks = _blocks(self._tier, paths, texts)
        layout.save(folder / layout.part_name(self.number, layout.BLOCKS), blocks)
        graph = graph_part([self._facts[path] for path in paths])
        layout.save(folder / layout.part_name(self.number, layout.GRAPH), graph)
        return paths


def _blocks(tier: int, paths: list[str], texts: list[bytes]) -> layout.BlockTable:
    names = [layout.PATH_START + path.encode() + layout.PATH_END for path in paths]
    file_starts, text_starts, first_lines = array("I", [0]), array("I", [0]), array("I")
    for text in texts:
        for size, first_line in _cut(text):
            text_starts.append(text_starts[-1] + size)
            first_lines.append(first_line)
        file_starts.append(len(first_lines))
    return layout.BlockTable(
        tier=tier,
        paths=memoryview(b"".join(names)),
        path_starts=memoryview(array("I", accumulate(map(len, names), initial=0))),
        file_starts=memoryview(file_starts),
        text_starts=memoryview(text_starts),
        first_lines=memoryview(first_lines),
    )


def _cut(text: bytes) -> Iterator[tuple[int, int]]:
    """Each block's size and first line."""
    start, line, least = 0, 1, _block_bytes(text)
    while start < len(text):
        end = text.find(b"\n", start + least - 1) + 1 or len(text)
        yield end - start, line
        line += text.count(b"\n", start, end)
        start = end


def _block_bytes(text: bytes) -> int:
    return max(BLOCK_BYTES, len(text) // _SEGMENT_BLOCKS + 1)
