"""Reads a TOML file into typed values, and says on which line a mistake is."""

import bisect
import re
import tomllib
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from readroom_daemon.core.errors import InvalidError
from readroom_daemon.core.toml.conversion import ConversionError, convert
from readroom_policies.errors import Location

T = TypeVar("T")

MAX_BYTES = 16 * 2**20
_MAYBE_HEADER = re.compile(r"(?m)^[ \t]*\[.*\][ \t]*(?:#.*)?$|\Z")
_REWORDED = {
    "Invalid value": "text needs quotes, and a list needs its closing bracket",
    "Invalid statement": "expected key = value, a [table] or a # comment",
    "Cannot declare": "this table is in the file already; put its keys under one heading",
    "Cannot overwrite": "this key has a value already; keep only one",
}


class DocumentError(ValueError):
    """A mistake in a TOML file, which whoever wrote the file has to mend."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message if line is None else f"line {line}: {message}")
        self.message = message
        self.line = line


def broken_file(path: Path, error: DocumentError) -> InvalidError:
    place = f"{path}, line {error.line}" if error.line else str(path)
    return InvalidError("invalid_file", f"{place}: {error.message}")


class Section(NamedTuple):
    """A stretch of a file that is TOML by itself."""

    text: str
    values: dict[str, Any]


class Document:
    """A parsed TOML file that can tie an error to the line of any of its values."""

    def __init__(self, content: bytes) -> None:
        if len(content) > MAX_BYTES:
            raise DocumentError(f"the file is over the limit of {MAX_BYTES >> 20} MiB")
        self.text = _decode(content)
        try:
            self.values = tomllib.loads(self.text)
        except tomllib.TOMLDecodeError as error:
            raise _syntax_error(error, self.text) from None
        except (RecursionError, ValueError):
            raise DocumentError("not valid TOML: a value is too deep or too long") from None

    def read(self, schema: type[T]) -> T:
        try:
            return convert(self.values, schema)
        except ConversionError as error:
            raise DocumentError(str(error), self.line_of(error.location)) from None

    def sections(self) -> Iterator[Section]:
        """The lines before the first table, and then each table."""
        start = 0
        for header in _MAYBE_HEADER.finditer(self.text):
            text = self.text[start : header.start()]
            # It fails inside a string or list of several lines, where a bracket starts no table.
            with suppress(tomllib.TOMLDecodeError):
                yield Section(text, tomllib.loads(text))
                start = header.start()

    def line_of(self, location: Location) -> int | None:
        """Where the value starts, or else the nearest table that would hold it."""
        if not location:
            return None
        lines_before, wanted = 0, location
        for text, values in self.sections():
            if _holds(values, wanted):
                return lines_before + _lines_needed(text, wanted)
            lines_before += text.count("\n")
            match wanted:  # A section numbers its [[tables]] from 0.
                case (str(name), int(index), *rest) if isinstance(values.get(name), list):
                    if index < len(values[name]):
                        break
                    wanted = (name, index - len(values[name]), *rest)
        return self.line_of(location[:-1])


def _decode(content: bytes) -> str:
    try:
        return content.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise DocumentError("this is not UTF-8 text; save the file as UTF-8", line) from None


def _syntax_error(error: tomllib.TOMLDecodeError, text: str) -> DocumentError:
    reason, _, place = str(error).rpartition(" (at ")
    reason = next((plain for start, plain in _REWORDED.items() if reason.startswith(start)), reason)
    found = re.match(r"line (\d+), column (\d+)", place)
    if found is None:
        return DocumentError(f"not valid TOML: {reason}", text.rstrip().count("\n") + 1)
    line, column = int(found[1]), int(found[2])
    character = text.split("\n")[line - 1][column - 1 : column]
    if character == "\r":
        reason = "a line ends in CR alone; save the file with LF or CRLF"
    elif not character.isascii():
        reason = f"a {unicodedata.name(character, 'character').lower()} cannot stand here"
    return DocumentError(f"not valid TOML: {reason}", line)


def _lines_needed(text: str, location: Location) -> int:
    """tomllib keeps no positions, so find the shortest start of the text that has the value."""
    lines = text.split("\n")
    return bisect.bisect_left(
        range(len(lines)), True, key=lambda count: _holds(_parse_start(lines, count), location)
    )


def _parse_start(lines: list[str], count: int) -> dict[str, Any]:
    """The values in the first `count` lines, closing a list that is still open there."""
    for end in range(count, 0, -1):
        for closer in ("", "\n]"):
            with suppress(tomllib.TOMLDecodeError):
                return tomllib.loads("\n".join(lines[:end]) + closer)
    return {}


def _holds(values: Any, location: Location) -> bool:
    try:
        for key in location:
            values = values[key]
    except (LookupError, TypeError):
        return False
    return True
