"""Answers and progress as Markdown, for clients that cannot take streamed text back."""

import re
from collections.abc import Callable

from aiohttp import web
from msgspec.structs import replace

from readroom_daemon.access.scope import Scope
from readroom_daemon.answering.answer import Answer, Text, ToolStep
from readroom_daemon.answering.sessionless import SessionlessClients
from readroom_daemon.api.clients.markdown import inert
from readroom_daemon.conversations.conversation import Citation
from readroom_daemon.core.threads import off_loop
from readroom_daemon.core.wording import EXTRACTED
from readroom_daemon.llm.queue import Queued
from readroom_daemon.snapshots.snapshot import BuildProgress
from readroom_daemon.tools.rendering import label

CLIENTS = web.AppKey("clients", SessionlessClients)
SOURCES_HEADING = re.compile(r"\*\*Sources\*\* \(\S+ at [0-9a-f]{12}\)")


class ProgressReporter:
    """Tells of progress in lines of Markdown. Drafts are held back, as they may be discarded."""

    def __init__(self, tell: Callable[[str], None]) -> None:
        self._tell = tell
        self._last = ""

    def __call__(self, event: object) -> None:
        if (line := _line_for(event)) and line != self._last:
            self._last = line
            self._tell(inert(" ".join(line.split())))


async def as_markdown(answer: Answer, scope: Scope, notes: tuple[str, ...] = ()) -> Answer:
    """The answer with a text that is inert, and ends with its notices and sources."""
    return replace(answer, answer=await off_loop(_composed, answer, notes, scope))


def _composed(answer: Answer, notes: tuple[str, ...], scope: Scope) -> str:
    notices = [inert(f"*{notice.message}*") for notice in answer.notices]
    sections = [inert(answer.answer), *notices, *notes, _sources(scope, answer.citations)]
    return "\n\n".join(filter(None, sections))


def _sources(scope: Scope, citations: list[Citation]) -> str:
    rows = [f"- `{' '.join(label(each).splitlines())}`{_remarks(each)}" for each in citations]
    heading = f"**Sources** ({scope.repo} at {scope.commit[:12]})"
    return inert("\n".join([heading, "", *rows])) if rows else ""


def _remarks(citation: Citation) -> str:
    return f" ({EXTRACTED})" * citation.extracted + _standing(citation)


def _standing(citation: Citation) -> str:
    if not citation.verified:
        return " (unverified: the model was not shown these lines)"
    return "" if citation.cited else " (given to the model, not cited)"


def _line_for(event: object) -> str | None:
    match event:
        case BuildProgress():
            return "Building the snapshot."
        case Queued():
            return f"Waiting for the model: number {event.position} in line."
        case ToolStep():
            return f"{event.tool}: {event.error or event.summary}"
        case Text():
            return "The model is writing."
    return None
