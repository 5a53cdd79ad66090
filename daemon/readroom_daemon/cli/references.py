"""The part of `readroom search` that asks for references and prints them."""

from typing import Any

import click

from readroom_daemon.cli.display import printable
from readroom_daemon.cli.operator import tell
from readroom_daemon.cli.output import visible
from readroom_daemon.core.wording import EXTRACTED, tally


def reference_arguments(options: dict[str, Any]) -> dict[str, Any]:
    """`--path` narrows the results, as in other searches. The tool's own `path` is `--at`."""
    names = {"query": "symbol", "path": "under", "at": "path"}
    arguments = {names.get(name, name): value for name, value in options.items()}
    path, _, line = options.get("at", "").rpartition(":")
    return arguments | ({"path": path, "line": line} if path and line.isdecimal() else {})


def print_references(result: dict[str, Any]) -> None:
    """Only the references go to standard output, one to a line, as grep's would."""
    for each in result["definitions"]:
        tell(visible(f"Defined at {each['path']}:{each['line']}: {each['signature'].strip()}"))
    for each in result["references"]:
        where = click.style(f"{printable(each['path'])}:{each['line']}", fg="magenta")
        label = click.style(f"[{visible(_label(each))}]", dim=True)
        click.echo(f"{where}: {label} {visible(each['text'].strip())}")
    more = f" For more, add --offset {result['next_offset']}." if result["next_offset"] else ""
    tell(f"{tally(result['total'], result['total_certain'])}.{more}")
    for note in result["notes"]:
        tell(visible(note))


def _label(reference: dict[str, Any]) -> str:
    words = ["possible" * (not reference["certain"]), reference["kind"]]
    if callee := reference.get("callee"):
        words.append(f"of {callee}")
    elif reference["within"] and reference["kind"] != "implementation":
        words.append(f"in {reference['within']}")
    return " ".join(filter(None, words)) + f", {EXTRACTED}" * ("extracted" in reference)
