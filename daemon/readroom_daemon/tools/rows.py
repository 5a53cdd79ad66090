"""Text for the model, which can be cut to size without losing track of what it shows."""

from itertools import groupby

from msgspec import Struct

from readroom_daemon.core.spans import merged
from readroom_sandbox.protocol.wire import Span

NOTE_BYTES = 100


class Row(Struct, frozen=True):
    """One line of a rendering, with the line of a file that it shows, if any."""

    text: str
    span: Span | None = None
    resume: str = ""
    """The argument that asks for this row again, should it be cut."""


GAP = Row("")


class Rendering(Struct, frozen=True):
    """A tool's result as text for the model, with a short summary for the user."""

    rows: list[Row]
    summary: str = ""

    @property
    def text(self) -> str:
        return "\n".join(row.text for row in self.rows)

    @property
    def best_last(self) -> str:
        """The passages in reverse, so that the best stands next to the question that follows."""
        runs = groupby(self.rows, key=lambda row: row == GAP)
        blocks = ["\n".join(row.text for row in rows) for is_gap, rows in runs if not is_gap]
        return "\n\n".join(reversed(blocks))

    @property
    def size(self) -> int:
        return len(self.text.encode())

    @property
    def spans(self) -> list[Span]:
        return merged(row.span for row in self.rows if row.span)

    def within(self, size: int) -> "Rendering":
        """The leading rows that fit, and a note on how to get the rest."""
        if self.size <= max(size, NOTE_BYTES):
            return self
        room, count = size - NOTE_BYTES, 0
        while (room := room - len(self.rows[count].text.encode()) - 1) >= 0:
            count += 1
        resume = next((row.resume for row in self.rows[count:] if row.resume), "")
        advice = f"Go on with {resume}." if resume else "Ask for something narrower."
        note = Row(f"[Cut to fit the context. {advice}]", resume=resume)
        return Rendering([*self.rows[:count], note], self.summary)


def incomplete(resume: str) -> Row:
    return Row(f"[Incomplete. Go on with {resume}.]", resume=resume)


def plain(text: str) -> Rendering:
    return Rendering([Row(line) for line in text.split("\n")])
