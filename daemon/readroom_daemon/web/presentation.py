"""Routes by which the web app has a session's sandbox colour code and parse markdown."""

from readroom_daemon.api.routing import Context, Routes
from readroom_daemon.service.presenting import present
from readroom_sandbox.presentation import Colours, Document, Highlight, RenderMarkdown

routes = Routes()


@routes.on("POST", "/api/v1/sessions/{id}/highlight", takes=Highlight, gives=Colours)
async def highlight(context: Context[Highlight]) -> Colours:
    """Give the syntax colours of some lines of a file."""
    return await present(context.service, context.caller, context["id"], context.input)


@routes.on("POST", "/api/v1/sessions/{id}/markdown", takes=RenderMarkdown, gives=Document)
async def markdown(context: Context[RenderMarkdown]) -> Document:
    """Parse markdown into elements that hold no link, image or HTML."""
    return await present(context.service, context.caller, context["id"], context.input)
