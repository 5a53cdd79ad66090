"""Writes the generated parts of docs/reference from the code: `python -m scripts.reference`.

A page marks each part with `<!-- generated: NAME -->` and `<!-- end -->`, and the rest of it is
written by hand. Descriptions come from docstrings and help texts, or else from `meanings.toml`.
"""

import ast
import inspect
import json
import re
import tomllib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import pairwise
from pathlib import Path
from typing import Any, get_args

import click
import msgspec
from msgspec import inspect as types
from msgspec.structs import FieldInfo, fields

from readroom_daemon.admin.metrics import METRICS
from readroom_daemon.audit import events, inspection
from readroom_daemon.audit.records import event_types
from readroom_daemon.cli.main import CLIENT_COMMANDS, readroom
from readroom_daemon.core import reasons
from readroom_daemon.core.errors import ErrorCode
from readroom_daemon.core.notice import NoticeCode
from readroom_daemon.core.settings import Settings
from readroom_daemon.server.routes import api_description
from readroom_daemon.tools.registry import TOOLS

FOLDER = Path(__file__).parents[1] / "docs/reference"
PART = re.compile(r"(<!-- generated: (.+?) -->\n).*?(<!-- end -->)", re.DOTALL)
NO_REAL_BOUND = 2**31

Schema = dict[str, Any]


class DescriptionError(click.ClickException):
    """Something in the code has no description, or a description has nothing to describe."""


def regenerated(page: str) -> str:
    """The text of a page, with its generated parts up to date."""
    return PART.sub(lambda part: f"{part[1]}\n{PARTS[part[2]]()}\n\n{part[3]}", page)


@click.command()
def main() -> None:
    """Bring the generated parts of docs/reference up to date."""
    for page in sorted(FOLDER.glob("*.md")):
        before = page.read_text("utf-8")
        if (after := regenerated(before)) != before:
            page.write_text(after, "utf-8")
            click.echo(f"Wrote {page.name}")


# Descriptions


@cache
def meanings() -> dict[str, Any]:
    return tomllib.loads((FOLDER / "meanings.toml").read_text("utf-8"))


def matched(names: Collection[str], described: Mapping[str, str]) -> dict[str, str]:
    """The description of each name. There must be one for each, and no others."""
    if missing := [name for name in names if not described.get(name)]:
        raise DescriptionError(f"Describe {', '.join(missing)} in meanings.toml.")
    if stale := [name for name in described if name not in names]:
        raise DescriptionError(f"The code has no {', '.join(stale)}. Update meanings.toml.")
    return {name: described[name] for name in names}


def required(text: str | None, subject: str) -> str:
    if not text:
        raise DescriptionError(f"{subject} needs a docstring or a help text.")
    return " ".join(text.split())


def class_docstring(kind: type) -> str:
    return required(kind.__doc__, kind.__name__)


def field_docstring(kind: type, name: str) -> str:
    """The string below a field's declaration. Python keeps it only in the source."""
    (definition,) = ast.parse(inspect.getsource(kind)).body
    text = None
    for pair in pairwise(ast.iter_child_nodes(definition)):
        match pair:
            case ast.AnnAssign(ast.Name(declared)), ast.Expr(ast.Constant(str(below))):
                text = below if declared == name else text
    return required(text, f"{kind.__name__}.{name}")


# Markdown


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"

    body = list(map(line, rows))
    return "\n".join([line(headings), "|---" * len(headings) + "|", *body]) if body else ""


def paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def quoted(names: Iterable[object]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def vocabulary(headings: Sequence[str], section: str, *literals: Any) -> str:
    names = dict.fromkeys(name for literal in literals for name in get_args(literal))
    described = matched(names, meanings()[section])
    return table(headings, ((f"`{name}`", text) for name, text in described.items()))


def type_in_words(kind: types.Type) -> str:
    match kind:
        case types.Metadata():
            return type_in_words(kind.type)
        case types.UnionType():
            choices = (each for each in kind.types if not isinstance(each, types.NoneType))
            return " or ".join(map(type_in_words, choices))
        case types.LiteralType():
            return quoted(kind.values)
        case types.BoolType():
            return "true or false"
        case types.StrType():
            return f"text, up to {kind.max_length:,} characters" if kind.max_length else "text"
        case types.IntType() | types.FloatType():
            return number_in_words(kind)
        case types.CollectionType():
            return f"list of {type_in_words(kind.item_type)}"
    raise TypeError(f"There are no words for {kind}.")


def number_in_words(kind: types.IntType | types.FloatType) -> str:
    most = None if kind.le == NO_REAL_BOUND else kind.le
    bounds = {"over": kind.gt, "from": kind.ge, "up to": most}
    words = (f"{word} {bound:,}" for word, bound in bounds.items() if bound is not None)
    return " ".join(["integer" if isinstance(kind, types.IntType) else "number", *words])


def typed_field(field: FieldInfo) -> tuple[str, str]:
    """Its type, and its default as TOML and JSON both write it."""
    kind = type_in_words(types.type_info(field.type))
    if field.required:
        return kind, "required"
    unset = field.default in (None, "", msgspec.NODEFAULT)
    return kind, "" if unset else f"`{json.dumps(field.default)}`"


# The parts


def commands(*, for_users: bool) -> str:
    root = click.Context(readroom, info_name="readroom")
    return paragraphs(
        *(
            command_section(context)
            for name, command in readroom.commands.items()
            if (command in CLIENT_COMMANDS) == for_users
            for context in leaf_commands(click.Context(command, root, name))
        )
    )


def leaf_commands(context: click.Context) -> Iterator[click.Context]:
    if not isinstance(context.command, click.Group):
        yield context
        return
    for name, command in context.command.commands.items():
        yield from leaf_commands(click.Context(command, context, name))


def command_section(context: click.Context) -> str:
    command, path = context.command, context.command_path
    options = []
    for option in command.params:
        if isinstance(option, click.Option) and (record := option.get_help_record(context)):
            required(option.help, f"{path} {option.opts[0]}")
            options.append((f"`{record[0]}`", " ".join(record[1].split())))
    usage = " ".join([path, *command.collect_usage_pieces(context)])
    return paragraphs(
        f"### `{path}`",
        f"```\n{usage if options else usage.replace(' [OPTIONS]', '')}\n```",
        required(command.help, path),
        table(("Option", "Meaning"), options),
    )


def settings() -> str:
    return paragraphs(*map(settings_section, fields(Settings)))


def settings_section(section: FieldInfo) -> str:
    rows = (
        (
            f"`{section.name}.{each.name}`<br>`{f'READROOM_{section.name}__{each.name}'.upper()}`",
            *typed_field(each),
            field_docstring(section.type, each.name),
        )
        for each in fields(section.type)
    )
    return paragraphs(
        f"## `[{section.name}]`",
        class_docstring(section.type),
        table(("Setting and variable", "Type", "Default", "Meaning"), rows),
    )


def common_fields() -> str:
    owners: dict[str, type[events.Event]] = {
        "All": events.Event,
        "`session.*`, `question.*`, `tool.*`": events.SessionEvent,
    }
    rows = (
        (f"`{each.name}`", where, field_docstring(kind, each.name))
        for where, kind in owners.items()
        for each in own_fields(kind)
    )
    return table(("Field", "In", "Meaning"), rows)


def own_fields(kind: type[events.Event]) -> list[FieldInfo]:
    return [each for each in fields(kind) if each.name in inspect.get_annotations(kind)]


def audit_events() -> str:
    return paragraphs(*(event_section(name, kind) for name, kind in sorted(event_types().items())))


def event_section(name: str, kind: type[events.Event]) -> str:
    rows = [
        (f"`{each.name}`", event_field(each, field_docstring(kind, each.name)))
        for each in own_fields(kind)
    ]
    return paragraphs(f"### `{name}`", class_docstring(kind), table(("Field", "Meaning"), rows))


def event_field(field: FieldInfo, meaning: str) -> str:
    text = meaning if field.required else f"*Optional.* {meaning}"
    values, codes = literal_values(field.type), get_args(ErrorCode)
    if set(codes) <= set(values):
        own = quoted(value for value in values if value not in codes)
        return f"{text} One of {own}, or an [error code](errors.md)."
    return f"{text} One of {quoted(values)}." if values else text


def literal_values(annotation: Any) -> list[str]:
    if isinstance(annotation, str):
        return [annotation]
    return [value for part in get_args(annotation) for value in literal_values(part)]


def routes() -> str:
    document = api_description()
    named = document["components"]["schemas"]
    rows = (
        (
            f"`{method.upper()} {path}`",
            required(operation["summary"], path),
            route_input(operation, named),
            route_output(operation, named),
        )
        for path, operations in document["paths"].items()
        for method, operation in operations.items()
    )
    return table(("Route", "Does", "Takes", "Gives"), rows)


def route_input(operation: Schema, named: Schema) -> str:
    if "requestBody" in operation:
        body = json_body(operation["requestBody"], named)
        needed = {name: name in body["required"] for name in body["properties"]}
    else:
        query = (each for each in operation["parameters"] if each["in"] == "query")
        needed = {each["name"]: each["required"] for each in query}
    return quoted(name if is_needed else f"{name}?" for name, is_needed in needed.items())


def route_output(operation: Schema, named: Schema) -> str:
    status = min(operation["responses"])
    reply = operation["responses"][status]
    if "content" not in reply:
        return str(status)
    return f"{status}: {quoted(json_body(reply, named)['properties'])}"


def json_body(message: Schema, named: Schema) -> Schema:
    reference = message["content"]["application/json"]["schema"]["$ref"]
    return dict(named[reference.rpartition("/")[2]])


def tool(name: str) -> str:
    call = TOOLS[name].call
    described = matched(call.__struct_fields__, meanings()["tools"].get(name, {}))
    rows = ((f"`{each.name}`", *typed_field(each), described[each.name]) for each in fields(call))
    return paragraphs(
        class_docstring(call),
        table(("Argument", "Type", "Default", "Meaning"), rows),
        f"The result is `{shape(types.type_info(call.result))}`.",
    )


def shape(kind: types.Type) -> str:
    """The names in a result and in its lists, such as `{hits: [{path, line}], total}`."""
    match kind:
        case types.StructType():
            inner = {each.name: shape(each.type) for each in kind.fields}
            return "{" + ", ".join(f"{n}: {s}" if s else n for n, s in inner.items()) + "}"
        case types.CollectionType() if item := shape(kind.item_type):
            return f"[{item}]"
    return ""


def metrics() -> str:
    rows = (
        (f"`readroom_{name}`", each.kind, quoted(each.labels), required(each.meaning, name))
        for name, each in METRICS.items()
    )
    return table(("Metric", "Type", "Labels", "Meaning"), rows)


def error_groups() -> dict[str, dict[str, str]]:
    """By HTTP status, or by where else the codes appear."""
    groups: dict[str, dict[str, str]] = meanings()["errors"]
    matched(get_args(ErrorCode), {k: v for group in groups.values() for k, v in group.items()})
    return groups


def request_errors() -> str:
    rows = (
        (status, f"`{code}`", text)
        for status, group in error_groups().items()
        if status.isdecimal()
        for code, text in group.items()
    )
    return table(("Status", "Code", "Meaning"), rows)


def other_errors(group: str) -> str:
    rows = ((f"`{code}`", text) for code, text in error_groups()[group].items())
    return table(("Code", "Meaning"), rows)


PARTS: dict[str, Callable[[], str]] = {
    "user commands": partial(commands, for_users=True),
    "operator commands": partial(commands, for_users=False),
    "settings": settings,
    "common fields": common_fields,
    "events": audit_events,
    "reasons": partial(
        vocabulary, ("Reason", "Meaning"), "reasons", reasons.EndReason, reasons.DenialReason
    ),
    "log problems": partial(vocabulary, ("Kind", "Meaning"), "log_problems", inspection.Kind),
    "stop reasons": partial(
        vocabulary, ("`stop_reason`", "Cause"), "stop_reasons", reasons.StopReason
    ),
    "sync failures": partial(vocabulary, ("Cause", "Remedy"), "sync_failures", reasons.SyncFault),
    "notices": partial(vocabulary, ("Code", "Meaning"), "notices", NoticeCode),
    "routes": routes,
    "metrics": metrics,
    "request errors": request_errors,
    "sign-on errors": partial(other_errors, "sign_on"),
    "command errors": partial(other_errors, "commands"),
    **{f"tool {name}": partial(tool, name) for name in TOOLS},
}

if __name__ == "__main__":
    main(prog_name="python -m scripts.reference")
