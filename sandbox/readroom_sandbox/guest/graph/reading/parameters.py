"""Reads a function's parameters from its text, to tell overloads apart."""

import re
from typing import NamedTuple

from readroom_sandbox.guest.graph.facts import Range
from readroom_sandbox.guest.graph.reading.entities import Def
from readroom_sandbox.guest.graph.reading.expressions import arguments_from

_OPENING = re.compile(rb"[^(;{]{0,300}\(")
_VARIADIC = re.compile(rb"\.\.\.|^(?:params|vararg) ")
_ANY_NUMBER = 10**6


class Parameters(NamedTuple):
    """Where each parameter is written, and how many arguments a call can give."""

    written: list[Range]
    least: int
    most: int


def parameters_of(function: Def) -> Parameters:
    file = function.file
    opening = _OPENING.match(file.text, function.binding.at, function.binding.end)
    written = list(arguments_from(file, opening.end() - 1)) if opening else []
    texts = [text for each in written if (text := file.read(*each)) != b"void"]
    is_variadic = any(map(_VARIADIC.search, texts))
    least = sum(b"=" not in text and not _VARIADIC.search(text) for text in texts)
    return Parameters(written[: len(texts)], least, _ANY_NUMBER if is_variadic else len(texts))
