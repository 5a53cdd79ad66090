"""A question, the events that are sent while it is worked on, its answer and its cost."""

from collections.abc import Callable

from msgspec import Struct

from readroom_daemon.conversations.attachments import Attachment
from readroom_daemon.conversations.conversation import Citation, Conversation
from readroom_daemon.core.notice import Notice
from readroom_daemon.core.reasons import StopReason
from readroom_daemon.llm.queue import Queued
from readroom_sandbox.protocol.wire import Span


class Question(Struct, frozen=True):
    """Everything that an answer depends on, besides the repo and the model's replies."""

    user: str
    text: str
    model: str
    conversation: Conversation
    """What came before it."""
    attachments: list[Attachment] = []
    notices: list[Notice] = []
    """What limits the session. The answer repeats them."""


class Usage(Struct, frozen=True):
    """The tokens that the model read and wrote."""

    prompt_tokens: int = 0
    output_tokens: int = 0


class Cost(Struct, frozen=True):
    """What a question, or one step of it, has used."""

    usage: Usage = Usage()
    turns: int = 0
    model_seconds: float = 0
    queue_seconds: float = 0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(
            usage=Usage(
                prompt_tokens=self.usage.prompt_tokens + other.usage.prompt_tokens,
                output_tokens=self.usage.output_tokens + other.usage.output_tokens,
            ),
            turns=self.turns + other.turns,
            model_seconds=self.model_seconds + other.model_seconds,
            queue_seconds=self.queue_seconds + other.queue_seconds,
        )


class Answer(Struct, frozen=True):
    """The text that answers a question, with its citations."""

    answer: str
    citations: list[Citation]
    stop_reason: StopReason
    turns: int
    usage: Usage
    notices: list[Notice] = []


class ToolStep(Struct, frozen=True):
    """An event: a tool was called, and showed the model these lines."""

    tool: str
    summary: str
    sources: list[Span]
    error: str | None = None


class Text(Struct, frozen=True):
    """An event: the next piece of the answer."""

    text: str


class Retract(Struct, frozen=True):
    """An event: the text streamed so far was not the answer."""


AnswerEvent = Queued | ToolStep | Text | Retract
Emit = Callable[[AnswerEvent], None]

EVENT_NAMES: dict[type[AnswerEvent], str] = {
    Queued: "queued",
    ToolStep: "tool",
    Text: "text",
    Retract: "retract",
}
