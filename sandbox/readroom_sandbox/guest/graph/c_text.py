"""What the graph reads from C's text, since parsing its function bodies would double a build."""

import re
from collections.abc import Iterator

import stringzilla

from readroom_sandbox.guest.graph.facts import LOCAL, Binding, Range

# Each choice starts with a plain character, so that the engine can skip to the next one quickly.
_NOT_CODE = re.compile(
    rb"""/\*[^*]*+(?:\*(?!/)[^*]*+)*+(?:\*/)?|//.*
    |"(?<=R")([^\s()\\"]{0,16})\((?s:.*?)(?:\)\1"|\Z)
    |"[^"\\\n]*+(?:\\(?s:.)[^"\\\n]*+)*+"|'(?<![0-9a-fA-F]')(?:[^'\\\n]|\\.[0-9a-fA-F]{0,8})'""",
    re.VERBOSE,
)
_DECLARATION = re.compile(
    rb"""(?:^|[;{(,])\s*+(?!(?:return|else|goto|case|sizeof|do|extern)\b)
    (?P<type>(?:[A-Za-z_]\w*+(?:\s++|\s*+\*[\s*]*+)){1,6}?)
    (?:\w++(?:\[\w*\])?(?:\s*=[^,;(){}]*)?\s*,[\s*]*+)*\Z""",
    re.VERBOSE,
)
_AFTER_DECLARATOR = re.compile(rb"\s*[;,)\[]|\s*=[^=]|\s+__\w+")
_LONGEST_LINE = 200


def comments_and_strings(source: bytes) -> tuple[list[Range], list[Range]]:
    spans = [match.span() for match in _NOT_CODE.finditer(source)]
    slash = ord("/")
    return [s for s in spans if source[s[0]] == slash], [s for s in spans if source[s[0]] != slash]


def locals_named(text: memoryview, name: str, function: Binding) -> Iterator[Binding]:
    """The function's parameters and variables of this name."""
    word, at = name.encode(), function.at
    # Compiling a pattern for each name would cost more than all the rest.
    while (at := stringzilla.find(text, word, at + 1, function.end)) >= 0:
        end = at + len(word)
        if text[at - 1] in b" \t*" and _AFTER_DECLARATOR.match(text, end):
            line = text[max(function.at, at - _LONGEST_LINE) : at].tobytes().rpartition(b"\n")[2]
            if declaration := _DECLARATION.search(line):
                start, stop = (at - len(line) + each for each in declaration.span("type"))
                yield Binding(name, LOCAL, at, at, at, function.body, declared=(start, stop))
