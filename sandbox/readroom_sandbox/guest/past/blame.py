"""Follows lines back through masked versions, until each meets the commit that wrote it."""

from bisect import bisect_right
from typing import NamedTuple

from readroom_sandbox.guest.files import clip
from readroom_sandbox.guest.intake import LeftOutError
from readroom_sandbox.guest.past.alignment import Alignment
from readroom_sandbox.guest.past.versions import Versions
from readroom_sandbox.history import (
    Blame,
    BlamedLine,
    BlameStep,
    FileVersion,
    FinishBlame,
    StartBlame,
    TraceLines,
    Tracing,
)
from readroom_sandbox.protocol import Refusal, RefusedError


class _Suspect(NamedTuple):
    """A version that holds some of the lines. `indexes` maps each line's number to its index."""

    lines: list[str]
    indexes: dict[int, int]


class Blamer:
    def __init__(self, versions: Versions) -> None:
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
        self._suspects = {call.place: _Suspect(self._lines, {n: n - 1 for n in numbers})}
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
        for place, version in step.parents.items():
            older = self._readable(version)
            if moved := _take_shared(older, suspect):
                self._suspects.setdefault(place, _Suspect(older, {})).indexes.update(moved)
        unread = any(version.flaw == "too_large" for version in step.parents.values())
        self._commits |= dict.fromkeys(suspect.indexes, None if unread else step.commit)

    def _readable(self, version: FileVersion) -> list[str]:
        try:
            return self._versions.lines(version)
        except LeftOutError:
            return []


def _take_shared(older: list[str], suspect: _Suspect) -> dict[int, int]:
    """Removes from the suspect the lines that `older` has too, and says where they are there."""
    blocks = Alignment(older, suspect.lines).get_matching_blocks()
    starts = [block.b for block in blocks]
    moved = {}
    for number, index in list(suspect.indexes.items()):
        block = blocks[bisect_right(starts, index) - 1]
        if block.b <= index < block.b + block.size:
            moved[number] = block.a + suspect.indexes.pop(number) - block.b
    return moved
