"""Corrects the mistakes in a model's tool call that leave no doubt about what it meant."""

from contextlib import suppress

import msgspec

from readroom_daemon.llm.messages import Function

_ALIASES = {"relative_path": "path", "file_path": "path", "file": "path", "filename": "path"}
_DEEPEST = 20


def tidied(function: Function) -> Function:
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
