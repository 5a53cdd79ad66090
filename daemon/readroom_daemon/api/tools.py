"""Routes that run something in a session's sandbox, with no model involved."""

from typing import Any

from readroom_daemon.api.routing import Context, Routes
from readroom_daemon.tools.runner import ToolRunner
from readroom_sandbox.protocol.presentation import (
    Colours,
    Highlight,
    MarkdownDocument,
    RenderMarkdown,
)
from readroom_sandbox.protocol.wire import Result

routes = Routes[ToolRunner]()


@routes.on("POST", "/api/v1/sessions/{id}/tools/{tool}", takes=dict[str, Any], gives=Result)
async def call_tool(tools: ToolRunner, context: Context[dict[str, Any]]) -> Result:
    """Run a tool, with no model involved."""
    return await tools.call(context.caller, context["id"], context["tool"], context.input)


@routes.on("POST", "/api/v1/sessions/{id}/highlight", takes=Highlight, gives=Colours)
async def highlight(tools: ToolRunner, context: Context[Highlight]) -> Colours:
    """Give the syntax colours of some lines of a file."""
    return await tools.present(context.caller, context["id"], context.input)


@routes.on("POST", "/api/v1/sessions/{id}/markdown", takes=RenderMarkdown, gives=MarkdownDocument)
async def markdown(tools: ToolRunner, context: Context[RenderMarkdown]) -> MarkdownDocument:
    """Parse markdown into elements that hold no link, image or HTML."""
    return await tools.present(context.caller, context["id"], context.input)
