"""Turns plain values into typed ones, and says in plain words which one is wrong."""

import types
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

import msgspec

from readroom_policies.errors import Location, describe_unknown

T = TypeVar("T")

_PLAIN_WORDS = {
    " | null": "",
    "`str`": "text in quotes",
    "`int`": "a whole number",
    "`float`": "a number",
    "`bool`": "true or false",
    "`array`": "a list",
    "`object`": "a table",
    "`datetime`": "a time",
    "`date`": "a date",
    "`time`": "a time",
    " >= ": " of at least ",
    " <= ": " of at most ",
    " > ": " above ",
    "Object missing required field": "missing the key",
    "Expected": "expected",
    "`": "'",
}


class ConversionError(ValueError):
    """A value of the wrong type or range, with the keys that lead to it."""

    def __init__(self, location: Location, reason: str) -> None:
        name = ".".join(key for key in location if isinstance(key, str))
        super().__init__(f"{name}: {reason}" if name else reason)
        self.location = location


def convert(values: object, schema: type[T]) -> T:
    """If a ValueError from `__post_init__` starts with a key, that key is the one reported."""
    try:
        return msgspec.convert(values, schema)
    except msgspec.ValidationError as error:
        raise _innermost(values, schema, (), error) from None


def from_text(text: str, schema: Any) -> object:
    """The number, flag or list that the text spells, if the schema wants one. Else the text."""
    schema = _bare(schema)
    if get_origin(schema) in (list, tuple):
        return [item.strip() for item in text.split(",") if item.strip()]
    with suppress(msgspec.ValidationError):
        return msgspec.convert(text, schema, strict=False)
    return text


def _innermost(
    value: object, schema: Any, location: Location, error: msgspec.ValidationError
) -> ConversionError:
    schema = _bare(schema)
    for key, part, part_schema in _parts(value, schema, location):
        try:
            msgspec.convert(part, part_schema)
        except msgspec.ValidationError as part_error:
            return _innermost(part, part_schema, (*location, key), part_error)
    key, _, complaint = str(error).partition(" ")
    if key in getattr(schema, "__struct_fields__", ()):
        return ConversionError((*location, key), complaint)
    return ConversionError(location, _in_plain_words(str(error), value, schema))


def _parts(value: object, schema: Any, location: Location) -> Iterator[tuple[str | int, Any, Any]]:
    container, arguments = get_origin(schema), get_args(schema)
    if isinstance(value, list) and container in (list, tuple, set, frozenset):
        yield from ((index, item, arguments[0]) for index, item in enumerate(value))
    elif isinstance(value, dict) and container is dict:
        yield from ((key, item, arguments[1]) for key, item in value.items())
    elif isinstance(value, dict) and hasattr(schema, "__struct_fields__"):
        fields = {field.encode_name: field.type for field in msgspec.structs.fields(schema)}
        for key, item in value.items():
            if key not in fields:
                raise ConversionError((*location, key), describe_unknown("key", key, fields))
            yield key, item, fields[key]


def _bare(schema: Any) -> Any:
    """The type without its constraints or `| None`."""
    if get_origin(schema) in (Annotated, Union, types.UnionType):
        return _bare(get_args(schema)[0])
    return schema


def _in_plain_words(reason: str, value: object, schema: Any) -> str:
    if get_origin(schema) is Literal:
        return "expected one of " + ", ".join(f'"{choice}"' for choice in get_args(schema))
    if "matching regex" in reason:
        return f"{value!r} is empty, or holds a space or another character that it may not"
    for jargon, plain in _PLAIN_WORDS.items():
        reason = reason.replace(jargon, plain)
    return reason
