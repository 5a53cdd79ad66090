"""What a session remembers between questions. It holds no file text but what answers quote."""

from msgspec import Struct, field
from msgspec.structs import replace

from readroom_daemon.conversations.attachments import Attachment
from readroom_sandbox.protocol.tools import MarkedSpan
from readroom_sandbox.protocol.wire import Span


class Citation(MarkedSpan, frozen=True):
    """Lines that an answer rests on."""

    verified: bool
    """These lines were shown to the model in this session."""
    cited: bool
    """The model named these lines or their file. Otherwise they are only what it was given."""


class Exchange(Struct, frozen=True):
    """One question and its answer."""

    question: str
    answer: str
    citations: list[Citation] = field(default_factory=list)
    attachments: list[Attachment] = field(default_factory=list)
    """As much of each as the model was given."""
    commit: str | None = None
    """The version that it was about, if the conversation has since gone on at another."""


class Conversation(Struct, frozen=True):
    """A session's questions and answers so far."""

    exchanges: list[Exchange] = field(default_factory=list)
    shown: list[Span] = field(default_factory=list)
    """Lines that the model has read. Only these verify a citation; exchanges never do."""

    def leaving(self, commit: str) -> "Conversation":
        """For going on at another version, where lines of this one verify no citation."""
        return Conversation(
            [replace(each, commit=each.commit or commit) for each in self.exchanges]
        )

    @property
    def attachments(self) -> list[Attachment]:
        """The latest that were sent, which follow-ups are likely to be about."""
        return next((each.attachments for each in self.exchanges[::-1] if each.attachments), [])
