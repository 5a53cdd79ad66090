"""Parses a file with tree-sitter, and reads its definitions and its facts from the syntax tree."""

import re
from functools import cache
from pathlib import Path

import stringzilla
from tree_sitter import Language, Parser, Query, QueryCursor, Range

from readroom_sandbox.guest import lazy
from readroom_sandbox.guest.graph.building.collect import collect_facts
from readroom_sandbox.guest.graph.languages import language_of
from readroom_sandbox.guest.symbols.captures import Named, ParsedMatches, last_name
from readroom_sandbox.guest.symbols.grammars import CPP, C, Grammar
from readroom_sandbox.guest.symbols.isolation import ParsedFile
from readroom_sandbox.guest.symbols.symbol import FUNCTIONS, Symbol, nest

_QUERIES = Path(__file__).with_name("queries")
_NOT_OUTLINED = frozenset({"alias", "local", "member", "outer", "unpacked"})
_FAR = 2**32 - 1
_GAP = re.compile(rb"\{\n( [ \n]{200,}+)")


def parse(grammar: Grammar, path: str, source: bytes) -> ParsedFile:
    parser, query = _load(grammar)
    simplified = grammar.simplify(source)
    parser.included_ranges = _without_gaps(simplified) if grammar is C else []
    found = QueryCursor(query).matches(parser.parse(simplified).root_node)
    matches = ParsedMatches(simplified, found, is_c=grammar is C or grammar is CPP)
    symbols = nest(
        (each.whole[0].start_byte, each.whole[-1].end_byte, _symbol(each, simplified))
        for each in matches.named
        if each.role not in _NOT_OUTLINED
    )
    language = language_of(grammar.queries)
    facts = collect_facts(language, path, source, matches) if language else b""
    return ParsedFile(_with_attributes_as_fields(symbols), facts)


@cache
def _load(grammar: Grammar) -> tuple[Parser, Query]:
    language = Language(getattr(lazy.grammar_module(grammar.module), grammar.entry)())
    patterns = ((_QUERIES / f"{name}.scm").read_text() for name in grammar.queries.split())
    return Parser(language), Query(language, "\n".join(patterns))


def _without_gaps(source: bytes) -> list[Range]:
    """Skips the bodies that were blanked, since reading their spaces is a third of a parse."""
    ranges = []
    start = 0
    point = (0, 0)
    for gap in _GAP.finditer(source):
        end, resume = gap.start(1), source.rindex(b"\n", 0, gap.end()) + 1
        row = point[0] + stringzilla.count(source, b"\n", start, end)
        ranges.append(Range(point, (row, 0), start, end))
        start, point = resume, (row + stringzilla.count(source, b"\n", end, resume), 0)
    return [*ranges, Range(point, (_FAR, _FAR), start, _FAR)]


def _symbol(named: Named, source: bytes) -> Symbol:
    owner = (
        last_name(source[slice(*named.owner)][:200].decode(errors="ignore")) if named.owner else ""
    )
    kind = "constant" if named.role == "variable" and named.name.isupper() else named.role
    last_row, last_column = named.whole[-1].end_point
    line, end_line = named.node.start_point[0] + 1, last_row + (last_column > 0)
    return Symbol(named.name, kind, line, named.whole[0].start_point[0] + 1, end_line, 0, owner)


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
