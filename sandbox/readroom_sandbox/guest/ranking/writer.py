"""Writes a snapshot's ranking index, afresh or as an amendment of an earlier one."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from readroom_sandbox.guest.ranking.analysis import Analysis
from readroom_sandbox.guest.ranking.segment import (
    MANIFEST,
    MAX_PASSAGES,
    Listed,
    Segment,
    open_segments,
    write_segment,
)
from readroom_sandbox.guest.segments import SegmentSize, segments_to_rewrite

_MAX_POSTINGS = 4_000_000  # Bounds the memory that writing a segment takes.


class RankingWriter:
    """Shares the base's segments, and lists their stale files as dead.

    Statistics are counted over live files when a query runs, so an amended index ranks exactly as
    a fresh one does.
    """

    def __init__(self, folder: Path, base: Path | None, stale: Sequence[str]) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._inherited = _without(base, set(stale)) if base else []
        self._last_number = max((each.listed.number for each in self._inherited), default=0)
        self._written: list[Listed] = []
        self._pending: list[Analysis] = []
        self._passages = self._postings = 0

    def add(self, analysis: Analysis) -> None:
        passages = len(analysis.passage_ends)
        if self._passages + passages > MAX_PASSAGES or self._postings > _MAX_POSTINGS:
            self._flush()
        self._pending.append(analysis)
        self._passages += passages
        self._postings += len(analysis.postings)

    def finish(self) -> list[str]:
        """Returns the names of the base's files that belong in the new folder too."""
        sizes = {
            segment: SegmentSize(segment.live_passages(), len(segment.passage_ends))
            for segment in self._inherited
        }
        shared = [segment.listed for segment in self._inherited]
        for segment in segments_to_rewrite(sizes, self._small_passages):
            shared.remove(segment.listed)
            for analysis in segment.analyses():
                self.add(analysis)
        self._flush()
        (self._folder / MANIFEST).write_bytes(msgspec.json.encode(shared + self._written))
        return [listed.name for listed in shared]

    def _small_passages(self, _: Segment) -> int:
        return min(2 * self._passages, MAX_PASSAGES // 4)

    def _flush(self) -> None:
        if self._pending:
            self._last_number += 1
            self._written.append(Listed(self._last_number))
            write_segment(self._folder / self._written[-1].name, self._pending)
        self._pending = []
        self._passages = self._postings = 0


def _without(base: Path, stale: set[str]) -> list[Segment]:
    segments = []
    for segment in open_segments(base):
        dead = {file for file, path in enumerate(segment.paths()) if path in stale}
        listed = Listed(segment.listed.number, sorted(dead.union(segment.listed.dead)))
        segments.append(Segment(base, listed))
    return segments
