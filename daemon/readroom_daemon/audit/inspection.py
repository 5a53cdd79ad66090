"""Names what was done to a run of log lines. No I/O.

A hole in the numbering is explained only at the end: its records may turn up later, or a later
checkpoint may account for them.
"""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import Literal, NamedTuple

from msgspec import Struct

from readroom_daemon.audit import records
from readroom_daemon.audit.chain import ORIGIN, Chain
from readroom_daemon.audit.upkeep import Checkpoint, HeadLost
from readroom_daemon.store.audit_head import Link

Kind = Literal[
    "edited",
    "inserted",
    "removed",
    "reordered",
    "replaced",
    "cut_start",
    "cut_end",
    "head_lost",
    "key_lost",
    "torn",
]

_CHECKPOINT = records.member("event", records.tag(Checkpoint))
_HEAD_LOST = records.member("event", records.tag(HeadLost))


class LogProblem(Struct, frozen=True):
    """One thing that is wrong with the log, and where."""

    kind: Kind
    file: str | None
    line: int | None
    message: str
    count: int = 1
    """How many lines in a row, or how many missing records."""


class LinePosition(NamedTuple):
    """A line of one of the log files."""

    file: str | None
    line: int | None


class _Break(NamedTuple):
    """The numbers skipped just before `place`, and the unauthentic lines that stand there."""

    skipped: range
    strangers: list[LinePosition]
    place: LinePosition
    kind: Kind = "removed"


class Inspection:
    """Takes the lines in order, and at the end names each problem among them."""

    def __init__(self, chain: Chain, head: Link | None) -> None:
        self._chain = chain
        self._head = head or ORIGIN
        self.last = ORIGIN
        self.records = 0
        self._expired_through = 0
        self._strangers: list[LinePosition] = []
        self._breaks: list[_Break] = []
        self._latecomers: dict[int, LinePosition] = {}
        self._problems: list[LogProblem] = []

    def read(self, line: bytes, file: str, number: int) -> None:
        found = self._chain.authenticate(line)
        if found is None:
            self._strangers.append(LinePosition(file, number))
            return
        link, previous_mac = found
        self.records += 1
        if link.seq <= self.last.seq:
            self._read_latecomer(link, LinePosition(file, number))
        else:
            self._advance(link, previous_mac, file, number)
        if b'"event":"audit.' in line:
            self._read_upkeep(line, LinePosition(file, number))

    def finish(self, end: LinePosition) -> list[LogProblem]:
        """`end` is where the next line would go."""
        skipped = range(self.last.seq + 1, self._head.seq + 1)
        self._breaks.append(_Break(skipped, self._strangers, end, "cut_end"))
        late = sorted(self._latecomers)
        for gap in self._breaks:
            returned = late[
                bisect_left(late, gap.skipped.start) : bisect_right(late, gap.skipped.stop - 1)
            ]
            self._problems += self._explain(gap, returned)
        self._problems += map(_copy, self._latecomers.values())
        return _joined(sorted(self._problems, key=lambda found: (found.file, found.line)))

    def _advance(self, link: Link, previous_mac: str, file: str, number: int) -> None:
        follows = link.seq == self.last.seq + 1
        if self._strangers or not follows:
            skipped = range(self.last.seq + 1, link.seq)
            kind: Kind = "cut_start" if self.last == ORIGIN else "removed"
            self._breaks.append(_Break(skipped, self._strangers, LinePosition(file, number), kind))
            self._strangers = []
        if (follows and previous_mac != self.last.mac) or (
            link.seq == self._head.seq and link != self._head
        ):
            message = "Two different histories meet here, as when a file comes from another copy."
            self._problems.append(LogProblem("replaced", file, number, message))
        self.last = link

    def _read_latecomer(self, link: Link, place: LinePosition) -> None:
        if self._latecomers.setdefault(link.seq, place) != place:
            self._problems.append(_copy(place))

    def _read_upkeep(self, line: bytes, place: LinePosition) -> None:
        if _CHECKPOINT in line:
            through = json.loads(line).get("through_seq", 0)
            self._expired_through = max(self._expired_through, through)
        elif _HEAD_LOST in line:
            message = "The head had gone from the database, so records may be missing before this."
            self._problems.append(LogProblem("head_lost", *place, message))

    def _explain(self, gap: _Break, returned: list[int]) -> Iterator[LogProblem]:
        for seq in returned:
            message = f"It belongs before {gap.place.file}, line {gap.place.line}."
            yield LogProblem("reordered", *self._latecomers.pop(seq), message)
        owed = range(max(gap.skipped.start, self._expired_through + 1), gap.skipped.stop)
        missing = len(owed) - sum(seq in owed for seq in returned)
        for place in gap.strangers[:missing]:
            yield LogProblem("edited", *place, "The text does not match its hash.")
        for place in gap.strangers[missing:]:
            yield LogProblem("inserted", *place, "Readroom did not write this.")
        if (count := missing - len(gap.strangers)) > 0:
            yield LogProblem(gap.kind, *gap.place, _missing(count, owed), count)


def _copy(place: LinePosition) -> LogProblem:
    return LogProblem("inserted", *place, "It repeats the number of an earlier record.")


def _missing(count: int, owed: range) -> str:
    if len(owed) == 1:
        return f"Record {owed[0]} is missing here."
    share = "Records" if count == len(owed) else f"{count} of the records"
    return f"{share} {owed[0]} to {owed[-1]} went missing here."


def _joined(problems: list[LogProblem]) -> list[LogProblem]:
    """Makes one problem of the same problem on line after line."""
    joined: list[LogProblem] = []
    for problem in problems:
        if joined and _continues(run := joined[-1], problem):
            joined[-1] = LogProblem(run.kind, run.file, run.line, run.message, run.count + 1)
        else:
            joined.append(problem)
    return joined


def _continues(run: LogProblem, problem: LogProblem) -> bool:
    alike = (run.file, run.message) == (problem.file, problem.message)
    return alike and problem.line == (run.line or 0) + run.count
