"""Finds matches that may span lines. It scans whole files, so a match never spans two."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import repeat
from operator import contains

from pyroaring import BitMap

from readroom_sandbox.guest.search.matchers import blocks_with_any, needs_of
from readroom_sandbox.guest.search.regex import compile_regex
from readroom_sandbox.guest.search.segment import SearchSegment
from readroom_sandbox.guest.search.syntax import ParsedPattern


class MultilineMatcher:
    """Matches a regex against one file's text. Matches that start on one line are one hit."""

    def __init__(self, parsed: ParsedPattern, case_sensitive: bool) -> None:
        self._needs = needs_of(parsed)
        flags = "u" if case_sensitive else "iu"
        self._regex = compile_regex(f"(?{flags}:{parsed.pattern})".encode())

    def count(self, text: bytes) -> int:
        matches = self._regex.findall(text)
        if all(map(contains, matches, repeat(b"\n"))):  # Then each starts on a line of its own.
            return len(matches)
        return sum(1 for _ in self.spans(text))

    def spans(self, text: bytes) -> Iterator[tuple[int, int]]:
        first = last = line_end = -1
        for match in self._regex.finditer(text):
            start, end = match.span()
            if start == len(text):
                break
            if start > line_end:
                if first >= 0:
                    yield first, last
                first, line_end = start, text.index(b"\n", start)
            last = end
        if first >= 0:
            yield first, last

    def candidates(self, segment: SearchSegment, blocks: BitMap) -> BitMap:
        """The first block of each file that may match. Its texts can lie in different blocks."""
        holding = [blocks & blocks_with_any(segment, choices) for choices in self._needs]
        rarest, *others = sorted(holding, key=len) or [blocks]
        return BitMap(
            first
            for first, end in _files_of(segment, rarest.to_array())
            if all(each.range_cardinality(first, end) for each in others)
        )


class WholeFile:
    """One file of a segment, to be scanned as a `BlockBatch` is."""

    def __init__(self, segment: SearchSegment, block: int) -> None:
        self._segment = segment
        self._file = bisect_right(segment.file_starts, block) - 1
        self.text = segment.file_text(self._file).tobytes()

    def locate(self, position: int) -> tuple[str, int]:
        return self._segment.path(self._file), self.text.count(b"\n", 0, position) + 1


def _files_of(segment: SearchSegment, blocks: Sequence[int]) -> Iterator[tuple[int, int]]:
    """The range of blocks of each file that has one of these."""
    end = 0
    for block in blocks:
        if block >= end:
            file = bisect_right(segment.file_starts, block) - 1
            first, end = segment.file_starts[file : file + 2]
            yield first, end
