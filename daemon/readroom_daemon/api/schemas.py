"""JSON Schemas of the types that cross the API."""

from collections.abc import Sequence
from typing import Any

import msgspec

Schema = dict[str, Any]


def schemas_of(kinds: Sequence[Any], folder: str) -> tuple[list[Schema], dict[str, Schema]]:
    """A schema for each type, and the named schemas that these refer to under `folder`."""
    schemas, named = msgspec.json.schema_components(kinds, ref_template=f"{folder}/{{name}}")
    for schema in named.values():
        # A tool's tag is how the sandbox tells calls apart. Callers name the tool elsewhere.
        if len(schema.get("properties", {}).get("tool", {}).get("enum", ())) == 1:
            del schema["properties"]["tool"]
            schema["required"].remove("tool")
    return list(schemas), named


def standalone_schema(kind: Any) -> Schema:
    (reference,), named = schemas_of([kind], "#/$defs")
    schema = named.pop(reference["$ref"].rpartition("/")[2])
    return schema | ({"$defs": named} if named else {})
