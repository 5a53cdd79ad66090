"""Tools as the model sees them: their schemas, and the checking of its calls."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import msgspec

from readroom_daemon.llm.messages import Function, ToolSchema
from readroom_daemon.tools.registry import Tool
from readroom_sandbox.protocol.wire import Call

_ERROR_CHARS = 200


class RejectedCallError(Exception):
    """A model's call is not run. The message is for the model, and may quote it."""


@cache
def schema(tool: type[Call[Any]]) -> ToolSchema:
    """Keeps only what chat templates pass on to the model."""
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


def validated(function: Function, tools: Mapping[str, Tool]) -> Call[Any]:
    if function.name not in tools:
        raise RejectedCallError(f"There is no such tool. The tools are {', '.join(tools)}.")
    tool = tools[function.name].call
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
