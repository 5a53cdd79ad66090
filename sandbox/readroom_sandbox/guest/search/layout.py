"""The search index on disk.

A *segment* is an immutable pack of whole files, cut into *blocks* of whole lines. The *manifest*
says which files of which segments are current, in the order that results come in. So a new commit
adds a small segment and a manifest, and shares the other segments with the commit before.
"""

from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from readroom_sandbox.guest.segments import map_file

MANIFEST = "manifest"
TEXT, BLOCKS, POSTINGS = SEGMENT_PARTS = ("text", "blocks", "postings")

# Neither byte can occur in a path, so a pattern can anchor on them.
PATH_START, PATH_END = b"\xff", b"\0"

T = TypeVar("T", bound=Struct)


class Extent(Struct, frozen=True, array_like=True):
    """Neighbouring files of one segment, `end` excluded."""

    segment: int
    start: int
    end: int


class Manifest(Struct, frozen=True):
    extents: list[Extent] = []


class Blocks(Struct, frozen=True):
    """After `paths` come arrays of 32-bit numbers. Those named `starts` close with an end."""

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


class Postings(Struct, frozen=True):
    """Apart from `bitmaps`, arrays of 32-bit numbers with an item for each gram, in order."""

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
