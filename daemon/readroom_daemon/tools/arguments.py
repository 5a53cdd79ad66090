"""Tools as the model sees them: their schemas, and the checking of its calls."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import Any

import msgspec

from readroom_daemon.llm.ollama.backend import Function
from readroom_sandbox.protocol.wire import Call

Tools = Mapping[str, type[Call[Any]]]

_ALIASES = {"relative_path": "path", "file_path": "path", "file": "path", "filename": "path"}
_ERROR_CHARS = 200
_DEEPEST = 20


class RejectedCallError(Exception):
    """The message is for the model, and may quote it."""


@cache
def schema(tool: type[Call[Any]]) -> dict[str, Any]:
    """Keeps only what Ollama passes on to the model."""
    (_,), components = msgspec.json.schema_components([tool])
    full = components[tool.__name__]
    properties = {
        name: _property(each) for name, each in full["properties"].items() if name != "tool"
    }
    required = [name for name in full["required"] if name in properties]
    return {
        "type": "function",
        "function": {
            "name": tool.tool_name(),
            "description": full["description"],
            "parameters": {"type": "object", "properties": properties, "required": required},
        },
    }


def _property(full: dict[str, Any]) -> dict[str, Any]:
    choice: dict[str, Any] = next(
        (each for each in full.get("anyOf", []) if each.get("type") != "null"), {}
    )
    known = {"type": "string"} | choice | full
    return {key: known[key] for key in ("type", "description", "enum", "items") if key in known}


def tidied(function: Function) -> Function:
    """Undoes the slips that leave no doubt about what the model meant."""
    name = function.name.strip().removeprefix("functions.")
    arguments = _decoded(function.arguments)
    if isinstance(arguments, dict) and arguments.get("name") == name:
        arguments = _decoded(arguments.get("arguments", arguments.get("parameters", arguments)))
    if _is_too_deep(arguments):  # No tool takes them, and they could not be written out again.
        return Function(name, "nested too deeply")
    if not isinstance(arguments, dict):
        return Function(name, arguments or {})
    return Function(
        name, {_ALIASES.get(key, key): each for key, each in arguments.items() if each is not None}
    )


def _decoded(arguments: object) -> object:
    if isinstance(arguments, str):
        with suppress(msgspec.DecodeError, RecursionError):
            return msgspec.json.decode(arguments)
    return arguments


def _is_too_deep(value: object, room: int = _DEEPEST) -> bool:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return room < 0 or any(_is_too_deep(each, room - 1) for each in inner)


def validated(function: Function, tools: Tools) -> Call[Any]:
    tool = tools.get(function.name)
    if tool is None:
        raise RejectedCallError(f"There is no such tool. The tools are {', '.join(tools)}.")
    properties = schema(tool)["function"]["parameters"]["properties"]
    try:
        call = tool.from_arguments(_with_text_as_text(function.arguments, properties))
        msgspec.msgpack.encode(call)  # A number can be too large to cross the wall.
    except (msgspec.ValidationError, OverflowError) as error:
        raise RejectedCallError(
            f"{str(error)[:_ERROR_CHARS]}. {function.name} takes {', '.join(properties)}."
        ) from None
    return call


def _with_text_as_text(arguments: object, properties: dict[str, Any]) -> object:
    """A search for 404 often comes as a number."""
    if not isinstance(arguments, dict):
        return arguments
    textual = {name for name, each in properties.items() if each["type"] == "string"}
    return {
        key: str(each) if key in textual and type(each) in (int, float) else each
        for key, each in arguments.items()
    }
