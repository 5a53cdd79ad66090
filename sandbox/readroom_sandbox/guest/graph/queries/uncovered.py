"""Callees in a file that the graph does not cover, from whole words and the outline."""

import re
from collections.abc import Iterator
from functools import cache

from readroom_sandbox.guest.graph.queries.found import Found
from readroom_sandbox.guest.graph.reading.code_files import CodeFiles
from readroom_sandbox.guest.ranking.reader import Ranking
from readroom_sandbox.guest.symbols.symbol import FUNCTIONS
from readroom_sandbox.protocol.tools import Definition

_WORD = re.compile(rb"[A-Za-z_]\w*")
_MOST_BYTES = 2**16


def uncovered_callees(
    code: CodeFiles, ranking: Ranking, callers: list[Definition]
) -> Iterator[Found]:
    """Each word in the body that is the name of a function in the same language."""

    @cache
    def is_function(name: str, extension: str) -> bool:
        return any(
            each.name == name and each.kind in FUNCTIONS and each.path.endswith(extension)
            for each in ranking.definitions(name, 10)
        )

    for caller in callers:
        if stored := code.stored(caller.path):
            start, end = stored.line_range(caller.line)[0], stored.line_range(caller.end_line)[1]
            words = _WORD.finditer(stored.text, start, min(end, start + _MOST_BYTES))
            next((each for each in words if each[0].decode() == caller.name), None)  # Its own name.
            for word in words:
                if is_function(
                    word[0].decode(), caller.path.rpartition(".")[2] * ("." in caller.path)
                ):
                    yield Found(stored, word.start(), "text", False, callee=word[0].decode())
