"""Parses a file with tree-sitter, and reads its definitions from the syntax tree."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from tree_sitter import Language, Node, Parser, Query, QueryCursor

from readroom_sandbox.guest import lazy
from readroom_sandbox.guest.symbols.grammars import CPP, C, Grammar
from readroom_sandbox.guest.symbols.symbol import FUNCTIONS, Symbol, nest

_QUERIES = Path(__file__).with_name("queries")
_QUALIFIER = re.compile(r"::|\.")
_DECORATION = re.compile(r"(?<!operator)(?<!<)[<\[].*[>\]]|\.prototype$|^[*&:\s]+", re.DOTALL)


def parsed_symbols(grammar: Grammar, source: bytes) -> list[Symbol]:
    return _with_attributes_as_fields(nest(_definitions(grammar, grammar.simplify(source))))


@cache
def _load(grammar: Grammar) -> tuple[Parser, Query]:
    language = Language(getattr(lazy.grammar_module(grammar.module), grammar.entry)())
    patterns = ((_QUERIES / f"{name}.scm").read_text() for name in grammar.queries.split())
    return Parser(language), Query(language, "\n".join(patterns))


def _matches(grammar: Grammar, source: bytes) -> list[tuple[int, dict[str, list[Node]]]]:
    parser, query = _load(grammar)
    return QueryCursor(query).matches(parser.parse(source).root_node)


def _definitions(grammar: Grammar, source: bytes) -> Iterator[tuple[int, int, Symbol]]:
    seen = set()
    for _, captures in sorted(_matches(grammar, source), key=lambda match: match[0]):
        name = captures.pop("name")[0]
        owner = _text(captures.pop("owner")[0]) if "owner" in captures else ""
        kind = next(each for each in captures if each[0] != "_")
        whole = captures[kind][0]
        if grammar is C or grammar is CPP:
            name, kind = _declared(name, kind)
        if name.start_byte not in seen and name.end_byte > name.start_byte:
            seen.add(name.start_byte)
            yield whole.start_byte, whole.end_byte, _symbol(name, kind, whole, owner)


def _symbol(name: Node, kind: str, whole: Node, owner: str) -> Symbol:
    text = _text(name)
    if not text.isidentifier():
        *owners, text = _QUALIFIER.split(_DECORATION.sub("", text))
        owner = owners[-1] if owners else owner
    if owner:
        owner = _QUALIFIER.split(_DECORATION.sub("", owner))[-1]
    if kind == "variable" and text.isupper():
        kind = "constant"
    last_row, last_column = whole.end_point
    line, end_line = name.start_point[0] + 1, last_row + (last_column > 0)
    return Symbol(text, kind, line, whole.start_point[0] + 1, end_line, 0, owner)


def _text(node: Node) -> str:
    return (node.text or b"")[:200].decode(errors="ignore")


def _declared(node: Node, kind: str) -> tuple[Node, str]:
    """Digs the name out of a C declarator such as `*(*name[2])(int)`."""
    wrapper = ""
    while node.type.endswith("declarator") and node.named_child_count:
        wrapper = node.type
        node = node.child_by_field_name("declarator") or node.named_children[-1]
    is_prototype = wrapper == "function_declarator" and kind in ("variable", "field")
    return node, "declaration" if is_prototype else kind


def _with_attributes_as_fields(symbols: list[Symbol]) -> list[Symbol]:
    """Keeps the first `self.x = ...` for each x of a class, as a field of that class."""
    kept = []
    methods: dict[int, Symbol] = {}
    known = set()
    for symbol in symbols:
        if symbol.kind == "attribute":
            method = methods.get(symbol.depth - 1)
            if not method or method.kind != "method" or (method.owner, symbol.name) in known:
                continue
            symbol.kind, symbol.owner, symbol.depth = "field", method.owner, method.depth
        elif symbol.kind in FUNCTIONS:
            methods[symbol.depth] = symbol
        known.add((symbol.owner, symbol.name))
        kept.append(symbol)
    return kept
