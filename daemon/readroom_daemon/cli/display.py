"""Shows a question's progress on stderr, and its answer on stdout."""

import sys
from typing import Any

import click

from readroom_daemon.cli.output import print_json, visible
from readroom_daemon.core.wording import EXTRACTED, counted

CLEAR_LINE = "\r\x1b[K"
STEP_SOURCES = 4


class Display:
    """Prints one command's events, notices and answers."""

    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        # Streamed text can be taken back, so a pipe gets only the final answer.
        self._streams = sys.stdout.isatty() and not as_json
        self._streamed = ""
        self._status = ""
        self._told: set[str] = set()

    def __call__(self, event: str, data: Any) -> None:
        if event == "progress":
            self._progress(data["files_done"], data["files_total"])
        elif event == "queued":
            estimate = data["estimate_seconds"]
            wait = f", about {estimate:.0f} s" if estimate else ""
            self._show_status(f"Waiting for the model: number {data['position']} in line{wait}")
        elif event == "tool":
            self._step(data)
        elif event == "text" and self._streams:
            self._clear_status()
            self._streamed += data["text"]
            click.echo(visible(data["text"]), nl=False)
        elif event == "retract":
            self._withdraw()

    def session(self, session: dict[str, Any]) -> None:
        left_out = ", ".join(
            f"{count:,} {reason.replace('_', ' ')}" for reason, count in session["left_out"].items()
        )
        self.note(
            f"{session['repo']} at {session['commit'][:12]}: {counted(session['files'], 'file')}"
            + (f" (left out: {left_out})" if left_out else "")
        )
        self.session_notices(session)

    def session_notices(self, session: dict[str, Any]) -> None:
        self._told.discard("version_replaced")  # A new session may have replaced it again.
        self._notices(session)

    def _notices(self, holder: dict[str, Any]) -> None:
        """Those of a session or an answer. What holds for a whole session is said once."""
        for notice in holder.get("notices", ()):
            if notice["code"] not in self._told or notice["code"] == "attachment_cut":
                self._told.add(notice["code"])
                self.note(f"Note: {notice['message']}")

    def answer(self, answer: dict[str, Any]) -> None:
        self._clear_status()
        if self._as_json:
            print_json(answer)
            return
        text, shown = answer["answer"], self._streamed.strip()
        if not text.startswith(shown):
            self._withdraw()
            shown = ""
        self._streamed = ""
        click.echo(visible(text.removeprefix(shown)))
        _print_sources(answer["citations"])
        self._notices(answer)
        if answer["stop_reason"] != "answered":
            self.note(f"A limit cut this answer short: {answer['stop_reason']}.")

    def note(self, text: str) -> None:
        self._clear_status()
        if self._streamed and not self._streamed.endswith("\n"):
            click.echo()
        self._streamed = ""
        click.secho(visible(text), err=True, dim=True)

    def _withdraw(self) -> None:
        if self._streamed:
            self.note("(The text above was not the answer.)")

    def _step(self, step: dict[str, Any]) -> None:
        paths = list(dict.fromkeys(source["path"] for source in step["sources"]))
        more = f" and {len(paths) - STEP_SOURCES} more" if len(paths) > STEP_SOURCES else ""
        outcome = step["error"] or ", ".join(paths[:STEP_SOURCES]) + more
        line = f"· {step['tool']} {step['summary']}" + (f" → {outcome}" if outcome else "")
        self.note(line.replace("\n", r"\n"))

    def _progress(self, done: int, total: int) -> None:
        counts = f": {done:,} of {total:,} files" if total and sys.stderr.isatty() else ""
        self._show_status(f"Building the snapshot{counts}")

    def _show_status(self, status: str) -> None:
        if sys.stderr.isatty():
            click.echo(CLEAR_LINE + status, err=True, nl=False)
        elif status != self._status:
            click.echo(status, err=True)
        self._status = status

    def _clear_status(self) -> None:
        if self._status and sys.stderr.isatty():
            click.echo(CLEAR_LINE, err=True, nl=False)
        self._status = ""


def place(span: dict[str, Any]) -> str:
    start, end = span["start_line"], span["end_line"]
    lines = start if start == end else f"{start}-{end}"
    mark = f" ({EXTRACTED})" if span.get("extracted") else ""
    return f"{printable(span['path'])}:{lines}{mark}"


def printable(path: str) -> str:
    return visible(path).replace("\n", r"\n")


def _print_sources(citations: list[dict[str, Any]]) -> None:
    for cited, heading in ((True, "Sources"), (False, "Sources (given to the model, not cited)")):
        if listed := [each for each in citations if each["cited"] == cited]:
            click.secho(f"\n{heading}:", bold=True)
            for each in listed:
                doubt = "" if each["verified"] else "  unverified: the model was not shown this"
                click.echo(f"  {place(each)}{click.style(doubt, fg='yellow')}")
