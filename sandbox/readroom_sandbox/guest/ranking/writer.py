"""Writes a snapshot's ranking index, afresh or as an amendment of an earlier one."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from readroom_sandbox.guest.ranking.analysis import Analysis, analyse
from readroom_sandbox.guest.ranking.segment import (
    MANIFEST,
    MAX_PASSAGES,
    Listed,
    Segment,
    open_segments,
    write_segment,
)

__all__ = ["Analysis", "RankingWriter", "analyse"]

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
        shared = []
        for segment in sorted(self._inherited, key=Segment.live_passages):
            if self._should_absorb(segment):
                for analysis in segment.analyses():
                    self.add(analysis)
            else:
                shared.append(segment.listed)
        self._flush()
        (self._folder / MANIFEST).write_bytes(msgspec.json.encode(shared + self._written))
        return [listed.name for listed in shared]

    def _should_absorb(self, segment: Segment) -> bool:
        """Merging segments of like size keeps their number logarithmic in the commits."""
        live = segment.live_passages()
        is_mostly_dead = 2 * live < len(segment.passage_ends)
        return is_mostly_dead or live <= min(2 * self._passages, MAX_PASSAGES // 4)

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
