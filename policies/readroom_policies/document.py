"""Reads a TOML file into typed values, and says on which line a mistake is."""

import bisect
import difflib
import re
import tomllib
import types
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin

import msgspec

T = TypeVar("T")
Location = tuple[str | int, ...]  # The keys and list positions that lead to a value.

_PLAIN_WORDS = {
    "`str`": "text in quotes",
    "`int`": "a whole number",
    "`float`": "a number",
    "`bool`": "true or false",
    "`array`": "a list",
    "`object`": "a table",
}


class DocumentError(ValueError):
    """A mistake that whoever wrote the file, or typed the value, has to mend."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message if line is None else f"line {line}: {message}")
        self.message = message
        self.line = line


def parse_toml(content: bytes, schema: type[T]) -> T:
    return Document(content).read(schema)


def unknown(kind: str, name: str, known: Iterable[str]) -> DocumentError:
    """The error for a name that does not exist, with the nearest one that does."""
    choices = {choice.lower(): choice for choice in sorted(known)}
    if nearest := difflib.get_close_matches(name.lower(), choices, n=1):
        return DocumentError(f"unknown {kind} {name!r}; did you mean {choices[nearest[0]]!r}?")
    listed = ", ".join(choices.values()) or "none yet"
    return DocumentError(f"unknown {kind} {name!r}; the known ones are: {listed}")


class Document:
    """A parsed TOML file that can tie an error to the line of any of its values."""

    def __init__(self, content: bytes) -> None:
        self.text = _decode(content)
        try:
            self._values = tomllib.loads(self.text)
        except tomllib.TOMLDecodeError as error:
            raise _syntax_error(error, self.text) from None
        except (RecursionError, ValueError):
            raise DocumentError("not valid TOML: a value is too deep or too long") from None

    def read(self, schema: type[T]) -> T:
        self._check(self._values, schema, ())
        return msgspec.convert(self._values, schema)

    @contextmanager
    def at(self, *location: str | int) -> Iterator[None]:
        """Gives a DocumentError raised in the block the line of the value at `location`."""
        try:
            yield
        except DocumentError as error:
            raise DocumentError(error.message, error.line or self._line_of(location)) from None

    def _check(self, value: object, schema: Any, location: Location) -> None:
        # Parts come first, so that the innermost wrong value is the one reported.
        for key, part, part_schema in self._parts(value, _bare(schema), location):
            self._check(part, part_schema, (*location, key))
        try:
            msgspec.convert(value, schema)
        except msgspec.ValidationError as error:
            raise DocumentError(_in_plain_words(error, location), self._line_of(location)) from None

    def _parts(
        self, value: object, schema: Any, location: Location
    ) -> Iterator[tuple[str | int, object, Any]]:
        container, arguments = get_origin(schema), get_args(schema)
        if isinstance(value, list) and container in (list, tuple, set, frozenset):
            yield from ((index, item, arguments[0]) for index, item in enumerate(value))
        elif isinstance(value, dict) and container is dict:
            yield from ((key, item, arguments[1]) for key, item in value.items())
        elif isinstance(value, dict) and _is_struct(schema):
            fields = {field.encode_name: field.type for field in msgspec.structs.fields(schema)}
            for key, item in value.items():
                if key not in fields:
                    with self.at(*location, key):
                        raise unknown("key", key, fields)
                yield key, item, fields[key]

    def _line_of(self, location: Location) -> int | None:
        """tomllib keeps no positions, so find the shortest start of the file that has the value."""
        lines = self.text.split("\n")
        count = bisect.bisect_left(
            range(len(lines)), True, key=lambda n: _holds(_parse_start(lines, n), location)
        )
        return count or None


def _decode(content: bytes) -> str:
    try:
        return content.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise DocumentError("this is not UTF-8 text; save the file as UTF-8", line) from None


def _syntax_error(error: tomllib.TOMLDecodeError, text: str) -> DocumentError:
    reason, _, place = str(error).rpartition(" (at ")
    found = re.match(r"line (\d+)", place)
    line = int(found[1]) if found else text.rstrip().count("\n") + 1
    hint = " (text needs quotes, and a list needs its closing bracket)"
    return DocumentError(f"not valid TOML: {reason}{hint * (reason == 'Invalid value')}", line)


def _is_struct(schema: Any) -> bool:
    return isinstance(schema, msgspec.StructMeta)


def _bare(schema: Any) -> Any:
    """The type without its constraints or `| None`."""
    if get_origin(schema) in (Annotated, Union, types.UnionType):
        return _bare(get_args(schema)[0])
    return schema


def _in_plain_words(error: msgspec.ValidationError, location: Location) -> str:
    reason = str(error).replace(" | null", "")
    for jargon, plain in _PLAIN_WORDS.items():
        reason = reason.replace(jargon, plain)
    reason = reason.replace("Object missing required field", "missing the key")
    reason = reason.replace("Invalid enum value", "this cannot be").replace("`", "'")
    name = ".".join(key for key in location if isinstance(key, str))
    return f"{name}: {reason[0].lower()}{reason[1:]}" if name else reason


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
    except LookupError:
        return False
    return True
