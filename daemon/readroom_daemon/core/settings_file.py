"""Loads the settings from `readroom.toml` and from their environment forms."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec

from readroom_daemon.core.errors import InvalidError
from readroom_daemon.core.settings import Settings
from readroom_daemon.core.toml.conversion import ConversionError, convert, from_text
from readroom_daemon.core.toml.document import Document, DocumentError, broken_file


def setting_types() -> dict[tuple[str, str], Any]:
    """By section and name."""
    return {
        (section.name, setting.name): setting.type
        for section in msgspec.structs.fields(Settings)
        for setting in msgspec.structs.fields(section.type)
    }


def load_settings(path: Path, environment: Mapping[str, str]) -> Settings:
    """The file and the environment are checked as one, since each may hold half of a pair."""
    try:
        document = Document(path.read_bytes() if path.exists() else b"")
    except DocumentError as error:
        raise broken_file(path, error) from None
    values, variables = dict(document.values), {}
    for variable, (section, name), value in _overrides(environment):
        if isinstance(table := values.get(section, {}), dict):
            values[section] = table | {name: value}
            variables[section, name] = variable
    try:
        return convert(values, Settings)
    except ConversionError as error:
        at_fault = [name for key, name in variables.items() if key == error.location[:2]]
        if not at_fault and (line := document.line_of(error.location)):
            raise broken_file(path, DocumentError(str(error), line)) from None
        reason = str(error).removesuffix(", got text in quotes")
        suspects = ", ".join(at_fault or variables.values())
        raise InvalidError("invalid_settings", f"{reason}. Check {suspects}.") from None


def _overrides(environment: Mapping[str, str]) -> Iterator[tuple[str, tuple[str, str], object]]:
    variables = sorted(name for name in environment if re.match("READROOM_.*__", name))
    types = setting_types() if variables else {}
    for variable in variables:
        section, _, name = variable.removeprefix("READROOM_").lower().partition("__")
        if (section, name) not in types:
            raise InvalidError(
                "invalid_settings", f"{variable} names no setting. Correct it or unset it."
            )
        if text := environment[variable]:  # Compose passes an unset variable on as an empty one.
            yield variable, (section, name), from_text(text, types[section, name])
