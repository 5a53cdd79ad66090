"""Files as lines and definitions, each read once for a question."""

from functools import cached_property

from readroom_sandbox.guest.files import clip
from readroom_sandbox.guest.ranking.reader import Ranking
from readroom_sandbox.guest.symbols.symbol import FUNCTIONS, TYPES, VALUES, Symbol

LINE_CHARS = 200


class Source:
    def __init__(self, ranking: Ranking, path: str) -> None:
        self.path = path
        self._ranking = ranking

    @cached_property
    def lines(self) -> list[str]:
        return self._ranking._files.text(self.path).removesuffix("\n").split("\n")

    @cached_property
    def symbols(self) -> list[Symbol]:
        return self._ranking.symbols(self.path)

    @cached_property
    def values(self) -> dict[str, Symbol]:
        """Constants, variables and fields, each at its first definition."""
        return {each.name: each for each in reversed(self.symbols) if each.kind in VALUES}

    def line(self, number: int) -> str:
        return clip(self.lines[number - 1], limit=LINE_CHARS)

    def scopes(self, start: int, end: int) -> list[Symbol]:
        """The functions and types that overlap these lines, outermost first."""
        return [
            each
            for each in self.symbols
            if each.start_line <= end and start <= each.end_line and each.kind in _SCOPES
        ]


class Sources(dict[str, Source]):
    def __init__(self, ranking: Ranking) -> None:
        self._ranking = ranking

    def __missing__(self, path: str) -> Source:
        return self.setdefault(path, Source(self._ranking, path))


_SCOPES = FUNCTIONS | TYPES
