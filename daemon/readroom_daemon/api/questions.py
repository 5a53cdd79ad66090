"""The route for asking a question. `docs/architecture.md` follows one from here."""

from typing import Annotated

from msgspec import Meta, Struct

from readroom_daemon.answering.answer import EVENT_NAMES, Answer
from readroom_daemon.answering.questions import Questions
from readroom_daemon.api.routing import Context, Routes
from readroom_daemon.conversations.attachments import MOST_ATTACHMENTS, Attachment

routes = Routes[Questions]()


class QuestionRequest(Struct, frozen=True, forbid_unknown_fields=True):
    """A question, with any text that is sent along with it."""

    question: str
    attachments: Annotated[list[Attachment], Meta(max_length=MOST_ATTACHMENTS)] = []


@routes.on(
    "POST",
    "/api/v1/sessions/{id}/questions",
    takes=QuestionRequest,
    gives=Answer,
    events={**EVENT_NAMES, Answer: "answer"},
)
async def ask(questions: Questions, context: Context[QuestionRequest]) -> Answer:
    """Ask a question. Disconnecting stops it."""
    return await questions.ask(
        context.caller,
        context["id"],
        context.input.question,
        context.emit,
        attachments=context.input.attachments,
    )
