"""Finds the definitions in SQL, protobuf and GraphQL, with patterns.

Protobuf and GraphQL have no grammar with a wheel. SQL's loses definitions in most dialects.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice, pairwise
from typing import NamedTuple

from readroom_sandbox.guest.symbols.plain import MAX_SYMBOLS
from readroom_sandbox.guest.symbols.symbol import Symbol, nest

# What holds no definition. Each runs to the end if it is unclosed, which keeps a scan linear.
_BLOCK_COMMENT = r"/\*.*?(?:\*/|\Z)"
_STRING = r""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?"""

_SQL_NAME = r"""(?:"[^"\n]{1,200}"|`[^`\n]{1,200}`|\[[^\]\n]{1,200}\]|[\w$#@{}]++)"""
# MySQL runs what is in `/*!50001 ... */`, and its dumps define views and triggers there.
_SQL_NOISE = re.compile(
    rf"--[^\n]*|/\*!\d*|\*/|{_BLOCK_COMMENT}|'(?:[^'\\\n]|\\(?!'[,);\s]).|\\)*+'?", re.DOTALL
)
_SQL = re.compile(
    rf"""\bcreate\s++
    (?:(?:or|replace|alter|global|local|temp|temporary|unlogged|foreign|external|virtual|transient
        |materialized|recursive|secure|dynamic|unique|(?:non)?clustered|columnstore|fulltext|spatial
        |bitmap|constraint|(?:no)?force|(?:non)?editionable|sql\s+security\s+\w+|table(?=\s+function)
        |(?:algorithm|definer)\s*=\s*\S*)\s++){{0,8}}
    (?:(?P<type>table|view|type(?:\s+body)?|domain)|(?P<function>function|proc(?:edure)?|trigger)
        |(?P<index>index)|(?P<variable>sequence)|(?P<namespace>schema)
        |(?P<module>package(?:\s+body)?))\s++
    (?:concurrently\s++)?+(?:if\s+not\s+exists\s++)?+(?!on\s)
    (?:(?P<owner>{_SQL_NAME})\s*\.+\s*){{0,3}}(?P<name>{_SQL_NAME})""",
    re.IGNORECASE | re.VERBOSE,
)
_SQL_QUOTES = '"`[]'
_SQL_KINDS = ("type", "function", "index", "variable", "namespace", "module")
_SQL_END = re.compile(r";|\n(?=go\s*$|/\s*$|delimiter )", re.IGNORECASE | re.MULTILINE)
# A routine's body has semicolons of its own, and ends at one that is not indented.
_SQL_BODY = re.compile(r"\b(?:as|is|begin)\b", re.IGNORECASE)
_SQL_BODY_END = re.compile(
    r"\n(?=go\s*$|/\s*$|delimiter )|^(?:end\b(?!.{0,40}\n\$)|\$\w*\$[^;]{0,200};).*",
    re.IGNORECASE | re.MULTILINE,
)

_PROTO_NOISE = re.compile(rf"//[^\n]*|{_BLOCK_COMMENT}|{_STRING}", re.DOTALL)
_PROTO = re.compile(
    r"""\b(?:message\s+(?P<struct>\w+)(?=\s*\{) | enum\s+(?P<enum>\w+)(?=\s*\{)
    | service\s+(?P<interface>\w+)(?=\s*\{) | rpc\s+(?P<method>\w+)(?=\s*\()
    | option\s[^;{]{0,200}
    | (?P<field>\w++)(?=\s*=\s*-?\d\w*\s*[;\[]))""",
    re.VERBOSE,
)
_GRAPHQL_NOISE = re.compile(r'""".*?(?:"""|\Z)|"(?:[^"\\\n]|\\.)*+"?|#[^\n]*', re.DOTALL)
_GRAPHQL = re.compile(
    r"""\b(?:extend\s+\w+\s+(?P<extension>\w+) | (?:type|input|scalar|union)\s+(?P<type>\w+)
    | interface\s+(?P<interface>\w+) | enum\s+(?P<enum>\w+)
    | (?:(?:query|mutation|subscription|fragment)\s+|directive\s+@)(?P<function>\w+))""",
    re.VERBOSE,
)
_GRAPHQL_FIELD = re.compile(r"(?<![\w@$])(\w++)\s*+(?:\(\s*+\)\s*+)?:")
_GRAPHQL_VALUE = re.compile(r"(?<![\w@$])(\w+)")
_BRACKET = re.compile(r"[(){}]")
_PROTO_END = re.compile(r"[;{]")


class _Found(NamedTuple):
    """A definition, with the offsets of its start, its name and its end."""

    name: str
    kind: str
    start: int
    named: int
    end: int
    owner: str = ""


def sql(text: str) -> list[Symbol]:
    return _symbols(text, _sql_definitions(_SQL_NOISE.sub(_blank, text)))


def protobuf(text: str) -> list[Symbol]:
    return _symbols(text, _proto_definitions(_PROTO_NOISE.sub(_blank, text)))


def graphql(text: str) -> list[Symbol]:
    return _symbols(text, _graphql_definitions(_GRAPHQL_NOISE.sub(_blank, text)))


SCANNERS: dict[str, Callable[[str], list[Symbol]]] = {
    **dict.fromkeys(("sql", "ddl", "psql", "pgsql", "mysql", "tsql", "pks", "pkb", "hql"), sql),
    **dict.fromkeys(("graphql", "graphqls", "gql"), graphql),
    "proto": protobuf,
}


def _sql_definitions(code: str) -> Iterator[_Found]:
    for match, limit in _with_limits(_SQL, code):
        kind = next(kind for kind in _SQL_KINDS if match[kind])
        end = _sql_end(code, match.end(), limit, is_routine=kind in ("function", "module"))
        end = match.start() + len(code[match.start() : end].rstrip())
        # BigQuery quotes a whole path at once: `project.dataset.table`.
        path = f"{match['owner'] or ''}.{match['name']}"
        owner, name = (each.strip(_SQL_QUOTES) for each in path.split(".")[-2:])
        yield _Found(name, kind, match.start(), match.start("name"), end, owner)


def _sql_end(code: str, start: int, limit: int, is_routine: bool) -> int:
    stop = _SQL_END.search(code, start, limit)
    end = stop.end() if stop else limit
    if not (is_routine and _SQL_BODY.search(code, start, end)):
        return end
    stop = _SQL_BODY_END.search(code, start, limit)
    return stop.end() if stop else max(end, code.rfind(";", start, limit) + 1)


def _proto_definitions(code: str) -> Iterator[_Found]:
    closers, enum_end = _closers(code), 0
    for match, limit in _with_limits(_PROTO, code):
        if kind := match.lastgroup:
            stop = _PROTO_END.search(code, match.end(), limit)
            end = closers.get(stop.start(), stop.end()) if stop else match.end()
            enum_end = end if kind == "enum" else enum_end
            shown = "constant" if kind == "field" and end < enum_end else kind
            yield _Found(match[kind], shown, match.start(), match.start(kind), end)


def _graphql_definitions(code: str) -> Iterator[_Found]:
    closers = _closers(code)
    outer = _outermost(code, 0, len(code), closers)
    for match, limit in _with_limits(_GRAPHQL, outer):
        kind = match.lastgroup or ""
        end = match.start() + len(outer[match.start() : limit].rstrip())
        yield _Found(match[kind], kind, match.start(), match.start(kind), end)
        if kind != "function" and (body := outer.find("{", match.end(), limit) + 1):
            members = _outermost(code, body, closers.get(body - 1, body), closers)
            yield from _graphql_members(members, body, is_enum=kind == "enum")


def _graphql_members(members: str, offset: int, is_enum: bool) -> Iterator[_Found]:
    pattern, kind = (_GRAPHQL_VALUE, "constant") if is_enum else (_GRAPHQL_FIELD, "field")
    for match in pattern.finditer(members):
        start = offset + match.start()
        yield _Found(match[1], kind, start, start, offset + match.end())


def _with_limits(pattern: re.Pattern[str], code: str) -> Iterator[tuple[re.Match[str], int]]:
    """Each match, and where the next one starts."""
    for match, following in pairwise(chain(pattern.finditer(code), [None])):
        if match:
            yield match, following.start() if following else len(code)


def _closers(code: str) -> dict[int, int]:
    """For the offset of each opening bracket, the offset after the one that closes it."""
    closers, opened = {}, []
    for bracket in islice(_BRACKET.finditer(code), 4 * MAX_SYMBOLS):
        if bracket[0] in "({":
            opened.append(bracket.start())
        elif opened:
            closers[opened.pop()] = bracket.end()
    return closers


def _outermost(code: str, start: int, end: int, closers: dict[int, int]) -> str:
    """That part of the code, with spaces in place of what its brackets hold."""
    pieces = []
    while bracket := _BRACKET.search(code, start, end):
        inside = bracket.end()
        after = closers.get(bracket.start(), inside + 1) - 1
        pieces += [code[start:inside], " " * (after - inside)]
        start = after
    return "".join([*pieces, code[start:end]])


def _blank(match: re.Match[str]) -> str:
    return " " * len(match[0])


def _symbols(text: str, definitions: Iterable[_Found]) -> list[Symbol]:
    found = list(islice(definitions, MAX_SYMBOLS))
    lines, line, before = {}, 1, 0
    for offset in sorted({at for each in found for at in (each.start, each.named, each.end - 1)}):
        lines[offset] = line = line + text.count("\n", before, offset)
        before = offset
    return nest(
        (start, end, Symbol(name[:200], kind, lines[named], lines[start], lines[end - 1], 0, owner))
        for name, kind, start, named, end, owner in found
        if name
    )
