"""`readroom search`: exact search, ranked search and references, with no model."""

from typing import Any

import click
import msgspec

from readroom_daemon.cli.asking import connect, ref_option
from readroom_daemon.cli.display import Display, place, printable
from readroom_daemon.cli.operator import tell
from readroom_daemon.cli.output import json_option, print_json, visible
from readroom_daemon.cli.references import print_references, reference_arguments
from readroom_daemon.core.hit_lines import lines_of
from readroom_daemon.core.wording import EXTRACTED, counted
from readroom_sandbox.protocol.tools import Hit

_KINDS = "--references, --callers, --callees or --implementations"
_OPTIONS = {
    "find_code": {"query", "max_results", "path"},
    "references": {"query", "max_results", "path", "offset", "kind", "at"},
}


@click.command()
@click.argument("repo")
@click.argument("query")
@click.option("--ranked", is_flag=True, help="Find the best passages for plain words or a symbol.")
@click.option("--references", "kind", flag_value="all", help="Find the uses of the symbol QUERY.")
@click.option("--callers", "kind", flag_value="calls", help="Find its calls.")
@click.option("--callees", "kind", flag_value="callees", help="Find what it calls.")
@click.option(
    "--implementations",
    "kind",
    flag_value="implementations",
    help="Find its subtypes at any depth, or its overrides.",
)
@click.option("--at", metavar="PATH[:LINE]", help="Mean the symbol that is defined or used there.")
@click.option("--regex", is_flag=True, help="Read QUERY as a regular expression.")
@click.option("--case-sensitive", is_flag=True, help="Match upper and lower case as given.")
@click.option("--multiline", "-U", is_flag=True, help="Let a regular expression span lines.")
@click.option("--context", "-C", type=int, help="Show this many lines before and after each match.")
@click.option("--path", help="Search only this folder or glob.")
@click.option("--exclude", multiple=True, help="Skip this folder or glob. Can be repeated.")
@click.option("--language", help="Search only this language or extension.")
@click.option("--max-results", "-n", type=int, help="How many to show.")
@click.option("--offset", type=int, help="Skip this many matching lines.")
@ref_option
@json_option
def search(repo: str, ranked: bool, ref: str | None, as_json: bool, **options: Any) -> None:
    """Search a repo for exact text, for passages or for references. No model is involved."""
    given = {k: v for k, v in options.items() if v not in (None, ()) and v is not False}
    tool = "find_code" if ranked else "references" if "kind" in given else "search_code"
    _check_options(tool, given)
    arguments = reference_arguments(given) if tool == "references" else given
    client = connect()
    display = Display(as_json)
    with client.session({"repo": repo, "ref": ref}, display) as session:
        display.session_notices(session)
        result = client.call("POST", f"/sessions/{session['id']}/tools/{tool}", arguments)
        if as_json:
            print_json(result | {"notices": session.get("notices", [])})
            return
        if tool == "references":
            print_references(result)
        elif not result["hits"]:
            matches = counted(total := result.get("total", 0), "matching line")
            tell(f"--offset is past the {matches}." if total else "Nothing matches.")
        else:
            (_print_passages if ranked else _print_lines)(result)
        _tell_left_out(result)


def _check_options(tool: str, given: dict[str, Any]) -> None:
    if "at" in given and "kind" not in given:
        raise click.UsageError(f"--at needs {_KINDS}.")
    if tool in _OPTIONS and (extra := sorted(given.keys() - _OPTIONS[tool])):
        names = (_KINDS if name == "kind" else f"--{name.replace('_', '-')}" for name in extra)
        mode = "--ranked" if tool == "find_code" else "A search for references"
        raise click.UsageError(f"{mode} takes no {', '.join(names)}.")


def _tell_left_out(result: dict[str, Any]) -> None:
    is_empty = not (result.get("hits") or result.get("references"))
    if (left_out := result.get("left_out")) and (left_out["notable"] or is_empty):
        tell(visible(left_out["message"]))


def _print_passages(result: dict[str, Any]) -> None:
    for hit in result["hits"]:
        click.secho(place(hit), fg="magenta")
        click.echo(visible(hit["text"]) + "\n")


def _print_lines(result: dict[str, Any]) -> None:
    hits = msgspec.convert(result["hits"], list[Hit])
    has_context, following = any(hit.before or hit.after for hit in hits), None
    for line in lines_of(hits):
        if has_context and following not in (None, (line.hit.path, line.number)):
            click.echo("--")
        following = line.hit.path, line.number + 1
        sign, mark = ":" if line.is_match else "-", f" ({EXTRACTED})" * line.hit.extracted
        where = f"{printable(line.hit.path)}{sign}{line.number}{mark}"
        click.echo(f"{click.style(where, fg='magenta')}{sign}{visible(line.text)}")
    if not result["complete"]:
        tell(f"{result['total']:,} lines match. For more, add --offset {result['next_offset']}.")
