"""Gives evidence gathering the lines and definitions of files, read only when needed."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from readroom_sandbox.guest.lines import opening
from readroom_sandbox.guest.ranking.reader import Ranking
from readroom_sandbox.guest.symbols.symbol import FUNCTIONS, TYPES, VALUES, Symbol

LINE_CHARS = 300
COMMENT_LINES = 12
SCOPES = FUNCTIONS | TYPES

_COMMENT = ("# ", "//", "/*", "* ", "*/", "-- ")
_ANNOTATION = ("@", "#[")


def is_comment(line: str) -> bool:
    return f"{line.lstrip()} ".startswith(_COMMENT) and "define " not in line


class EvidenceFile:
    """One file that evidence may be taken from, with its lines and its definitions."""

    def __init__(self, ranking: Ranking, path: str) -> None:
        self.path = path
        self._ranking = ranking
        self._lines = ranking.lines(path)
        self._decoded: dict[int, str] = {}

    @cached_property
    def symbols(self) -> list[Symbol]:
        return self._ranking.symbols(self.path)

    @cached_property
    def values(self) -> dict[str, Symbol]:
        """Constants, variables and fields, each at its first definition."""
        return {each.name: each for each in reversed(self.symbols) if each.kind in VALUES}

    @cached_property
    def _spans(self) -> NDArray[np.int32]:
        starts = [each.start_line for each in self.symbols]
        return np.array([starts, [each.end_line for each in self.symbols]], np.int32)

    def line(self, number: int) -> str:
        """Empty past the end of the file."""
        if number not in self._decoded:
            self._decoded[number] = opening(self._lines.at(number), LINE_CHARS)
        return self._decoded[number]

    def overlapping(self, start: int, end: int) -> list[Symbol]:
        """Outermost first."""
        starts, ends = self._spans
        return [self.symbols[each] for each in np.flatnonzero((starts <= end) & (start <= ends))]

    def function_at(self, line: int) -> Symbol | None:
        functions = [each for each in self.overlapping(line, line) if each.kind in FUNCTIONS]
        return functions[-1] if functions else None

    def scope_of(self, start: int) -> str:
        """Names the types and the function that a line is in, if any began above it."""
        scopes = [each for each in self.overlapping(start, start) if each.kind in SCOPES]
        above = any(each.line < start for each in scopes)
        return ".".join(each.name for each in scopes[-2:]) if above else ""

    def comment_start(self, line: int) -> int:
        """Where the comment above a line begins, or that line if it has none."""
        least = max(line - COMMENT_LINES, 1)
        while line > least and (
            is_comment(above := self.line(line - 1)) or above.lstrip().startswith(_ANNOTATION)
        ):
            line -= 1
        return line


class EvidenceFiles(dict[str, EvidenceFile]):
    """The files opened for one question, by path. Each is opened on first use."""

    def __init__(self, ranking: Ranking) -> None:
        self._ranking = ranking

    def __missing__(self, path: str) -> EvidenceFile:
        return self.setdefault(path, EvidenceFile(self._ranking, path))
