"""What a session remembers between questions. It holds no file text beyond the answers."""

from collections.abc import Iterable

from msgspec import Struct, field

from readroom_daemon.agent.answer import Citation
from readroom_sandbox.protocol import Span


class Exchange(Struct, frozen=True):
    question: str
    answer: str
    citations: list[Citation] = field(default_factory=list)


class Conversation(Struct):
    exchanges: list[Exchange] = field(default_factory=list)
    shown: list[Span] = field(default_factory=list)
    """Lines that the model has read. Only these verify a citation; exchanges never do."""


def merged(spans: Iterable[Span]) -> list[Span]:
    """Joins spans that touch. Files keep the order in which they first came."""
    by_path: dict[str, list[tuple[int, int]]] = {}
    for span in spans:
        by_path.setdefault(span.path, []).append((span.start_line, span.end_line))
    joined: list[Span] = []
    for path, ranges in by_path.items():
        for start, end in sorted(ranges):
            if joined and joined[-1].path == path and start <= joined[-1].end_line + 1:
                last = joined.pop()
                joined.append(Span(path, last.start_line, max(last.end_line, end)))
            else:
                joined.append(Span(path, start, end))
    return joined
