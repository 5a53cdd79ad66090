"""Finds the definitions of the constants that some lines use."""

import re
from collections.abc import Iterator
from itertools import islice
from os.path import commonprefix

from readroom_sandbox.guest.evidence.sources import Source, Sources
from readroom_sandbox.guest.evidence.spots import Spot
from readroom_sandbox.guest.evidence.wording import Wording
from readroom_sandbox.guest.ranking.reader import Ranking
from readroom_sandbox.guest.ranking.terms import parts_of, words_in
from readroom_sandbox.guest.symbols.symbol import VALUES

PER_SPOT = 2
LOOKUPS = 4
DEFINITION_LINES = 5

_SHOUTED = re.compile(r"_*[A-Z][A-Z\d]*_[A-Z\d_]+|_*[A-Z]{4,}")
_LITERAL = re.compile(r"""(?:[=:]|define\s+\w+\s).*(?:\b\d|["'])""")


class Constants:
    def __init__(self, ranking: Ranking, sources: Sources, wording: Wording) -> None:
        self._ranking = ranking
        self._sources = sources
        self._wording = wording

    def used_at(self, spot: Spot, lines: range) -> list[tuple[Source, range]]:
        """Those nearest to the spot and most like the question."""
        distances: dict[str, int] = {}
        for number in sorted(lines, key=lambda number: abs(number - spot.line)):
            for word in words_in(spot.source.line(number)):
                if _SHOUTED.fullmatch(word) or (
                    word in spot.source.values and len(parts_of(word)) > 1
                ):
                    distances.setdefault(word, abs(number - spot.line))
        likeness = self._wording.matches(list(distances)) @ self._wording.weights
        worth = {
            name: like - 0.03 * distance
            for (name, distance), like in zip(distances.items(), likeness.tolist(), strict=True)
        }
        names = sorted(
            (name for name in worth if worth[name] > -0.05), key=lambda name: -worth[name]
        )
        found = (each for name in names[:LOOKUPS] for each in self._definition(name, spot.source))
        return list(islice(found, PER_SPOT))

    def _definition(self, name: str, source: Source) -> Iterator[tuple[Source, range]]:
        if name not in source.values:
            paths = [
                each.path
                for each in self._ranking.definitions(name, limit=3)
                if each.name == name and each.kind in VALUES
            ]
            if not paths:
                return
            source = self._sources[
                max(paths, key=lambda path: len(commonprefix([path, source.path])))
            ]
        symbol = source.values[name]
        lines = range(symbol.line, min(symbol.end_line + 1, symbol.line + DEFINITION_LINES))
        if _LITERAL.search(" ".join(map(source.line, lines))):
            yield source, lines
