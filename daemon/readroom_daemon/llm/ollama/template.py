"""Makes up for what a model's chat template leaves out of the prompt, or garbles.

Ollama renders a sample conversation, and whatever is missing from the result is from then on sent
in a form that the template does show. No model is changed, and no template's source is parsed.
"""

import json
from collections.abc import Awaitable, Callable
from enum import Enum

from msgspec import Struct
from msgspec.structs import replace

from readroom_daemon.llm.messages import Function, Message, ToolCall, ToolSchema

Render = Callable[[list[Message], list[ToolSchema]], Awaitable[str]]

# The notation is the one that most models were trained on. `written_calls` reads the others too.
TOOLS_TEXT = """

# Tools

These are the functions that you can call:
<tools>
{schemas}
</tools>

To call one, write its name and arguments as JSON between these tags:
<tool_call>
{{"name": "function_name", "arguments": {{"parameter": "value"}}}}
</tool_call>"""


class PromptPart(Enum):
    """What a template can lose."""

    SYSTEM = "the instructions"
    SCHEMAS = "the tool schemas"
    QUESTION = "the question"
    CALLS = "earlier tool calls"
    COMMENTED_CALLS = "calls that came with commentary"
    RESULTS = "tool results"


class Layout(Struct, frozen=True):
    """How to arrange a request for one template. A conversation that only grows still does so."""

    lost: frozenset[PromptPart] = frozenset()
    keeps_tools: bool = False
    """Sends the tools even when it writes them in, as a built-in parser may check calls by them."""

    def arrange(
        self, messages: list[Message], tools: list[ToolSchema]
    ) -> tuple[list[Message], list[ToolSchema]]:
        """`messages` starts with the system prompt and a user's message."""
        system, first, *rest = messages
        if tools and PromptPart.SCHEMAS in self.lost:
            schemas = "\n".join(json.dumps(tool, ensure_ascii=False) for tool in tools)
            system = replace(system, content=system.content + TOOLS_TEXT.format(schemas=schemas))
            tools = tools if self.keeps_tools else []
        if PromptPart.SYSTEM in self.lost:
            first = replace(first, content=f"{system.content}\n\n{first.content}")
            system = replace(system, content="")  # With none, Ollama would add the Modelfile's.
        return [system, first, *map(self._visible, rest)], tools

    def _visible(self, message: Message) -> Message:
        if message.role == "tool" and PromptPart.RESULTS in self.lost:
            return Message("user", f"<tool_response>\n{message.content}\n</tool_response>")
        kind = PromptPart.COMMENTED_CALLS if message.content else PromptPart.CALLS
        if message.tool_calls and kind in self.lost:
            text = "\n".join([message.content, *map(_written, message.tool_calls)])
            return replace(message, content=text.lstrip(), tool_calls=[])
        return message


def _written(call: ToolCall) -> str:
    fields = {"name": call.function.name, "arguments": call.function.arguments}
    return f"<tool_call>\n{json.dumps(fields, ensure_ascii=False)}\n</tool_call>"


SAMPLE_TOOL = {
    "type": "function",
    "function": {
        "name": "sample_tool",
        "description": "sample-purpose",
        "parameters": {
            "type": "object",
            "properties": {"key": {"type": "string", "description": "sample-parameter"}},
            "required": ["key"],
        },
    },
}
SAMPLE_OPENING = [Message("system", "sample-system"), Message("user", "sample-question")]
_SAMPLE_TURNS = [
    Message("assistant", "sample-answer"),
    Message("user", "sample-follow-up"),
    Message(
        "assistant", "", tool_calls=[ToolCall("1", Function("sample_tool", {"key": "call-one"}))]
    ),
    Message("tool", "result-one", call_id="1"),
    Message(
        "assistant",
        "sample-commentary",
        tool_calls=[ToolCall("2", Function("sample_tool", {"key": "call-two"}))],
    ),
    Message("tool", "result-two", call_id="2"),
]
_GO_STRUCT = "<nil>"  # Go prints a schema's empty fields so, when a template omits `json`.


async def learn_layout(render: Render, *, with_tools: bool, has_parser: bool) -> Layout:
    """Looks again after each remedy, since a template may show results only beside its tools."""
    layout = Layout(keeps_tools=has_parser)
    while (lost := await lost_parts(render, layout, with_tools=with_tools)) - layout.lost:
        layout = replace(layout, lost=layout.lost | lost)
    # Schemas that are lost even when written in have a garbled copy beside them.
    return replace(layout, keeps_tools=False) if PromptPart.SCHEMAS in lost else layout


async def lost_parts(render: Render, layout: Layout, *, with_tools: bool) -> set[PromptPart]:
    """What the model would not get, on a question's first turn or on a later one."""
    tools = [SAMPLE_TOOL] if with_tools else []
    turns = _SAMPLE_TURNS if with_tools else _SAMPLE_TURNS[:2]
    first = await render(*layout.arrange(SAMPLE_OPENING, tools))
    later = await render(*layout.arrange(SAMPLE_OPENING + turns, tools))
    # What comes after the first question moves with each new one, which defeats Ollama's cache.
    openings = [prompt.partition("sample-question")[0] for prompt in (first, later)]
    shown = {
        PromptPart.SYSTEM: all("sample-system" in opening for opening in openings),
        PromptPart.QUESTION: "sample-question" in first and "sample-follow-up" in later,
    }
    if with_tools:
        shown |= {
            PromptPart.SCHEMAS: all(map(_shows_schema, openings)),
            PromptPart.CALLS: "call-one" in later,
            PromptPart.COMMENTED_CALLS: "call-two" in later,
            PromptPart.RESULTS: "result-one" in later and "result-two" in later,
        }
    return {part for part, is_shown in shown.items() if not is_shown}


def _shows_schema(prompt: str) -> bool:
    """A family's own notation, such as XML or TypeScript, is as good as JSON."""
    words = ("sample_tool", "sample-purpose", "sample-parameter")
    return all(word in prompt for word in words) and _GO_STRUCT not in prompt
