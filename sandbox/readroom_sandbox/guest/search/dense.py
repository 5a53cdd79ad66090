"""Counts the lines that hold a needle, at a cost that does not grow with the number of matches."""

import numpy as np
from numpy.typing import NDArray


def count_lines(text: bytes, needle: bytes) -> int:
    data = np.frombuffer(text + bytes(len(needle) + 64), np.uint8)
    size = (len(text) + 63) // 64 * 64
    found = data[:size] == needle[0]
    for place in range(1, len(needle)):
        found &= data[place : place + size] == needle[place]
    matches, line_ends = _bits(found), _bits(data[:size] == ord("\n"))

    # Read as one long number, `~line_ends` has a run of ones for each line. Adding a line's matches
    # to its run carries a single one into its end. Without the empty words, no carry goes further
    # than the next word.
    kept = (matches | line_ends) != 0
    matches, line_ends = matches[kept], line_ends[kept]
    sums = matches + ~line_ends
    sums[1:] += (sums < matches)[:-1]
    return int(np.bitwise_count(sums & line_ends).sum())


def _bits(flags: NDArray[np.bool_]) -> NDArray[np.uint64]:
    return np.packbits(flags, bitorder="little").view("<u8")
