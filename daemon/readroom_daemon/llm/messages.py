"""Messages to and from a model, in a form that belongs to no model host.

A backend turns these into its own wire format. Nothing else in the daemon knows that format.
"""

from typing import Any, Literal

from msgspec import Struct, field

ToolSchema = dict[str, Any]
"""A tool's name, description and parameters, as the JSON that chat models are trained on."""


class Function(Struct, frozen=True):
    """A tool's name and arguments as the model wrote them. Neither is checked yet."""

    name: str = ""
    arguments: Any = None


class ToolCall(Struct, frozen=True):
    """A call in a prompt. Its result names it by `id`."""

    id: str
    function: Function


class Message(Struct, frozen=True, omit_defaults=True):
    """One message of a prompt."""

    role: Literal["system", "user", "assistant", "tool"]
    content: str
    thinking: str = ""
    tool_calls: list[ToolCall] = field(default_factory=list)
    """For the assistant's message. The arguments of each are an object."""
    call_id: str = ""
    """For a tool's result: the earlier call that it answers."""


class Totals(Struct, frozen=True):
    """What a model host reports about a reply that has ended."""

    prompt_tokens: int
    output_tokens: int
    reading_seconds: float
    writing_seconds: float
    is_cut: bool
    """The reply ended because it reached the longest length allowed."""


class ReplyPart(Struct, frozen=True):
    """One piece of a streamed reply. Only the last has `totals`."""

    text: str = ""
    thinking: str = ""
    calls: list[Function] = field(default_factory=list)
    totals: Totals | None = None
