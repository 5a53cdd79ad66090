"""Finds the definitions of the constants that some lines use."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from os.path import commonpath

from readroom_sandbox.guest.evidence.files import EvidenceFile, EvidenceFiles
from readroom_sandbox.guest.evidence.wording import QuestionWording
from readroom_sandbox.guest.ranking.reader import Ranking
from readroom_sandbox.guest.ranking.terms import parts_of, words_in
from readroom_sandbox.guest.symbols.symbol import VALUES

LOOKUPS = 6
DEFINITION_LINES = 5
A_LINE_AWAY = 0.01

# Worth looking for in other files: LIKE_THIS anywhere, and THIS or likeThis as an operand.
_CONSTANT = re.compile(
    r"\b_*[A-Z][A-Z\d]+_[A-Z\d_]+\b|(?<=[<>=] )(?:\w+\()?(?:[A-Z]{4,}|[a-z]+[A-Z]\w+)\b(?![(.])"
)
_LITERAL = re.compile(r"""(?:[=:]|define\s+\w+\s).*(?:\b\d|["'])""")


class ConstantFinder:
    """Looks up constants that have a literal value, since a question often asks for that."""

    def __init__(self, ranking: Ranking, files: EvidenceFiles, wording: QuestionWording) -> None:
        self._sources = files
        self._wording = wording
        self._definitions = cache(ranking.definitions)

    def used_in(
        self, file: EvidenceFile, lines: Iterable[int], centre: int
    ) -> Iterator[tuple[EvidenceFile, range]]:
        """Definitions of the constants in these lines, by match to the question, then nearness."""
        distances: dict[str, int] = {}
        for number in sorted(lines, key=lambda number: abs(number - centre)):
            for name in _names(file, number):
                distances.setdefault(name, abs(number - centre))
        likeness = self._wording.matches(list(distances)) @ self._wording.weights
        worth = dict(zip(distances, likeness.tolist(), strict=True))
        names = sorted(worth, key=lambda name: A_LINE_AWAY * distances[name] - worth[name])
        for name in islice(names, LOOKUPS):
            holder = file if name in file.values else self._holder(name, file)
            if holder and (definition := _literal_definition(holder, name)):
                yield holder, definition

    def _holder(self, name: str, near: EvidenceFile) -> EvidenceFile | None:
        """Of the files that define the name, the closest."""
        paths = [
            each.path
            for each in self._definitions(name, limit=3)
            if each.name == name and each.kind in VALUES
        ]
        closest = max(paths, key=lambda path: len(commonpath([path, near.path])), default=None)
        return self._sources[closest] if closest else None


def _names(file: EvidenceFile, number: int) -> Iterator[str]:
    line = file.line(number)
    yield from (words_in(match)[-1] for match in _CONSTANT.findall(line))
    local = (word for word in words_in(line) if word in file.values)
    yield from (word for word in local if word.isupper() or len(parts_of(word)) > 1)


def _literal_definition(file: EvidenceFile, name: str) -> range | None:
    symbol = file.values[name]
    lines = range(symbol.line, min(symbol.end_line + 1, symbol.line + DEFINITION_LINES))
    return lines if _LITERAL.search(" ".join(map(file.line, lines))) else None
