"""Questions from clients that have no session and cannot take text back."""

import re
from collections.abc import Callable, Sequence

from aiohttp import web
from msgspec.structs import replace

from readroom_daemon.access.authorizer import Scope
from readroom_daemon.answering.answer import Answer, Citation, Queued, Text, ToolStep
from readroom_daemon.api.clients.markdown import inert
from readroom_daemon.api.identity import SERVICE
from readroom_daemon.conversations.attachments import Attachment
from readroom_daemon.conversations.conversation import Conversation, Exchange
from readroom_daemon.core.threads import off_loop
from readroom_daemon.snapshots.snapshot import Progress
from readroom_daemon.store.tokens import Caller
from readroom_daemon.tools.rendering import label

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


async def ask(
    app: web.Application,
    caller: Caller,
    place: tuple[str, str | None],
    question: str,
    progress: ProgressReporter,
    earlier: list[Exchange],
    attachments: Sequence[Attachment] = (),
    notes: tuple[str, ...] = (),
) -> Answer:
    """`place` is a repo and a ref. The answer's text is inert, and ends with its sources."""
    async with app[SERVICE].borrowing.session(caller, *place, progress) as session:
        # Nothing counts as shown, so no earlier exchange can verify a citation.
        history = Conversation(list(earlier))
        answer = await app[SERVICE].questions.ask(
            caller, session.id, question, progress, history, attachments
        )
    return replace(answer, answer=await off_loop(_composed, answer, notes, session.scope))


def _composed(answer: Answer, notes: tuple[str, ...], scope: Scope) -> str:
    notices = [inert(f"*{notice.message}*") for notice in answer.notices]
    sections = [inert(answer.answer), *notices, *notes, _sources(scope, answer.citations)]
    return "\n\n".join(filter(None, sections))


def _sources(scope: Scope, citations: list[Citation]) -> str:
    rows = [f"- `{' '.join(label(each).splitlines())}`{_remark(each)}" for each in citations]
    heading = f"**Sources** ({scope.repo} at {scope.commit[:12]})"
    return inert("\n".join([heading, "", *rows])) if rows else ""


def _remark(citation: Citation) -> str:
    if not citation.verified:
        return " (unverified: the model was not shown these lines)"
    return "" if citation.cited else " (given to the model, not cited)"


def _line_for(event: object) -> str | None:
    match event:
        case Progress():
            return "Building the snapshot."
        case Queued():
            return f"Waiting for the model: number {event.position} in line."
        case ToolStep():
            return f"{event.tool}: {event.error or event.summary}"
        case Text():
            return "The model is writing."
    return None
