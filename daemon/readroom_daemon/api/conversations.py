"""Routes for saved conversations. Opening a session resumes one."""

from typing import Annotated

from msgspec import Meta, Struct

from readroom_daemon.api.routing import Context, Routes
from readroom_daemon.conversations.saved import ConversationList, Conversations, Transcript

routes = Routes[Conversations]()


class Page(Struct, frozen=True):
    """Where a page of a list starts."""

    offset: Annotated[int, Meta(ge=0, le=10**9)] = 0


@routes.on("GET", "/api/v1/conversations", takes=Page, gives=ConversationList)
async def list_conversations(
    conversations: Conversations, context: Context[Page]
) -> ConversationList:
    """List the caller's conversations, the newest first."""
    return await conversations.summaries(context.caller, context.input.offset)


@routes.on("GET", "/api/v1/conversations/{id}", gives=Transcript)
async def read_conversation(conversations: Conversations, context: Context[None]) -> Transcript:
    """Read a conversation's questions and answers."""
    return await conversations.transcript(context.caller, context["id"])


@routes.on("DELETE", "/api/v1/conversations/{id}", status=204)
async def delete_conversation(conversations: Conversations, context: Context[None]) -> None:
    """Delete a conversation."""
    await conversations.delete(context.caller, context["id"])
