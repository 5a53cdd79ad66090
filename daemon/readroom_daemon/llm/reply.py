"""Collects a model's streamed reply, and hangs up on one that does not end."""

from collections.abc import AsyncGenerator, Callable, Collection
from contextlib import aclosing

import msgspec

from readroom_daemon.llm.messages import Function, ReplyPart, Totals
from readroom_daemon.llm.parsing import ParsedReply, parse_reply

# A host stops far sooner if it obeys the limit that it is sent. Thinking and calls count too.
REPLY_CHARS = 32_000


class ModelReply:
    """What a model has written so far. It can still be read after `read` has failed."""

    def __init__(self) -> None:
        self.parts = 0
        self.calls: list[Function] = []
        self.totals: Totals | None = None
        """None if the reply broke off."""
        self._room = REPLY_CHARS
        self._text: list[str] = []
        self._thinking: list[str] = []

    @property
    def is_cut(self) -> bool:
        """Whether the reply was ended for its length, by the host or here."""
        return self._room < 0 or bool(self.totals and self.totals.is_cut)

    async def read(
        self,
        parts: AsyncGenerator[ReplyPart, None],
        on_text: Callable[[str], None] = lambda _: None,
    ) -> None:
        async with aclosing(parts):
            async for part in parts:
                self._add(part, on_text)
                if self._room < 0:
                    return
                self.totals = part.totals or self.totals

    def parsed(self, names: Collection[str], files: str) -> ParsedReply:
        """See `parse_reply`. It can be slow, so run it off the event loop."""
        return parse_reply("".join(self._text), "".join(self._thinking), self.calls, names, files)

    def _add(self, part: ReplyPart, on_text: Callable[[str], None]) -> None:
        self.parts += 1
        if part.thinking:
            self._thinking.append(self._fitted(part.thinking))
        if part.text:
            self._text.append(self._fitted(part.text))
            on_text(self._text[-1])
        for call in part.calls:
            self._room -= len(msgspec.json.encode(call))
            if self._room >= 0:
                self.calls.append(call)

    def _fitted(self, text: str) -> str:
        room, self._room = max(self._room, 0), self._room - len(text)
        return text[:room]
