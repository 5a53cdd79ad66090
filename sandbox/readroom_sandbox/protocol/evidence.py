"""Calls that the daemon makes to a session's worker on its own account, for a question."""

from msgspec import field

from readroom_sandbox.protocol.tools import Passage, Searched
from readroom_sandbox.protocol.wire import Call, Result, Span


class Excerpt(Passage, frozen=True):
    """A passage that is given to the model as evidence."""

    within: str = ""
    """The definitions that it lies inside, such as `Cart.total`."""


class Evidence(Searched, frozen=True):
    """What the model is given to read before its first turn."""

    passages: list[Excerpt]
    overview: list[str] = field(default_factory=list)
    """For a broad question, the paths that best sketch the repository. Folders end in a slash."""

    def spans(self) -> list[Span]:
        return [Span(each.path, each.start_line, each.end_line) for each in self.passages]

    def names(self) -> list[str]:
        return self.overview + super().names()

    def found_something(self) -> bool:
        return bool(self.passages or self.overview)


class GatherEvidence(Call[Evidence], frozen=True, tag="evidence"):
    """Finds the passages that are likeliest to answer a question."""

    result = Evidence
    question: str
    max_chars: int
    earlier: list[str] = field(default_factory=list)
    """The conversation so far, oldest first."""


class KnownLines(Result, frozen=True):
    """For each text that was asked about, whether the snapshot holds it."""

    known: list[bool]


class RecognizeLines(Call[KnownLines], frozen=True, tag="recognize_lines"):
    """Says which of these texts occur in the snapshot, so that pasted code stays out of logs."""

    result = KnownLines
    lines: list[str]
