"""Works out, for each gram of a segment, which blocks and how many lines hold it."""

import codecs
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import stringzilla
from numpy.typing import NDArray
from pyroaring import BitMap

from readroom_sandbox.guest.search import layout
from readroom_sandbox.guest.search.grams import GRAM_BYTES, fold
from readroom_sandbox.guest.segments import map_file

Numbers = NDArray[np.integer[Any]]

# Text is handled this much at a time, which keeps the arrays near the processor.
_SLAB_BYTES = 2**19
_NEWLINE = ord("\n")
# A *pair* is a gram, and below it the number of a line in its slab.
_LINE_BITS = 16
_PADDING = b"\n" * (GRAM_BYTES - 1)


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
    blocks = [text[start:end] for start, end in pairwise(starts)]
    lines = [stringzilla.count(block, b"\n") for block in blocks]
    for span in _spans(starts, lines):
        block_of_line = np.arange(span.start, span.stop, dtype=np.uint16).repeat(lines[span])
        for length, pairs in _line_pairs(b"".join([_PADDING, *map(_folded, blocks[span])])):
            yield _summarise(pairs, length, block_of_line)


def _spans(starts: memoryview, lines: list[int]) -> Iterator[slice]:
    """Each slab's blocks. No block has too many lines for a slab."""
    first, line_starts = 0, list(accumulate(lines, initial=0))
    while first < len(lines):
        most = bisect_right(line_starts, line_starts[first] + 2**_LINE_BITS) - 1
        end = bisect_left(starts, starts[first] + _SLAB_BYTES, first + 1, most)
        yield slice(first, end)
        first = end


def _folded(block: memoryview) -> bytes:
    """Goes window by window, since folding takes up to 16 bytes for each character."""
    if (whole := block.tobytes()).isascii():
        return whole.lower()
    windows = (whole[at : at + _SLAB_BYTES] for at in range(0, len(whole), _SLAB_BYTES))
    return b"".join(map(fold, codecs.iterdecode(windows, "utf-8")))


def _line_pairs(text: bytes) -> Iterator[tuple[int, Numbers]]:
    """Each gram length, with the sorted pairs of a gram and a line that holds it."""
    yield GRAM_BYTES, (pairs := _longest_pairs(text))
    for length in range(GRAM_BYTES - 1, 0, -1):
        # A shorter gram is the end of a longer one. Its pair fits in 32 bits, which sort faster.
        pairs = _distinct(pairs.astype(np.uint32) & (2 ** (8 * length + _LINE_BITS) - 1))
        yield length, pairs


def _longest_pairs(text: bytes) -> Numbers:
    """Goes window by window, since a single line can be the size of a file."""
    pairs: Numbers = np.empty(0, np.uint64)
    line = 0
    step = 4 * _SLAB_BYTES
    for start in range(0, len(text) - len(_PADDING), step):
        window = np.frombuffer(text[start : start + step + len(_PADDING)], np.uint8)
        last_bytes = window[len(_PADDING) :]
        ends = np.flatnonzero(last_bytes == _NEWLINE) + 1
        lengths = np.diff(ends, prepend=0, append=len(last_bytes))
        grams = window[: len(last_bytes)].astype(np.uint32)
        for place in range(1, GRAM_BYTES):
            grams <<= 8
            grams |= window[place : place + len(grams)]
        found = np.left_shift(grams, _LINE_BITS, dtype=np.uint64)
        found |= np.repeat(np.arange(line, line + len(lengths), dtype=np.uint32), lengths)
        pairs = _distinct(np.concatenate((pairs, found)) if start else found)
        line += len(ends)
    return pairs


def _summarise(pairs: Numbers, length: int, block_of_line: Numbers) -> _Slab:
    grams = (pairs >> _LINE_BITS).astype(np.uint32, copy=False)
    blocks = block_of_line.take(pairs.astype(np.uint16))
    new_gram = _differs_from_last(grams)
    kept = np.flatnonzero(new_gram | _differs_from_last(blocks))
    firsts = np.flatnonzero(new_gram)
    block_counts = np.diff(kept.searchsorted(firsts), append=len(kept))
    wanted = _is_searched_for(grams[firsts], length)
    return _Slab(
        grams=grams[firsts[wanted]],
        line_counts=np.diff(firsts, append=len(grams))[wanted].astype(np.uint32),
        block_counts=block_counts[wanted].astype(np.uint32),
        blocks=blocks.take(kept)[wanted.repeat(block_counts)],
    )


def _is_searched_for(grams: Numbers, length: int) -> NDArray[np.bool_]:
    """No search has a gram with a line end. One that starts with NUL goes by its shorter end."""
    wanted = grams >= (256 ** (length - 1) if length > 1 else 0)
    for place in range(length):
        wanted &= (grams >> 8 * place).astype(np.uint8) != _NEWLINE
    return wanted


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
    for blocks in _block_lists(slab):
        bitmaps += BitMap(blocks).serialize()
        starts.append(len(bitmaps))
    return layout.GramPostings(
        slab.grams.data, slab.line_counts.data, memoryview(starts), memoryview(bitmaps)
    )


def _block_lists(slab: _Slab) -> Iterator["array[int]"]:
    """Each gram's blocks, in the type that `BitMap` reads fastest. Many are converted at once."""
    converted, offset = array("I"), 0
    for start, end in pairwise(accumulate(slab.block_counts.tolist(), initial=0)):
        if end > offset + len(converted):
            ahead = slab.blocks[start : end + _SLAB_BYTES]
            converted, offset = array("I", ahead.astype(np.uint32).tobytes()), start
        yield converted[start - offset : end - offset]


def _distinct(numbers: Numbers) -> Numbers:
    numbers.sort()
    return numbers.compress(_differs_from_last(numbers))


def _differs_from_last(numbers: Numbers) -> NDArray[np.bool_]:
    differs = np.ones(len(numbers), np.bool_)
    np.not_equal(numbers[1:], numbers[:-1], out=differs[1:])
    return differs


def _starts(lengths: Numbers) -> NDArray[np.int64]:
    return np.cumsum(lengths, dtype=np.int64) - lengths
