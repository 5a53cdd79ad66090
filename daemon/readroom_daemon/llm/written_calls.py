"""Finds the tool calls that a model wrote as text, in any family's notation."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any

import msgspec
from msgspec import Struct

from readroom_daemon.llm.messages import Function

# What models put around a call. The second pattern's odd bars are DeepSeek's.
MARKER = re.compile(
    r"</?(?:tool_?calls?|tool_use|function_calls?)>|</(?:function|invoke)>"
    r"|<(?:function=|invoke name=)[^<>\n]{0,80}>"
    r"|<[|\uff5c](?:tool|python_tag|channel|call|constrain|message)[^<>\n]{0,30}>|<tool_call\|>"
    r"|\[/?(?:TOOL_CALLS|TOOL_REQUEST|END_TOOL_REQUEST|ARGS)\]|```tool_(?:code|call)"
)
ENVELOPE = re.compile(r'\{\s*"(?:name|tool|tool_name|tool_calls?|function|arguments)"\s*:')

# Each place where a call may start is read only this far, or many such places would be quadratic.
_CALL_CHARS = 8_192
_DECODER = json.JSONDecoder()
_OBJECT_START = re.compile(r'\{\s*"')
_NAME_KEYS = ("name", "tool", "tool_name", "function")
_ARGUMENT_KEYS = ("arguments", "parameters", "args", "input")
_GAP = re.compile(r"""(?:[\s>"':]|<[|\uff5c][^<>]{0,30}>|\[ARGS\]|```|json){0,12}""")
_XML_PAIR = re.compile(
    r"""\s*(?:<parameter(?:=| name=")(\w+)"?>|<arg_key>(\w+)</arg_key>\s*<arg_value>)"""
    r"(.{0,4096}?)</(?:parameter|arg_value)>",
    re.DOTALL,
)
_KEYWORD_PAIR = re.compile(
    r"""[({,]\s*(\w+)\s*[=:]\s*(?:<\|"\|>(.*?)<\|"\|>|"((?:[^"\\]|\\.)*)"|'([^']*)'|(\w+))\s*"""
)


class WrittenCall(Struct, frozen=True):
    """A call that was found in a text, and where."""

    function: Function
    start: int
    end: int


def written_calls(text: str, names: Collection[str]) -> list[WrittenCall]:
    """In order. A call that spells out its name and arguments may be to any tool."""
    found = sorted([*_enveloped(text, names), *_named(text, names)], key=lambda call: call.start)
    calls: list[WrittenCall] = []
    for call in found:
        if not calls or call.start >= calls[-1].end or call.start == calls[-1].start:
            calls.append(call)
    return calls


def _json_at(text: str, start: int) -> tuple[Any, int] | None:
    try:
        end = start + _DECODER.raw_decode(text[start : start + _CALL_CHARS])[1]
        return msgspec.json.decode(text[start:end]), end  # Stricter: no NaN, no lone surrogate.
    except (ValueError, RecursionError):
        return None


def _enveloped(text: str, names: Collection[str]) -> Iterator[WrittenCall]:
    """JSON objects that hold both the tool's name and its arguments."""
    position = 0
    while match := _OBJECT_START.search(text, position):
        value, position = _json_at(text, match.start()) or ({}, match.end())
        listed = value.get("tool_calls")
        for each in listed if isinstance(listed, list) else [value.get("tool_call", value)]:
            if function := _function(each, names):
                yield WrittenCall(function, match.start(), position)


def _function(value: object, names: Collection[str]) -> Function | None:
    if not isinstance(value, dict):
        return None
    fields = value["function"] if isinstance(value.get("function"), dict) else value
    name_key = next((key for key in _NAME_KEYS if isinstance(fields.get(key), str)), None)
    if name_key is None:
        return None
    for key in _ARGUMENT_KEYS:
        # A list makes it something else that has a name and arguments, such as a launch setting.
        if key in fields and (fields[name_key] in names or not isinstance(fields[key], list)):
            return Function(fields[name_key], fields[key])
    beside = {key: each for key, each in fields.items() if key != name_key}
    return Function(fields[name_key], beside) if fields[name_key] in names else None


def _named(text: str, names: Collection[str]) -> Iterator[WrittenCall]:
    """A tool's name, then its arguments as JSON, XML or keywords."""
    choices = "|".join(map(re.escape, names)) or "(?!)"
    for match in re.finditer(rf"(?:\bcall:|\bfunctions\.|(?<![\w.]))({choices})\b", text):
        gap = _GAP.match(text, match.end())
        after = gap.end() if gap else match.end()
        parsed = _json_at(text, after) if text.startswith("{", after) else None
        parsed = parsed or _pairs(_XML_PAIR, text, after) or _keywords(text, match.end())
        if parsed is None and text.endswith("<function=", 0, match.start()):
            parsed = ({}, after) if text.startswith("</function>", after) else None
        if parsed:
            yield WrittenCall(Function(match[1], parsed[0]), match.start(), parsed[1])


def _pairs(pattern: re.Pattern[str], text: str, end: int) -> tuple[dict[str, str], int] | None:
    arguments, reach = {}, end + _CALL_CHARS
    while match := pattern.match(text, end, reach):
        key, value = (group for group in match.groups() if group is not None)
        arguments[key], end = value.strip("\r\n"), match.end()
    return (arguments, end) if arguments else None


def _keywords(text: str, start: int) -> tuple[dict[str, str], int] | None:
    arguments, end = _pairs(_KEYWORD_PAIR, text, start) or ({}, start + 1)
    closed = text.startswith(("(", "{"), start) and text.startswith((")", "}"), end)
    return (arguments, end + 1) if closed else None
