"""Reads an expression such as `a.b(c)[0].d` from a file's text, backwards from its end.

All the graph's languages write such chains alike, so no syntax tree is needed at query time.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from msgspec import Struct

from readroom_sandbox.guest.graph.facts import Range
from readroom_sandbox.guest.graph.languages import Language
from readroom_sandbox.guest.graph.reading.code_file import CodeFile, span_around

_NEAR_BYTES = 160
_FARTHEST_BRACKET = 2**16
_BRACKET = re.compile(rb"[()\[\]{}]")
_ARGUMENTS_AROUND = rb"<(?:[\w\s,.?:\[\]*&']++%b)*+>"
_TYPE_ARGUMENTS = _ARGUMENTS_AROUND % (b"|" + _ARGUMENTS_AROUND % (b"|" + _ARGUMENTS_AROUND % b""))
_ARGUMENT_TOKEN = re.compile(rb"[()\[\]{},]|(?<=[\w:])" + _TYPE_ARGUMENTS)
_TYPE_ARGUMENTS_BEFORE = re.compile(
    _TYPE_ARGUMENTS.translate(bytes.maketrans(b"<>", b"><")) + rb"(?:::)?"
)
_CALL = re.compile(rb"(?:(?:::)?%b|\?\.|!)?(?:\(| +\((?!\*))" % _TYPE_ARGUMENTS)
_SPACE = re.compile(rb"\s*")
_TAG = re.compile(rb"\s+(?:tcurts|noinu|mune)\b")


class Use(Enum):
    """What the place where a name stands says about it."""

    ANY = auto()
    VALUE = auto()
    CALL = auto()
    TYPE = auto()
    TAG = auto()
    """After C's `struct`, `union` or `enum`."""


class Step(Struct, gc=False):
    """One link of a chain: a name, or one of the marks below."""

    name: str
    at: int
    use: Use = Use.VALUE
    separator: str = ""
    """What joins it to the step before."""
    bracket: int = 0
    """Where a call's arguments open, or where a group closes."""


INDEX, GROUP, LITERAL, UNREADABLE, ROOT = "[]", "()", '""', "??", "::"


class Expression(NamedTuple):
    """An expression's steps, and where it starts."""

    steps: list[Step]
    start: int


def chain_ending_with(file: CodeFile, at: int, end: int) -> Expression:
    """The chain whose last step is the name from `at` to `end`."""
    reader = _Reader(file, end)
    call = _CALL.match(file.text, end)
    name = file.read(at, end).decode(errors="ignore")
    return reader.chain(
        reader.named(Use.CALL if call else Use.VALUE, call.end() - 1 if call else 0, name)
    )


def chain_before(file: CodeFile, end: int) -> Expression:
    reader = _Reader(file, end)
    return reader.chain(reader.operand())


def code_before(file: CodeFile, at: int) -> int:
    """Where the code before a place ends, without white space and comments."""
    reader = _Reader(file, at)
    reader.skip_space()
    return reader.at


def opening_before(file: CodeFile, at: int) -> int | None:
    """The innermost bracket that is open at a place."""
    if at not in file.openings:
        file.openings[at] = _find_opening(file, at)
    return file.openings[at]


def _find_opening(file: CodeFile, at: int) -> int | None:
    depth, size = 0, _NEAR_BYTES
    while at > 0 and size < _FARTHEST_BRACKET:
        for bracket in _BRACKET.finditer(file.read(at - size, at)[::-1]):
            if file.is_code(place := at - bracket.end()):
                depth += 1 if bracket[0] in b")]}" else -1
                if depth < 0:
                    return place
                if depth == 0 and place in file.openings:  # The row before, in a long table.
                    return file.openings[place]
        at, size = at - size, size * 2
    return None


def arguments_from(file: CodeFile, bracket: int) -> Iterator[Range]:
    """Each item between the bracket and its partner, without the white space around it."""
    depth, start = 0, bracket + 1
    for token in _ARGUMENT_TOKEN.finditer(file.text, start, start + _FARTHEST_BRACKET):
        if not file.is_code(token.start()):
            continue
        depth += (token[0] in b"([{") - (token[0] in b")]}")
        if depth < 0 or (depth == 0 and token[0] == b","):
            if (end := code_before(file, token.start())) > start:
                yield _SPACE.match(file.text, start).end(), end  # type: ignore[union-attr]
            if depth < 0:
                return
            start = token.end()


class _Reader:
    """A place in a file that moves backwards. Its patterns are for reversed text."""

    def __init__(self, file: CodeFile, end: int) -> None:
        self._file = file
        self._name, self._separator = _patterns(file.language)
        self.at = end

    def chain(self, last: list[Step]) -> Expression:
        """`last` is what has been read already, from its end to its start."""
        steps = last
        while True:
            start = self.at
            self.skip_space()
            separator = self._take(self._separator)
            if not separator or steps[-1].name in (UNREADABLE, LITERAL):
                return Expression(steps[::-1], start)
            written = separator[::-1].lstrip("?!&")
            steps[-1].separator = written
            if written == "::" and self._file.language.family == "jvm":  # `Cart::total`
                steps[-1].use = Use.CALL
            touches = self.at
            self.skip_space()
            if written in ("::", "\\") and (self.at != touches or not self._ends_operand()):
                return Expression([Step(ROOT, touches), *steps[::-1]], touches)
            steps += self.operand()

    def operand(self) -> list[Step]:
        """A name with the calls and indexes after it, from its end to its start."""
        steps: list[Step] = []
        use, bracket = Use.VALUE, 0
        if self._is_after_literal():
            return [Step(LITERAL, self.at)]
        while (last := self._last()) in (b")", b"]", b"}", b"!", b"?"):
            end = self.at = self.at - 1
            if last in b"!?":
                continue
            if (opening := opening_before(self._file, end)) is None:
                return [Step(UNREADABLE, end)]
            self.at = opening
            if not self._ends_operand():
                return [*steps, self._group(last, end)]
            if last == b"]":
                steps.append(Step(INDEX, opening))
            use, bracket = (Use.VALUE, 0) if last == b"]" else (Use.CALL, opening * (last == b")"))
        if self._last() == b">":
            self._take(_TYPE_ARGUMENTS_BEFORE)
        return [*steps, *self.named(use, bracket)]

    def named(self, use: Use, bracket: int, name: str = "") -> list[Step]:
        self.at -= len(name.encode())
        name = self._take(self._name)[::-1].encode("latin-1").decode(errors="ignore") + name
        if self._file.language.family == "c" and _TAG.match(self._behind()):
            use = Use.TAG
        return [Step(name or UNREADABLE, self.at, use, "", bracket)]

    def skip_space(self) -> None:
        text = self._file.text
        while self.at and text[self.at - 1] in b" \t\n/":
            before = self.at
            self.at -= _SPACE.match(self._behind()).end()  # type: ignore[union-attr]
            if comment := span_around(self._file.comments, self.at - 1):
                self.at = comment[0]
            elif self.at == before:
                return

    def _group(self, closer: bytes, end: int) -> Step:
        """Brackets that follow no name: a literal, `(x)`, or Go's `x.(T)`."""
        return Step(GROUP if closer == b")" else LITERAL, self.at, bracket=end)

    def _is_after_literal(self) -> bool:
        return self._last() in (b'"', b"'", b"`")

    def _ends_operand(self) -> bool:
        last = self._last()
        return last.isalnum() or last > b"\x7f" or last in (b"_", b")", b"]", b">", b"!", b"$")

    def _last(self) -> bytes:
        return self._file.text[self.at - 1 : self.at].tobytes() if self.at else b""

    def _behind(self) -> bytes:
        return self._file.text[max(0, self.at - _NEAR_BYTES) : self.at].tobytes()[::-1]

    def _take(self, pattern: re.Pattern[bytes]) -> str:
        match = pattern.match(self._behind())
        self.at -= match.end() if match else 0
        return match[0].decode("latin-1") if match else ""


@cache
def _patterns(language: Language) -> tuple[re.Pattern[bytes], re.Pattern[bytes]]:
    """For a name and for a separator, both reversed."""
    separators = {".": r"\.(?!\.)[?!]?", "->": r">-\??", "::": "::", "\\": r"\\"}
    if language.name == "ruby":
        separators["."] = r"\.(?!\.)&?"
    separator = "|".join(map(separators.__getitem__, language.separators))
    return re.compile(rb"[\w\x80-\xff%b]*" % language.sigils.encode()), re.compile(
        separator.encode()
    )
