"""Works out, for each gram of a segment, which blocks and how many lines hold it."""

import codecs
from array import array
from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pyroaring import BitMap

from readroom_sandbox.guest.search import layout
from readroom_sandbox.guest.search.grams import GRAM_BYTES, fold
from readroom_sandbox.guest.segments import map_file

Numbers = NDArray[np.integer[Any]]

# Text is handled this much at a time, which keeps the arrays near the processor.
_SLAB_BYTES = 2**20
_NEWLINE = ord("\n")
# A *pair* is a gram in the high half of a 64-bit number and a line or block in the low half.
_HALF = 32
_LOW_HALF = 2**_HALF - 1


class _Slab(NamedTuple):
    """The postings of some neighbouring blocks. `blocks` lists each gram's blocks in turn."""

    grams: Numbers
    line_counts: Numbers
    block_counts: Numbers
    blocks: Numbers


def write_postings(folder: Path, segment: int) -> None:
    text = map_file(folder / layout.part_name(segment, layout.TEXT))
    blocks = layout.load(folder / layout.part_name(segment, layout.BLOCKS), layout.BlockTable)
    postings = _compress(_merge(list(_slabs(text, blocks.text_starts.cast("I")))))
    layout.save(folder / layout.part_name(segment, layout.POSTINGS), postings)


def _slabs(text: memoryview, starts: memoryview) -> Iterator[_Slab]:
    first, count = 0, len(starts) - 1
    while first < count:
        end = bisect_left(starts, starts[first] + _SLAB_BYTES, first, count)
        folded = [_folded(text[a:b]) for a, b in pairwise(starts[first : end + 1])]
        lines = [block.count(b"\n") for block in folded]
        block_of_line = np.repeat(np.arange(first, end, dtype=np.uint16), lines)
        for pairs in _line_pairs(b"".join([*folded, b"\n" * (GRAM_BYTES - 1)])):
            yield _summarise(pairs, block_of_line)
        first = end


def _folded(block: memoryview) -> bytes:
    """Goes window by window, since folding takes up to 16 bytes for each character."""
    windows = (block[at : at + _SLAB_BYTES].tobytes() for at in range(0, len(block), _SLAB_BYTES))
    return b"".join(map(fold, codecs.iterdecode(windows, "utf-8")))


def _line_pairs(text: bytes) -> Iterator[Numbers]:
    """For each gram length, the sorted pairs of a gram and a line that holds it."""
    pairs = _longest_pairs(text)
    for length in range(GRAM_BYTES, 0, -1):
        yield pairs
        if length > 1:
            pairs = _distinct((pairs >> (_HALF + 8) << _HALF) | (pairs & _LOW_HALF))


def _longest_pairs(text: bytes) -> Numbers:
    """Goes window by window, since a single line can be the size of a file."""
    pairs: Numbers = np.empty(0, np.uint64)
    line = 0
    step = 2 * _SLAB_BYTES
    for start in range(0, len(text) - GRAM_BYTES + 1, step):
        window = np.frombuffer(text[start : start + step + GRAM_BYTES - 1], np.uint8)
        ends = np.flatnonzero(window[:-2] == _NEWLINE) + 1
        lengths = np.diff(ends, prepend=0, append=len(window) - 2)
        found = np.repeat(np.arange(line, line + len(lengths), dtype="<u8"), lengths)
        for place in range(GRAM_BYTES):
            found.view(np.uint8)[6 - place :: 8] = window[place : place + len(found)]
        pairs = _distinct(np.concatenate((pairs, found)) if start else found)
        line += len(ends)
    return pairs


def _summarise(pairs: Numbers, block_of_line: Numbers) -> _Slab:
    grams = (pairs >> _HALF).astype(np.uint32)
    blocks = block_of_line.take(pairs.astype(np.uint32))
    new_gram = _differs_from_last(grams)
    kept = np.flatnonzero(new_gram | _differs_from_last(blocks))
    return _Slab(
        grams=grams[new_gram],
        line_counts=_run_lengths(new_gram),
        block_counts=_run_lengths(new_gram.take(kept)),
        blocks=blocks.take(kept),
    )


def _merge(slabs: list[_Slab]) -> _Slab:
    grams = _distinct(np.concatenate([slab.grams for slab in slabs]))
    line_counts, block_counts = np.zeros((2, len(grams)), np.uint32)
    for slab in slabs:
        places = np.searchsorted(grams, slab.grams)
        line_counts[places] += slab.line_counts
        block_counts[places] += slab.block_counts

    cursors = _starts(block_counts)
    blocks = np.empty(block_counts.sum(), np.uint16)
    for slab in slabs:
        places = np.searchsorted(grams, slab.grams)
        shifts = np.repeat(cursors[places] - _starts(slab.block_counts), slab.block_counts)
        blocks[shifts + np.arange(len(shifts))] = slab.blocks
        cursors[places] += slab.block_counts
    return _Slab(grams, line_counts, block_counts, blocks)


def _compress(slab: _Slab) -> layout.GramPostings:
    bitmaps, starts = bytearray(), array("I", [0])
    for start, end in pairwise(accumulate(slab.block_counts.tolist(), initial=0)):
        bitmaps += _bitmap(slab.blocks[start:end])
        starts.append(len(bitmaps))
    return layout.GramPostings(
        slab.grams.data, slab.line_counts.data, memoryview(starts), memoryview(bitmaps)
    )


def _bitmap(blocks: Numbers) -> bytes:
    return BitMap(array("I", blocks.astype(np.uint32).tobytes())).serialize()


def _distinct(numbers: Numbers) -> Numbers:
    numbers.sort()
    return numbers.compress(_differs_from_last(numbers))


def _differs_from_last(numbers: Numbers) -> NDArray[np.bool_]:
    differs = np.ones(len(numbers), np.bool_)
    np.not_equal(numbers[1:], numbers[:-1], out=differs[1:])
    return differs


def _run_lengths(begins: NDArray[np.bool_]) -> Numbers:
    return np.diff(np.flatnonzero(begins), append=len(begins)).astype(np.uint32)


def _starts(lengths: Numbers) -> NDArray[np.int64]:
    return np.cumsum(lengths, dtype=np.int64) - lengths
