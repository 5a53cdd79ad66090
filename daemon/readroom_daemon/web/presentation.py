"""Routes by which the web app has a session's sandbox colour code and parse markdown."""

from typing import Any

from readroom_daemon.api.routing import Context, Routes
from readroom_sandbox.protocol.presentation import (
    Colours,
    Highlight,
    MarkdownDocument,
    RenderMarkdown,
)
from readroom_sandbox.protocol.wire import Call, R

routes = Routes()


@routes.on("POST", "/api/v1/sessions/{id}/highlight", takes=Highlight, gives=Colours)
async def highlight(context: Context[Highlight]) -> Colours:
    """Give the syntax colours of some lines of a file."""
    return await _present(context, context.input)


@routes.on("POST", "/api/v1/sessions/{id}/markdown", takes=RenderMarkdown, gives=MarkdownDocument)
async def markdown(context: Context[RenderMarkdown]) -> MarkdownDocument:
    """Parse markdown into elements that hold no link, image or HTML."""
    return await _present(context, context.input)


async def _present(context: Context[Any], call: Call[R]) -> R:
    """Authorized and recorded as a tool call is."""
    session = await context.service.sessions.get(context.caller, context["id"])
    return await context.service.tools.run(session, call)
