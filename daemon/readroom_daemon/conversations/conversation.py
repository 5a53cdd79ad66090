"""What a session remembers between questions. Of files it holds only what it quotes."""

from collections.abc import Iterable, Iterator

from msgspec import Struct, field
from msgspec.structs import replace

from readroom_daemon.answering.answer import Citation
from readroom_daemon.conversations.attachments import Attachment
from readroom_sandbox.protocol.wire import Span


class Exchange(Struct, frozen=True):
    question: str
    answer: str
    citations: list[Citation] = field(default_factory=list)
    attachments: list[Attachment] = field(default_factory=list)
    """As much of each as the model was given."""
    commit: str | None = None
    """The version that it was about, if the conversation has since gone on at another."""


class Conversation(Struct):
    exchanges: list[Exchange] = field(default_factory=list)
    shown: list[Span] = field(default_factory=list)
    """Lines that the model has read. Only these verify a citation; exchanges never do."""

    def leave(self, commit: str) -> None:
        """For going on at another version, where lines of this one verify no citation."""
        self.exchanges = [replace(each, commit=each.commit or commit) for each in self.exchanges]
        self.shown = []

    @property
    def attachments(self) -> list[Attachment]:
        """The latest that were sent, which follow-ups are likely to be about."""
        return next((each.attachments for each in self.exchanges[::-1] if each.attachments), [])


def by_path(spans: Iterable[Span]) -> dict[str, list[Span]]:
    """Files keep the order in which they first came."""
    files: dict[str, list[Span]] = {}
    for span in spans:
        files.setdefault(span.path, []).append(span)
    return files


def merged(spans: Iterable[Span]) -> list[Span]:
    """Joins spans that touch."""
    return [span for path, parts in by_path(spans).items() for span in _joined(path, parts)]


def _joined(path: str, spans: list[Span]) -> Iterator[Span]:
    (first, last), *rest = sorted((span.start_line, span.end_line) for span in spans)
    for start, end in rest:
        if start > last + 1:
            yield Span(path, first, last)
            first = start
        last = max(last, end)
    yield Span(path, first, last)
