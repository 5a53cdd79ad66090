"""A definition as the index keeps it."""

from collections.abc import Iterable

from msgspec import Struct

FUNCTIONS = frozenset({"function", "method"})
TYPES = frozenset({"class", "struct", "union", "interface", "trait", "enum", "type", "object"})
VALUES = frozenset({"constant", "variable", "field", "macro", "key"})
# These kinds only name something that is defined elsewhere.
MENTIONS = frozenset({"declaration", "impl", "extension", "namespace", "heading"})
_LOCALS = frozenset({"variable", "constant", "declaration"})


class Symbol(Struct, array_like=True, gc=False):
    """One definition. Its name is on `line`, and it runs from `start_line` to `end_line`."""

    name: str
    kind: str
    line: int
    start_line: int
    end_line: int
    depth: int = 0
    owner: str = ""
    """The name of the definition that this one belongs to."""


def nest(found: Iterable[tuple[int, int, Symbol]]) -> list[Symbol]:
    """Orders symbols by their start and end offsets, sets their depths, and drops locals."""
    symbols = []
    around: list[tuple[int, Symbol]] = []
    for _, end, symbol in sorted(found, key=lambda each: (each[0], -each[1])):
        while around and not _encloses(*around[-1], end, symbol):
            around.pop()
        if around:
            parent = around[-1][1]
            if parent.kind in FUNCTIONS and symbol.kind in _LOCALS:
                continue
            _adopt(symbol, parent)
        symbols.append(symbol)
        around.append((end, symbol))
    return symbols


def _encloses(outer_end: int, outer: Symbol, end: int, symbol: Symbol) -> bool:
    """A value may hold functions, as an object literal does, and nothing else."""
    return end <= outer_end and (outer.kind not in VALUES or symbol.kind in FUNCTIONS)


def _adopt(symbol: Symbol, parent: Symbol) -> None:
    symbol.depth = parent.depth + 1
    symbol.owner = symbol.owner or parent.name
    if parent.kind in TYPES or parent.kind in ("impl", "extension"):
        symbol.kind = {"function": "method", "variable": "field"}.get(symbol.kind, symbol.kind)
