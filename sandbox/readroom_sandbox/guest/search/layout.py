"""The search index on disk.

A *segment* is an immutable set of whole files, cut into *blocks* of whole lines. The *manifest*
says which files of which segments are current, in the order that results come in. So a new commit
adds a small segment and a manifest, and shares the other segments with the commit before.
"""

from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from readroom_sandbox.guest.segments import map_file

MANIFEST = "manifest"
TEXT, BLOCKS, POSTINGS, GRAPH = SEGMENT_PARTS = ("text", "blocks", "postings", "graph")

# Neither byte can occur in a path, so a pattern can anchor on them.
PATH_START, PATH_END = b"\xff", b"\0"

T = TypeVar("T", bound=Struct)


class Extent(Struct, frozen=True, array_like=True):
    """A run of neighbouring files in one segment, from `start` up to but excluding `end`."""

    segment: int
    start: int
    end: int


class SearchManifest(Struct, frozen=True):
    """The live files of the index, in the order that hits are returned."""

    extents: list[Extent] = []


class BlockTable(Struct, frozen=True):
    """A segment's paths, and where each of its files and blocks starts.

    The fields after `paths` are arrays of 32-bit numbers. Each `starts` array has one extra item,
    which marks where the last one ends.
    """

    tier: int
    """Hits come by tier, then by path. A segment holds one tier, so that extents are long."""
    paths: memoryview
    path_starts: memoryview
    file_starts: memoryview
    """Each file's first block."""
    text_starts: memoryview
    """Each block's first byte."""
    first_lines: memoryview
    """The number, in its file, of each block's first line."""


class GramPostings(Struct, frozen=True):
    """For each gram of a segment, the blocks that hold it and how many lines do.

    All fields but `bitmaps` are arrays of 32-bit numbers, in the order of `grams`.
    """

    grams: memoryview
    line_counts: memoryview
    bitmap_starts: memoryview
    bitmaps: memoryview
    """Roaring bitmaps of the blocks that hold each gram."""


def part_name(segment: int, part: str) -> str:
    return f"{segment}.{part}"


def load(path: Path, kind: type[T]) -> T:
    """Copies nothing: each memoryview in the result points into the mapped file."""
    return msgspec.msgpack.decode(map_file(path), type=kind)


def save(path: Path, content: Struct) -> None:
    path.write_bytes(msgspec.msgpack.encode(content))
