"""What the agent gives its caller: events while it works, then an answer."""

from typing import Literal

from msgspec import Struct

from readroom_daemon.audit.reasons import StopReason
from readroom_sandbox.protocol.wire import Span


class Citation(Span, frozen=True):
    verified: bool
    """These lines were shown to the model in this session."""
    cited: bool
    """The model named these lines or their file. Otherwise they are only what it was given."""


class Usage(Struct):
    prompt_tokens: int = 0
    output_tokens: int = 0


class Cost(Struct):
    """What a question has cost so far. The caller keeps it, so it outlives a cancellation."""

    usage: Usage
    turns: int = 0
    model_seconds: float = 0
    queue_seconds: float = 0


NoticeCode = Literal[
    "partial_view", "sync_failing", "branch_moved", "version_replaced", "attachment_cut"
]


class Notice(Struct, frozen=True):
    """Something that limits what a session or an answer can show."""

    code: NoticeCode
    message: str


class Answer(Struct, frozen=True):
    answer: str
    citations: list[Citation]
    stop_reason: StopReason
    turns: int
    usage: Usage
    notices: list[Notice] = []


class Queued(Struct, frozen=True):
    position: int
    estimate_seconds: float | None


class ToolStep(Struct, frozen=True):
    tool: str
    summary: str
    sources: list[Span]
    error: str | None = None


class Text(Struct, frozen=True):
    text: str


class Retract(Struct, frozen=True):
    """The text streamed so far was not the answer."""


AnswerEvent = Queued | ToolStep | Text | Retract

EVENT_NAMES: dict[type[AnswerEvent], str] = {
    Queued: "queued",
    ToolStep: "tool",
    Text: "text",
    Retract: "retract",
}
