"""Reads a type as any of the graph's languages writes it, such as `&mut Option<Box<a::B>>`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from readroom_sandbox.guest.graph.facts import Range
from readroom_sandbox.guest.graph.reading.code_file import CodeFile

_LONGEST = 400
_QUALIFIERS = re.compile(
    rb"""(?:[\s:*&?"]|'\w+\s|'|->|\? extends\b|@\w+
    |(?:const|volatile|static|extern|inline|register|mut|dyn|impl|typename|readonly|final|inout|ref
      |out|any|some|extends|(?P<tag>struct|union|enum))\s)*+""",
    re.VERBOSE,
)
_PREFIXED_ARRAY = re.compile(rb"\[\w*\](?=.)|map\[[^\]]*\]|\.\.\.|\[(?:\w+: )?", re.DOTALL)
_NAME = re.compile(rb"\\?[\w\x80-\xff$]+(?:(?:\.|::|\\)[\w\x80-\xff$]+)*")
_SUFFIXED_ARRAY = re.compile(rb"\[[\s,]*\][\s?]*\Z")
_NESTING = re.compile(rb"[-=]>|[<\[({>\])},|]")
_NAMED_RESULT = re.compile(rb"\s*\w+ (?=\S)")
_NOTHING = frozenset({b"None", b"null", b"undefined", b"void", b"false"})


class WrittenType(NamedTuple):
    """A type's dotted name and its arguments. An array has no name, and one argument."""

    name: str
    at: int
    arguments: list[Range]
    is_tag: bool = False


def written_types(file: CodeFile, start: int, end: int) -> Iterator[WrittenType]:
    """One for each choice of a union, leaving out `None` and the like."""
    for choice in _split(file, start, min(end, start + _LONGEST), b"|"):
        yield from _written_type(file, *choice)


def _written_type(file: CodeFile, start: int, end: int) -> Iterator[WrittenType]:
    qualifiers = _QUALIFIERS.match(file.text, start, end)
    assert qualifiers
    start = qualifiers.end()
    if array := _PREFIXED_ARRAY.match(file.text, start, end):
        yield WrittenType("", start, [(array.end(), end)])
    elif array := _SUFFIXED_ARRAY.search(file.text, start, end):
        yield WrittenType("", start, [(start, array.start())])
    elif file.read(start, start + 1) == b"(":  # Of Go's results, the first is the one to follow.
        start, end = next(_split(file, start + 1, end, b","))
        named = _NAMED_RESULT.match(file.text, start, end)
        yield from written_types(file, named.end() if named else start, end)
    elif (name := _NAME.match(file.text, start, end)) and name[0] not in _NOTHING:
        is_generic = name.end() < end and file.read(name.end(), name.end() + 1) in b"<["
        arguments = list(_split(file, name.end() + 1, end, b",")) if is_generic else []
        yield WrittenType(
            name[0].decode(errors="ignore"), start, arguments, bool(qualifiers["tag"])
        )


def _split(file: CodeFile, start: int, end: int, separator: bytes) -> Iterator[Range]:
    """Stops at a bracket that closes one from before `start`."""
    depth = 0
    for token in _NESTING.finditer(file.text, start, end):
        depth += (token[0] in b"<[({") - (token[0] in b">])}")
        if depth < 0:
            end = token.start()
            break
        if depth == 0 and token[0] == separator:
            yield start, token.start()
            start = token.end()
    yield start, end
