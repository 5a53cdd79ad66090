"""The regex engine for searches: Rust's `regex` crate, which matches in linear time.

Its binding, `rurex`, is young. Only this module imports it, so that it is easy to replace.
"""

from collections.abc import Iterator
from typing import Protocol

import rurex


class PatternError(ValueError):
    """Says what is wrong with a pattern, in words for the person who wrote it."""


class RegexMatch(Protocol):
    """The byte offsets of one match."""

    def start(self) -> int: ...

    def span(self) -> tuple[int, int]: ...


class Regex(Protocol):
    """A compiled pattern. These methods are all that a search needs from the engine."""

    def is_match(self, text: bytes, /) -> bool: ...

    def findall(self, text: bytes, /) -> list[bytes]: ...

    def finditer(self, text: bytes, /) -> Iterator[RegexMatch]: ...


def compile_regex(pattern: bytes) -> Regex:
    """Takes the crate's syntax. Raises `PatternError` if the pattern is not valid."""
    try:
        compiled: Regex = rurex.compile(pattern)
    except rurex.error as error:
        raise PatternError(error.msg) from None
    return compiled
