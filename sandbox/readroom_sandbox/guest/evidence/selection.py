"""The lines chosen so far, kept within a budget of characters."""

from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from textwrap import dedent

from readroom_sandbox.guest.evidence.sources import Source
from readroom_sandbox.protocol import Passage

LABEL_CHARS = 14  # Beside the path: line numbers, brackets and line ends.
BRIDGED_LINES = 2


class Selection:
    def __init__(self, budget: int) -> None:
        self.room = budget
        self._lines: dict[Source, set[int]] = {}
        self._costs: dict[Source, int] = {}

    def holds(self, source: Source, line: int) -> bool:
        return line in self._lines.get(source, ())

    def add(self, source: Source, lines: Iterable[int]) -> bool:
        """Adds all of the lines, or none if they do not fit."""
        wanted = {line for line in lines if 1 <= line <= len(source.lines)}
        chosen = _bridged(wanted | self._lines.get(source, set()))
        cost = sum(
            len(each.path) + LABEL_CHARS + len(dedent(each.text))
            for each in _passages(source, chosen)
        )
        extra = cost - self._costs.get(source, 0)
        if extra > self.room:
            return False
        self.room -= extra
        self._lines[source], self._costs[source] = chosen, cost
        return True

    def passages(self) -> list[Passage]:
        """Files in the order of their choosing."""
        return [each for source, lines in self._lines.items() for each in _passages(source, lines)]


def _bridged(lines: set[int]) -> set[int]:
    """A short gap costs less than a second label."""
    gaps = (
        range(before + 1, after)
        for before, after in pairwise(sorted(lines))
        if after - before - 1 <= BRIDGED_LINES
    )
    return lines.union(*gaps)


def _passages(source: Source, lines: set[int]) -> Iterator[Passage]:
    for _, run in groupby(enumerate(sorted(lines)), key=lambda pair: pair[1] - pair[0]):
        numbers = [number for _, number in run]
        if filled := [number for number in numbers if source.lines[number - 1].strip()]:
            text = "\n".join(map(source.line, range(filled[0], filled[-1] + 1)))
            yield Passage(source.path, filled[0], filled[-1], text)
