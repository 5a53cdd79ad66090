"""`readroom search`: exact or ranked search, with no model."""

from typing import Any

import click

from readroom_daemon.cli.asking import connect, ref_option
from readroom_daemon.cli.display import Display, place
from readroom_daemon.cli.operator import tell
from readroom_daemon.cli.output import json_option, print_json, visible
from readroom_daemon.core.wording import counted


@click.command()
@click.argument("repo")
@click.argument("query")
@click.option("--ranked", is_flag=True, help="Find the best passages for plain words or a symbol.")
@click.option("--regex", is_flag=True, help="Read QUERY as a regular expression.")
@click.option("--case-sensitive", is_flag=True, help="Match upper and lower case as given.")
@click.option("--path", help="Search only this folder or glob.")
@click.option("--max-results", "-n", type=int, help="How many to show.")
@click.option("--offset", type=int, help="Skip this many matching lines.")
@ref_option
@json_option
def search(repo: str, ranked: bool, ref: str | None, as_json: bool, **options: Any) -> None:
    """Search a repo for exact text, or with --ranked for passages. No model is involved."""
    arguments = {k: v for k, v in options.items() if v is not None and v is not False}
    if ranked and arguments.keys() - {"query", "max_results"}:
        raise click.UsageError("--ranked takes no --regex, --case-sensitive, --path or --offset.")
    client, tool = connect(), "find_code" if ranked else "search_code"
    display = Display(as_json)
    with client.session({"repo": repo, "ref": ref}, display) as session:
        display.session_notices(session)
        result = client.call("POST", f"/sessions/{session['id']}/tools/{tool}", arguments)
        if as_json:
            print_json(result | {"notices": session.get("notices", [])})
        elif not result["hits"]:
            matches = counted(total := result.get("total", 0), "matching line")
            tell(f"--offset is past the {matches}." if total else "Nothing matches.")
        else:
            (_print_passages if ranked else _print_lines)(result)


def _print_passages(result: dict[str, Any]) -> None:
    for hit in result["hits"]:
        click.secho(place(hit), fg="magenta")
        click.echo(visible(hit["text"]) + "\n")


def _print_lines(result: dict[str, Any]) -> None:
    for hit in result["hits"]:
        where = place({**hit, "start_line": hit["line"], "end_line": hit["line"]})
        click.echo(f"{click.style(where, fg='magenta')}:{visible(hit['text'])}")
    if not result["complete"]:
        tell(f"{result['total']:,} lines match. For more, add --offset {result['next_offset']}.")
