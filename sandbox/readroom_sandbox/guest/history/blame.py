"""Blame: follows lines back through a file's masked versions to the commits that wrote them."""

from bisect import bisect_right
from difflib import Match
from typing import NamedTuple

from readroom_sandbox.guest.files import clip
from readroom_sandbox.guest.history.alignment import shared_blocks
from readroom_sandbox.guest.history.versions import VersionCache
from readroom_sandbox.guest.intake import LeftOutError
from readroom_sandbox.protocol.history import (
    Blame,
    BlamedLine,
    BlameStep,
    FinishBlame,
    StartBlame,
    TraceLines,
    Tracing,
)
from readroom_sandbox.protocol.wire import Refusal, RefusedError

# A version that is left out for one of these may have had the lines, so their commit is unknown.
_MAY_HOLD_LINES = ("too_large", "encrypted", "extraction_failed")


class _LineRange(NamedTuple):
    """Lines at these indexes of some version. Adding `shift` gives their numbers in the blame."""

    start: int
    stop: int
    shift: int


class _Suspect(NamedTuple):
    """A version of the file, and those of its lines whose commit is not yet known."""

    lines: list[str]
    ranges: list[_LineRange]


class Blamer:
    """Holds one blame in progress. The daemon walks the commits and sends their versions."""

    def __init__(self, versions: VersionCache) -> None:
        self._versions = versions
        self._lines: list[str] = []
        self._suspects: dict[str, _Suspect] = {}
        self._commits: dict[int, str | None] = {}

    def start(self, call: StartBlame) -> Tracing:
        try:
            self._lines = self._versions.lines(call.version)
        except LeftOutError as left_out:
            problem = f"This file has no lines to blame: {left_out.reason}."
            raise RefusedError(Refusal("not_found", problem)) from None
        if call.start_line > max(len(self._lines), 1):
            problem = f"start_line is past the end: the file's last line is {len(self._lines)}."
            raise RefusedError(Refusal("invalid_arguments", problem))
        numbers = range(call.start_line, min(call.end_line, len(self._lines)) + 1)
        self._commits = dict.fromkeys(numbers)
        asked = _LineRange(numbers.start - 1, numbers.stop - 1, 1)
        self._suspects = {call.place: _Suspect(self._lines, [asked])}
        return Tracing(list(self._suspects))

    def trace(self, call: TraceLines) -> Tracing:
        for step in call.steps:
            if suspect := self._suspects.pop(step.place, None):
                self._pass_on(step, suspect)
        return Tracing(list(self._suspects))

    def finish(self, _: FinishBlame) -> Blame:
        lines = [BlamedLine(n, clip(self._lines[n - 1]), c) for n, c in self._commits.items()]
        return Blame(lines, len(self._lines))

    def _pass_on(self, step: BlameStep, suspect: _Suspect) -> None:
        kept, unread = suspect.ranges, False
        for place, version in step.parents.items():
            try:
                older = self._versions.lines(version)
            except LeftOutError as left_out:
                unread |= left_out.reason in _MAY_HOLD_LINES
                continue
            moved, kept = _divide(kept, shared_blocks(older, suspect.lines))
            if moved:
                self._suspects.setdefault(place, _Suspect(older, [])).ranges.extend(moved)
        for start, stop, shift in kept:
            numbers = range(start + shift, stop + shift)
            self._commits |= dict.fromkeys(numbers, None if unread else step.commit)


def _divide(
    ranges: list[_LineRange], blocks: list[Match]
) -> tuple[list[_LineRange], list[_LineRange]]:
    """The parts that lie in shared blocks, at their indexes in the older version, and the rest."""
    moved, kept = [], []
    ends = [block.b + block.size for block in blocks]
    for start, stop, shift in ranges:
        for index in range(bisect_right(ends, start), len(blocks)):
            older, newer, size = blocks[index]
            if newer >= stop:
                break
            if start < newer:
                kept.append(_LineRange(start, newer, shift))
            first, start, slide = max(start, newer), min(stop, newer + size), older - newer
            moved.append(_LineRange(first + slide, start + slide, shift - slide))
        if start < stop:
            kept.append(_LineRange(start, stop, shift))
    return moved, kept
