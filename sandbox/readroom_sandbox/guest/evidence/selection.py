"""The lines chosen so far, kept within a budget of characters."""

from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from textwrap import dedent

from readroom_sandbox.guest.evidence.files import EvidenceFile
from readroom_sandbox.protocol.evidence import Excerpt

LABEL_CHARS = 16  # Beside the path: line numbers, brackets and line ends.
BRIDGED_LINES = 2


class LineSelection:
    """Collects lines from several files, and joins neighbouring ones into excerpts."""

    def __init__(self, budget: int) -> None:
        self.budget = self._room = budget
        self._additions = 0
        self._lines: dict[EvidenceFile, dict[int, int]] = {}
        """Each line, with the number of the addition that brought it."""
        self._costs: dict[EvidenceFile, int] = {}

    def holds(self, file: EvidenceFile, line: int) -> bool:
        return line in self._lines.get(file, ())

    def add(self, file: EvidenceFile, lines: Iterable[int]) -> bool:
        """Adds all of the lines, or none if they do not fit."""
        self._additions += 1
        before = self._lines.get(file, {})
        chosen = _bridged({line for line in lines if line >= 1}.union(before))
        cost = sum(
            len(each.path) + len(each.within) + LABEL_CHARS + len(dedent(each.text))
            for each in _passages(file, chosen)
        )
        extra = cost - self._costs.get(file, 0)
        if extra > self._room:
            return False
        self._room -= extra
        self._lines[file] = dict.fromkeys(chosen, self._additions) | before
        self._costs[file] = cost
        return True

    def passages(self) -> list[Excerpt]:
        """In the order of their choosing."""
        found = [
            (min(lines[line] for line in range(each.start_line, each.end_line + 1)), each)
            for file, lines in self._lines.items()
            for each in _passages(file, lines)
        ]
        return [passage for _, passage in sorted(found)]


def _bridged(lines: set[int]) -> set[int]:
    """Fills short gaps, whose lines cost less than the label of a second excerpt."""
    gaps = (
        range(before + 1, after)
        for before, after in pairwise(sorted(lines))
        if after - before - 1 <= BRIDGED_LINES
    )
    return lines.union(*gaps)


def _passages(file: EvidenceFile, lines: Iterable[int]) -> Iterator[Excerpt]:
    """Each run of lines, without the blanks and lone brackets at its ends."""
    for _, run in groupby(enumerate(sorted(lines)), key=lambda pair: pair[1] - pair[0]):
        if worded := [line for _, line in run if any(map(str.isalnum, file.line(line)))]:
            text = "\n".join(map(file.line, range(worded[0], worded[-1] + 1)))
            within = file.scope_of(worded[0])
            yield Excerpt(file.path, worded[0], worded[-1], text, within)
