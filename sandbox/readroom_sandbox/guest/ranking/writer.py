"""Writes a snapshot's ranking index, afresh or as an amendment of an earlier one."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from readroom_sandbox.guest.ranking.analysis import FileAnalysis
from readroom_sandbox.guest.ranking.segment import (
    MANIFEST,
    MAX_PASSAGES,
    ManifestEntry,
    RankingSegment,
    open_segments,
    write_segment,
)
from readroom_sandbox.guest.segments import SegmentSize, segments_to_rewrite

_MAX_POSTINGS = 4_000_000  # Bounds the memory that writing a segment takes.


class RankingWriter:
    """Writes new files to new segments, and lists the base's stale files as dead.

    Statistics are counted over live files when a query runs, so an amended index ranks exactly as a
    fresh one does.
    """

    def __init__(self, folder: Path, base: Path | None, stale: Sequence[str]) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._inherited = _without(base, set(stale)) if base else []
        self._last_number = max((each.entry.number for each in self._inherited), default=0)
        self._written: list[ManifestEntry] = []
        self._pending: list[FileAnalysis] = []
        self._passages = self._postings = 0

    def add(self, analysis: FileAnalysis) -> None:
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
        shared = [segment.entry for segment in self._inherited]
        for segment in segments_to_rewrite(sizes, self._small_passages):
            shared.remove(segment.entry)
            for analysis in segment.analyses():
                self.add(analysis)
        self._flush()
        (self._folder / MANIFEST).write_bytes(msgspec.json.encode(shared + self._written))
        return [entry.name for entry in shared]

    def _small_passages(self, _: RankingSegment) -> int:
        return min(2 * self._passages, MAX_PASSAGES // 4)

    def _flush(self) -> None:
        if self._pending:
            self._last_number += 1
            self._written.append(ManifestEntry(self._last_number))
            write_segment(self._folder / self._written[-1].name, self._pending)
        self._pending = []
        self._passages = self._postings = 0


def _without(base: Path, stale: set[str]) -> list[RankingSegment]:
    segments = []
    for segment in open_segments(base):
        dead = {file for file, path in enumerate(segment.paths()) if path in stale}
        entry = ManifestEntry(segment.entry.number, sorted(dead.union(segment.entry.dead)))
        segments.append(RankingSegment(base, entry))
    return segments
