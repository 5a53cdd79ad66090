"""Every tool that users and the model may call.

The model's schemas, the HTTP routes, the OpenAPI description, the MCP server and the reference
pages all come from this table. A new tool needs its types in `readroom_sandbox.protocol`, its
executor, and one entry here.
"""

from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from readroom_daemon.tools.context import ToolContext
from readroom_daemon.tools.history import run_history
from readroom_daemon.tools.history_rendering import render_history
from readroom_daemon.tools.references_rendering import render_references
from readroom_daemon.tools.rendering import (
    render_definitions,
    render_file,
    render_json,
    render_listing,
    render_passages,
    render_search,
)
from readroom_daemon.tools.rows import Rendering
from readroom_policies.policy import Access
from readroom_sandbox.protocol.history import History
from readroom_sandbox.protocol.references import References
from readroom_sandbox.protocol.tools import FindCode, ListFiles, Outline, ReadFile, SearchCode
from readroom_sandbox.protocol.wire import Call, Result


@dataclass(frozen=True)
class Tool:
    """One entry of the registry."""

    call: type[Call[Any]]
    """The type of its arguments, which also gives its name, its description and its result."""
    render: Callable[[Any, int], Rendering] = render_json
    """Turns a result, and the offset at which its page starts, into text for a model."""
    execute: Callable[[ToolContext, Any], Awaitable[Result]] | None = None
    """For a tool that the daemon has to run. The session's worker runs all others."""
    needs: Callable[[Access], bool] | None = None
    """Whether an access allows it, for a tool that not every grant gives."""


def _by_name(*tools: Tool) -> Mapping[str, Tool]:
    return {tool.call.tool_name(): tool for tool in tools}


# Tools that only some grants allow come last, so that all users' prompts start alike.
TOOLS = _by_name(
    Tool(SearchCode, render_search),
    Tool(ReadFile, render_file),
    Tool(ListFiles, render_listing),
    Tool(FindCode, render_passages),
    Tool(Outline, render_definitions),
    Tool(References, render_references),
    Tool(History, render_history, execute=run_history, needs=Access.has_history),
)


def tools_for(accesses: Collection[Access]) -> dict[str, Tool]:
    """The tools that need no special grant, and those that any of these accesses allows."""
    return {
        name: tool
        for name, tool in TOOLS.items()
        if tool.needs is None or any(map(tool.needs, accesses))
    }
