"""`readroom audit`: read and check the audit log."""

from typing import TYPE_CHECKING, Any

import click

from readroom_daemon import lazy
from readroom_daemon.cli.output import json_option, print_json, print_table, visible
from readroom_daemon.core.errors import InvalidError, ReadroomError

if TYPE_CHECKING:
    from readroom_daemon.core.home import Home

_COLUMNS = ("time", "user", "event", "repo")
_ONLY_IN_FULL = {*_COLUMNS, "session", "commit", "digest", "arguments", "seq", "prev", "mac"}
_PATHS_IN_A_ROW = 5

_since_option = click.option(
    "--since", metavar="WHEN", help="From this age (12h, 7d) or ISO date or time (UTC) on."
)


@click.group()
def audit() -> None:
    """Show who asked what, and check that the record is intact."""


@audit.command()
@click.option("--user", metavar="NAME", help="Only this user's records. May be a pattern.")
@click.option("--repo", metavar="NAME", help="Only this repository's. May be a pattern.")
@click.option("--path", metavar="PATH", help="Only calls that showed this file, folder or glob.")
@click.option("--event", metavar="NAME", help="Only this event (question.asked) or kind (session).")
@click.option("--text", metavar="WORDS", help="Only questions that hold these words.")
@_since_option
@click.option("--until", metavar="WHEN", help="Up to this age or time, or through this date.")
@click.option(
    "--limit",
    type=click.IntRange(1, 10**9),
    default=100,
    show_default=True,
    help="The most records to print.",
)
@json_option
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV that is safe in a spreadsheet.")
def show(
    since: str | None, until: str | None, limit: int, as_json: bool, as_csv: bool, **terms: Any
) -> None:
    """List records, newest first. Letter case is ignored."""
    if as_json and as_csv:
        raise InvalidError("invalid_options", "Give either --json or --csv, not both.")
    wanted = lazy.audit_query.Filter(
        since=lazy.audit_times.parse_since(since) if since else None,
        until=lazy.audit_times.parse_until(until) if until else None,
        **terms,
    )
    found = lazy.audit_query.search(_home(), wanted, limit)
    if as_json:
        print_json(found)
    elif as_csv:
        rows = lazy.audit_export.to_csv(found.records).split("\r\n")
        click.echo("\r\n".join(map(visible, rows)).encode(), nl=False)
    else:
        print_table([*map(str.upper, _COLUMNS), "DETAILS"], map(_row, found.records))
    if found.hint:
        click.echo(visible(found.hint), err=True)
    if not found.complete:
        click.echo(f"These are the newest {limit:,}. Raise --limit for older ones.", err=True)


@audit.command()
@_since_option
@json_option
def usage(since: str | None, as_json: bool) -> None:
    """Sum questions, tool calls and model use by day, user and repository."""

    rows = lazy.audit_query.usage(_home(), lazy.audit_times.parse_since(since) if since else None)
    if as_json:
        print_json({"usage": rows})
    else:
        print_table(
            [name.upper() for name in lazy.audit_query.UsageRow.__struct_fields__],
            map(lazy.msgspec.structs.astuple, rows),
        )


@audit.command()
@json_option
def verify(as_json: bool) -> None:
    """Check every record. Exits non-zero if the log was tampered with."""
    result = lazy.audit_verify.verify(_home())
    if as_json:
        print_json(result)
    elif result.problems:
        print_table(
            ["PROBLEM", "FILE", "LINE", "COUNT", "DETAILS"],
            [(p.kind, p.file, p.line, p.count, p.message) for p in result.problems],
        )
    if not result.ok:
        raise ReadroomError(
            "audit_tampered",
            "The audit log is not as Readroom wrote it. Keep a copy of the home as evidence, and "
            "compare the places listed with a backup.",
        )
    if not as_json:
        click.echo(f"The audit log is intact. Records checked: {result.records:,}.")


def _home() -> "Home":
    home = lazy.home.Home.from_environment()
    home.require()
    return home


def _row(record: dict[str, Any]) -> list[object]:
    details = (
        f"{name}={_brief(value)}"
        for name, value in record.items()
        if name not in _ONLY_IN_FULL and value is not None
    )
    time = str(record.get("time"))[:19] + "Z"
    return [time, *map(record.get, _COLUMNS[1:]), " ".join(details)]


def _brief(value: object) -> str:
    if not isinstance(value, list):
        return repr(value) if isinstance(value, str) and " " in value else str(value)
    items = [_place(item) for item in value[:_PATHS_IN_A_ROW]]
    more = len(value) - len(items)
    return ",".join(items) + (f" (+{more} more)" if more else "")


def _place(item: object) -> str:
    match item:
        case {"path": path, "start_line": start, "end_line": end}:
            return f"{path}:{start}-{end}"
    return str(item)
