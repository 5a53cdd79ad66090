"""Answers `search_code` and `recognize_lines` from a snapshot's search index."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice, starmap
from typing import Self

import stringzilla
from pyroaring import BitMap

from readroom_sandbox.guest.lines import LineReader, recent_files
from readroom_sandbox.guest.mounted import MountedSnapshot
from readroom_sandbox.guest.search import hits, syntax
from readroom_sandbox.guest.search.grams import grams_of
from readroom_sandbox.guest.search.live import LiveBlocks
from readroom_sandbox.guest.search.matchers import LiteralMatcher, Matcher, RegexMatcher
from readroom_sandbox.guest.search.multiline import MultilineMatcher, WholeFile
from readroom_sandbox.guest.search.path_set import PathSet
from readroom_sandbox.guest.search.regex import PatternError
from readroom_sandbox.guest.search.segment import BlockBatch, SearchSegment, batched
from readroom_sandbox.guest.unicode_forms import has_other_forms
from readroom_sandbox.protocol.evidence import KnownLines, RecognizeLines
from readroom_sandbox.protocol.tools import Hit, SearchCode, SearchResult
from readroom_sandbox.protocol.wire import invalid

Candidates = dict[SearchSegment, BitMap]

# Context could otherwise make a page larger than a reply may be.
PAGE_CHARS = 2**19
_BATCHES_WORTH_SHARING = 8


class SearchIndex:
    """A snapshot's search index, open for queries."""

    def __init__(self, lines: Callable[[str], LineReader], live: LiveBlocks) -> None:
        self._lines = lines
        self._current = live.by_segment
        self._order = live.in_order

    @classmethod
    def open(cls, snapshot: MountedSnapshot) -> Self:
        return cls(snapshot.shared(recent_files), snapshot.shared(LiveBlocks.open))

    def search(self, call: SearchCode, paths: PathSet) -> SearchResult:
        """`paths` stands for the call's filters."""
        matcher = _matcher(call)
        unread = self._candidates(matcher, paths)
        if isinstance(matcher, MultilineMatcher):
            files = (
                WholeFile(segment, block)
                for segment, blocks in self._take_in_order(unread)
                for block in blocks
            )
            page, total = self._page(call, matcher, files)
            total += sum(matcher.count(file.text) for file in files)
        else:
            batches = starmap(BlockBatch, self._take_in_order(unread))
            page, total = self._page(call, matcher, batches)
            total += sum(_count(matcher, segment, blocks) for segment, blocks in unread.items())
        following = call.offset + len(page)
        complete = following >= total
        return SearchResult(page, total, complete, None if complete else following)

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

    def _candidates(self, matcher: Matcher | MultilineMatcher, paths: PathSet) -> Candidates:
        candidates = {}
        for segment, current in self._current.items():
            blocks = current.copy() if paths.is_everything else current & paths.blocks(segment)
            if blocks := matcher.candidates(segment, blocks):
                candidates[segment] = blocks
        return candidates

    def _take_in_order(self, unread: Candidates) -> Iterator[tuple[SearchSegment, Sequence[int]]]:
        """Yields batches of blocks in the order of results, removing each from `unread`."""
        for segment, first, end in self._order:
            blocks = unread.get(segment)
            if blocks and blocks.range_cardinality(first, end):
                for taken in batched(blocks & BitMap(range(first, end))):
                    blocks.remove_range(first, taken[-1] + 1)
                    yield segment, taken

    def _page(
        self,
        call: SearchCode,
        matcher: Matcher | MultilineMatcher,
        batches: Iterator[BlockBatch | WholeFile],
    ) -> tuple[list[Hit], int]:
        """The hits asked for, and how many the batches hold that it took to find them."""
        page: list[Hit] = []
        total, room = 0, PAGE_CHARS
        for batch in batches:
            count, skip = matcher.count(batch.text), max(0, call.offset - total)
            total += count
            for span in islice(matcher.spans(batch.text), skip, count) if count > skip else ():
                page.append(self._hit(batch, span, call.context))
                room -= hits.size_of(page[-1])
                if len(page) == call.max_results or room < 0:
                    return page, total
        return page, total

    def _hit(self, batch: BlockBatch | WholeFile, span: tuple[int, int], context: int) -> Hit:
        start, end = span
        hit = Hit(*batch.locate(start), hits.line_around(batch.text, start))
        breaks = batch.text.count(b"\n", start, max(start, end - 1))
        if not (breaks or context):
            return hit
        return hits.widened(hit, self._lines(hit.path), hit.line + breaks, context)


def _matcher(call: SearchCode) -> Matcher | MultilineMatcher:
    query = call.query.replace("\r\n", "\n")  # As the snapshot's own lines end.
    if "\0" in query:
        raise invalid("A query cannot hold a NUL.")
    if not (call.regex or "\n" in query or has_other_forms(query)):
        return LiteralMatcher(query, call.case_sensitive)
    pattern = query if call.regex else syntax.quote(query)
    try:
        if (call.multiline and call.regex) or syntax.names_line_break(pattern):
            return MultilineMatcher(syntax.parse(pattern, multiline=True), call.case_sensitive)
        return RegexMatcher(pattern, call.case_sensitive)
    except PatternError as error:
        raise invalid(
            f"The regular expression is not valid: {error}. "
            "Correct it, or leave out regex to search for the text as it stands."
        ) from None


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
