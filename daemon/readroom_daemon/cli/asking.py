"""`readroom login`, `ask`, `chat` and `conversation`."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import click

from readroom_daemon import lazy
from readroom_daemon.cli.display import Display
from readroom_daemon.cli.operator import require_linux, tell
from readroom_daemon.cli.output import json_option, print_json, print_table, visible
from readroom_daemon.cli.piped import piped_attachments, piped_lines
from readroom_daemon.core.errors import ReadroomError

if TYPE_CHECKING:
    from readroom_daemon.cli.client import Client

ref_option = click.option("--ref", help="A branch; with history, also a tag or a commit.")
model_option = click.option("--model", help="One of the models that the operator allows.")


def connect() -> "Client":
    return lazy.client.Client.from_environment()


@click.command()
@click.argument("url")
def login(url: str) -> None:
    """Save a daemon's URL and your token, read from a prompt or stdin."""
    token = os.environ.get("READROOM_TOKEN") or (
        click.prompt("Token", hide_input=True, err=True)
        if sys.stdin.isatty()
        else "".join(piped_lines())
    )
    client = lazy.client.Client(url.rstrip("/"), token.strip())
    name = client.call("GET", "/me")["name"]
    client.save()
    tell(f"Logged in to {client.url} as {name}.")


@click.command()
@click.argument("words", nargs=-1, required=True, metavar='[REPO] "QUESTION"')
@click.option(
    "--path",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Ask about this folder instead, with no daemon and no set-up.",
)
@ref_option
@model_option
@json_option
def ask(
    words: tuple[str, ...], path: Path | None, ref: str | None, model: str | None, as_json: bool
) -> None:
    """Ask one question, and get an answer with its sources. Piped input is attached to it."""
    display = Display(as_json)
    if path is not None:
        if ref is not None:
            raise click.UsageError("--path reads the folder as it is now, so it takes no --ref.")
        require_linux("ask --path")
        question, attachments = " ".join(words), piped_attachments()
        display.answer(lazy.solo.ask_folder(path.resolve(), question, attachments, model, display))
        return
    if len(words) < 2:
        raise click.UsageError('Give a repo and a question: readroom ask REPO "QUESTION"')
    client, attachments = connect(), piped_attachments()
    with client.session({"repo": words[0], "ref": ref, "model": model}, display) as session:
        display.session(session)
        _put(client, session, " ".join(words[1:]), display, attachments)


@click.command()
@click.argument("repo", required=False)
@ref_option
@model_option
@click.option("--resume", metavar="ID", help="Go on with a saved conversation.")
def chat(repo: str | None, ref: str | None, model: str | None, resume: str | None) -> None:
    """Ask questions that follow on from each other. Ctrl-C stops an answer, or leaves."""
    if (repo is None) == (resume is None):
        raise click.UsageError("Give either a repo or --resume ID.")
    client, display = connect(), Display(as_json=False)
    request = {"repo": repo, "ref": ref, "model": model, "conversation": resume}
    with ExitStack() as sessions:
        session = sessions.enter_context(client.session(request, display))
        display.session(session)
        for question in _questions():
            try:
                try:
                    _put(client, session, question, display)
                except ReadroomError as error:
                    if error.code != "session_not_found":
                        raise
                    session = sessions.enter_context(client.session(request, display))
                    display.session_notices(session)
                    _put(client, session, question, display)
            except KeyboardInterrupt:
                display.note("Stopped.")
            except ReadroomError as error:
                if not sys.stdin.isatty():
                    raise
                display.note(f"Error: {error.message}")
            else:
                if session["conversation"]:  # From now on, a session that idles out is resumed.
                    request = {"conversation": session["conversation"], "model": model}


@click.group()
def conversation() -> None:
    """List, read and delete your saved conversations."""


@conversation.command("list")
@click.option("--offset", type=click.IntRange(min=0), default=0, help="Skip the newest so many.")
@json_option
def list_conversations(offset: int, as_json: bool) -> None:
    """List your conversations, the newest first."""
    page = connect().call("GET", f"/conversations?offset={offset}")
    if as_json:
        print_json(page)
        return
    print_table(
        ("ID", "UPDATED", "REPO", "TITLE"),
        (
            (each["id"], each["updated"], each["repo"], each["title"] or "(no longer granted)")
            for each in page["conversations"]
        ),
    )
    if page["next_offset"]:
        tell(f"There are more: add --offset {page['next_offset']}.")


@conversation.command("show")
@click.argument("conversation_id", metavar="ID")
@json_option
def show_conversation(conversation_id: str, as_json: bool) -> None:
    """Print a conversation."""
    transcript = connect().call("GET", f"/conversations/{quote(conversation_id, safe='')}")
    if as_json:
        print_json(transcript)
        return
    for exchange in transcript["exchanges"]:
        attached = "".join(f"\n  (attached: {a['name']})" for a in exchange.get("attachments", ()))
        click.secho(visible(f"> {exchange['question']}{attached}\n"), bold=True)
        Display(as_json=False).answer({"stop_reason": "answered", **exchange})
        click.echo()


@conversation.command("delete")
@click.argument("conversation_id", metavar="ID")
def delete_conversation(conversation_id: str) -> None:
    """Delete a conversation."""
    connect().call("DELETE", f"/conversations/{quote(conversation_id, safe='')}")
    tell("The conversation is deleted.")


def _put(
    client: "Client",
    session: dict[str, Any],
    question: str,
    display: Display,
    attachments: list[dict[str, str]] | None = None,
) -> None:
    body = {"question": question} | ({"attachments": attachments} if attachments else {})
    display.answer(client.follow(f"/sessions/{session['id']}/questions", body, "answer", display))


def _questions() -> Iterator[str]:
    if not sys.stdin.isatty():
        yield from filter(None, map(str.strip, piped_lines()))
        return
    if sys.platform != "win32":  # Its console edits lines by itself.
        _ = lazy.readline  # Importing it gives input() editing and history.
    while True:
        try:
            question = input("\n> ").strip()
        except (EOFError, KeyboardInterrupt):
            return
        if question:
            yield question
