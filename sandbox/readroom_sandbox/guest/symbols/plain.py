"""Finds definitions line by line, where there is no grammar or a file is too large for one."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from readroom_sandbox.guest.symbols.symbol import Symbol, nest

MAX_SYMBOLS = 250_000
_MAX_MEASURED_CHARS = 8 * 2**20

_MODIFIERS = (
    "public|private|protected|internal|static|final|abstract|sealed|open|override|export|default"
    "|local|pub|async|inline|case|implicit|lazy|extern|create|replace|or|cdef|cpdef"
)
# Each alternative's group is named after the kind that it finds. A group's repeats are bounded,
# since the engine takes memory for each.
CODE = re.compile(
    rf"""^[ \t]{{0,40}}\(?(?:(?:{_MODIFIERS})[ ]){{0,4}}(?:
      (?:def(?:p|n-?|un|macrop?)?|fn|func?|function|sub|proc|procedure|subroutine|rpc|macro)
        [ (]+(?:\w+[.:]){{0,20}}(?P<function>[a-z_][\w?!-]*)
    | (?:class|object|trait|interface|protocol|struct|enum|record|message|service|contract|mixin
        |data|newtype|type|defprotocol|defrecord|table(?:[ ]if[ ]not[ ]exists)?|@interface
        |@implementation)[ ]+"?(?P<type>[a-z_]\w*)
    | (?:module|defmodule)[ ]+(?:\w+\.){{0,20}}(?P<module>[a-z_]\w*)
    | \#[ ]*define[ \t]+(?P<macro>\w+)
    | (?:const|val)[ ]+(?P<constant>[a-z_]\w*)[ ]*[:=]
    )
    | ^(?P<function_>[a-z_][\w.']*)(?:[ ]?\(\)[ ]*\{{|[ ]::[ ]|[ ]<-[ ]function|\(.{{0,200}}->$)
    | ^(?:export[ ])?(?P<constant_>(?-i:[A-Z][A-Z0-9_]+))[ ]*[:?]?=
    | ^[ ]{{0,4}}(?!return|else|new|await|throw)(?:[\w<>?,\[\]]+[ ]){{1,4}}
        (?P<function__>\w+)\(.{{0,200}}\{{$
    """,
    re.MULTILINE | re.VERBOSE | re.IGNORECASE,
)
# With `^` in front, the engine would try each character instead of skipping to the next `#define`.
MACROS = re.compile(r"#define(?<=^#define)[ \t]+(?P<macro>\w+)", re.MULTILINE)
# A tab counts only before a quote, since a makefile's recipes are not settings.
_SETTINGS = r"""^(?:\[+(?P<section>[\w.:" -]+)\]+$
    | (?:menu)?config[ ](?P<key_>\w+)$
    | (?:function|macro|option)\((?P<function>\w+)
    | (?:[ ]{0,%d}|\t(?="))"?(?P<key>[A-Za-z_][\w.-]*)"?[ \t]*[:?+]?[:=])"""
_INDENT = re.compile(r'\n( {2,4})[\w"-]')

_HEADING = re.compile(
    r"""^(?:(?P<fence>[ ]{0,3}```)
    | (?P<marks>\#{1,6}|={1,6})[ ]+(?P<marked>\S.{0,200})$
    | (?P<underlined>[^\s=~^*\#-].{0,200})\n(?P<rule>[=~^*\#"+-])(?P=rule){2,1000}[ ]*$)""",
    re.MULTILINE | re.VERBOSE,
)
_FRONT_MATTER = re.compile(r"---\n(?:.*\n){1,100}?---\n")
_CLOSER = re.compile(r"[ \t]*(?:[})\]]|end\b)")


def plain_symbols(pattern: re.Pattern[str], text: str) -> list[Symbol]:
    """A definition runs for as long as the lines after it are indented further."""
    matches = _numbered(islice(pattern.finditer(text), MAX_SYMBOLS), text)
    symbols = [
        Symbol(match[group][:200], group.rstrip("_"), line, line, line)
        for line, match in matches
        if (group := match.lastgroup)
    ]
    if pattern is MACROS or not symbols:
        return symbols
    lines = text[:_MAX_MEASURED_CHARS].split("\n")
    for symbol in symbols:
        if symbol.line < len(lines):
            symbol.end_line = _block_end(lines, symbol)
    return nest((each.start_line, each.end_line, each) for each in symbols)


def settings(text: str) -> list[Symbol]:
    """Sections, targets, and the keys that are indented by at most one of the file's own steps."""
    step = len(first[1]) if (first := _INDENT.search(text)) else 2
    return plain_symbols(re.compile(_SETTINGS % step, re.MULTILINE | re.VERBOSE), text)


def headings(text: str) -> list[Symbol]:
    """Markdown, reStructuredText and AsciiDoc headings. Each spans its subsections."""
    symbols: list[Symbol] = []
    around: list[tuple[int, Symbol]] = []
    last_line = text.count("\n") + (not text.endswith("\n"))
    for line, level, title in islice(_titles(text), MAX_SYMBOLS):
        while around and around[-1][0] >= level:
            around.pop()[1].end_line = line - 1
        owner = around[-1][1].name if around else ""
        symbols.append(Symbol(title, "heading", line, line, last_line, len(around), owner))
        around.append((level, symbols[-1]))
    return symbols


def _titles(text: str) -> Iterator[tuple[int, int, str]]:
    fenced = False
    rules: dict[str, int] = {}
    start = front.end() if (front := _FRONT_MATTER.match(text)) else 0
    for line, match in _numbered(_HEADING.finditer(text, start), text):
        if match["fence"]:
            fenced = not fenced
        elif match["marks"] and not fenced:
            yield line, len(match["marks"]), match["marked"].rstrip("# ")
        elif not fenced:
            yield line, rules.setdefault(match["rule"], len(rules) + 1), match["underlined"].strip()


def _numbered(matches: Iterable[re.Match[str]], text: str) -> Iterator[tuple[int, re.Match[str]]]:
    line, offset = 1, 0
    for match in matches:
        line += text.count("\n", offset, match.start())
        offset = match.start()
        yield line, match


def _block_end(lines: list[str], symbol: Symbol) -> int:
    indent = _indent(lines[symbol.line - 1])
    end = symbol.line
    for number in range(symbol.line + 1, len(lines) + 1):
        line = lines[number - 1]
        if not line.strip():
            continue
        if symbol.kind == "section":
            if line.startswith("["):
                break
        elif _indent(line) <= indent:
            return number if _indent(line) == indent and _CLOSER.match(line) else end
        end = number
    return end


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
