"""Answers `search_code` and `recognize_lines` from a snapshot's search index."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from itertools import islice
from typing import Self

import stringzilla
from pyroaring import BitMap

from readroom_sandbox.guest.files import LINE_CHARS, Files, clip
from readroom_sandbox.guest.mounted import MountedSnapshot
from readroom_sandbox.guest.search.grams import grams_of
from readroom_sandbox.guest.search.live import LiveBlocks
from readroom_sandbox.guest.search.matchers import LiteralMatcher, Matcher, RegexMatcher
from readroom_sandbox.guest.search.path_filter import PathFilter
from readroom_sandbox.guest.search.regex import PatternError
from readroom_sandbox.guest.search.segment import BlockBatch, SearchSegment, batched
from readroom_sandbox.protocol.evidence import KnownLines, RecognizeLines
from readroom_sandbox.protocol.tools import Hit, SearchCode, SearchResult
from readroom_sandbox.protocol.wire import Refusal, RefusedError

Candidates = dict[SearchSegment, BitMap]

# Enough bytes on either side of a match to fill a hit, at four bytes a character.
_CONTEXT_BYTES = 4 * (LINE_CHARS + 2)
_BATCHES_WORTH_SHARING = 8


class SearchIndex:
    """A snapshot's search index, open for queries."""

    def __init__(self, files: Files, live: LiveBlocks) -> None:
        self._path_filter = lru_cache(maxsize=8)(partial(PathFilter, files=files))
        self._current = live.by_segment
        self._order = live.in_order

    @classmethod
    def open(cls, snapshot: MountedSnapshot) -> Self:
        return cls(snapshot.files, snapshot.shared(LiveBlocks.open))

    def search(self, call: SearchCode) -> SearchResult:
        matcher = _matcher(call)
        unread = self._candidates(matcher, call.path)
        hits, total = _page(call, matcher, self._take_in_order(unread))
        total += sum(_count(matcher, segment, blocks) for segment, blocks in unread.items())
        following = call.offset + len(hits)
        complete = following >= total
        return SearchResult(hits, total, complete, None if complete else following)

    def recognize(self, call: RecognizeLines) -> KnownLines:
        """A text of several lines is known when each of them is."""
        return KnownLines([all(map(self._holds, text.splitlines())) for text in call.lines])

    def _holds(self, line: str) -> bool:
        grams, needle = grams_of(line), line.encode()
        return not line or any(
            stringzilla.contains(segment.block(block), needle)
            for segment, current in self._current.items()
            for block in segment.blocks_with(grams) & current
        )

    def _candidates(self, matcher: Matcher, path: str) -> Candidates:
        candidates = {}
        for segment, current in self._current.items():
            blocks = current & self._blocks_under(path, segment) if path else current.copy()
            for choices in matcher.needs:
                if blocks:
                    blocks &= BitMap.union(*map(segment.blocks_with, choices))
            if blocks:
                candidates[segment] = blocks
        return candidates

    def _blocks_under(self, path: str, segment: SearchSegment) -> BitMap:
        try:
            return self._path_filter(path).blocks(segment)
        except PatternError as error:
            raise _invalid(f"The path is not a valid glob: {error}.") from None

    def _take_in_order(self, unread: Candidates) -> Iterator[BlockBatch]:
        """Yields batches in the order of results, removing each from `unread`."""
        for segment, first, end in self._order:
            blocks = unread.get(segment)
            if blocks and blocks.range_cardinality(first, end):
                for taken in batched(blocks & BitMap(range(first, end))):
                    blocks.remove_range(first, taken[-1] + 1)
                    yield BlockBatch(segment, taken)


def _matcher(call: SearchCode) -> Matcher:
    if "\n" in call.query or "\0" in call.query:
        raise _invalid("A query cannot hold a line break or a NUL. Search for one line at a time.")
    try:
        return (RegexMatcher if call.regex else LiteralMatcher)(call.query, call.case_sensitive)
    except PatternError as error:
        raise _invalid(
            f"The regular expression is not valid: {error}. "
            "Correct it, or leave out regex to search for the text as it stands."
        ) from None


def _page(
    call: SearchCode, matcher: Matcher, batches: Iterator[BlockBatch]
) -> tuple[list[Hit], int]:
    """The hits asked for, and how many lines match in the batches that it took to find them."""
    hits: list[Hit] = []
    total = 0
    for batch in batches:
        count = matcher.count(batch.text)
        skip = max(0, call.offset - total)
        if count > skip:
            end = min(count, skip + call.max_results - len(hits))
            hits += [_hit(batch, at) for at in islice(matcher.positions(batch.text), skip, end)]
        total += count
        if len(hits) == call.max_results:
            break
    return hits, total


def _count(matcher: Matcher, segment: SearchSegment, blocks: BitMap) -> int:
    if matcher.gram is not None:
        others = segment.blocks_with([matcher.gram]) - blocks
        if len(others) < len(blocks):
            return segment.lines_with(matcher.gram) - _scan(matcher, segment, others)
    return _scan(matcher, segment, blocks)


def _scan(matcher: Matcher, segment: SearchSegment, blocks: BitMap) -> int:
    def count(batches: list[Sequence[int]]) -> int:
        return sum(matcher.count(BlockBatch(segment, each).text) for each in batches)

    batches = batched(blocks)
    if len(batches) < _BATCHES_WORTH_SHARING or not matcher.is_worth_threads:
        return count(batches)
    # A session has two cores unless told otherwise.
    with ThreadPoolExecutor(1) as helper:
        half = helper.submit(count, batches[::2])
        return count(batches[1::2]) + half.result()


def _hit(batch: BlockBatch, position: int) -> Hit:
    before = batch.text[max(0, position - _CONTEXT_BYTES) : position].rpartition(b"\n")[2]
    after = batch.text[position : position + _CONTEXT_BYTES].partition(b"\n")[0]
    # The slices may cut a character in two, but only in a part that `clip` drops.
    line = (before + after).decode(errors="ignore")
    return Hit(*batch.locate(position), clip(line, around=len(before.decode(errors="ignore"))))


def _invalid(message: str) -> RefusedError:
    return RefusedError(Refusal("invalid_arguments", message))
