"""Streams a reply to its reader, holding back whatever may turn out to be markup."""

import re
from collections.abc import Collection

from readroom_daemon.answering.answer import Emit, Retract, Text
from readroom_daemon.llm.parsing import THINKING_END, THINKING_START
from readroom_daemon.llm.written_calls import ENVELOPE, MARKER

# The end of the text, while it could still grow into a marker or the start of a call.
_UNDECIDED = re.compile(
    r"""(?:<[^<>\n]{0,60}|\[\w{0,20}|`{1,3}\w{0,12}\s*+\[?\s*+|\[?\s*+\{\s*+(?:"\w{0,12}"?\s*+)?)"""
    r"""(?:\{\s*+(?:"\w{0,12}"?\s*+)?)?\Z"""
)
# No more is held back or read twice. If more was markup after all, it is retracted.
HELD_CHARS = 100


class TextStream:
    """Emits a reply as it arrives. What follows the last `Retract` adds up to the answer."""

    def __init__(self, emit: Emit, names: Collection[str]) -> None:
        self._emit = emit
        self._names = names
        calls = "".join(rf"|\b{re.escape(name)}\s?[({{\[]" for name in names)
        self._markup = re.compile(
            rf"{MARKER.pattern}|{ENVELOPE.pattern}|{THINKING_END.pattern}"
            rf'|<pad>|<unk>|<unused|<\||\{{\s*"type"\s*:\s*"function{calls}'
        )
        self._sent: list[str] = []
        self._held = ""
        self._thinking = False
        self._shut = False

    @property
    def sent(self) -> str:
        return "".join(self._sent)

    def feed(self, piece: str) -> None:
        if self._shut:
            return
        self._held += piece
        if not self._sent and not self._skip_opening():
            return
        self._shut = bool(self._markup.search(self._held))
        if not self._shut:
            decided = max(len(self._held) - HELD_CHARS, 0)
            undecided = _UNDECIDED.search(self._held, decided)
            ready = max(
                len(self._held[: undecided.start() if undecided else None].rstrip()), decided
            )
            self._send(self._held[:ready])
            self._held = self._held[ready:]

    def settle(self, text: str) -> None:
        """Ends a reply. An empty text withdraws it, ready for the next one."""
        if not text.startswith(self.sent):
            self._emit(Retract())
            self._sent.clear()
        self._send(text[len(self.sent) :])
        self._held, self._thinking, self._shut = "", False, False

    def _skip_opening(self) -> bool:
        """Drops leading space and thinking. False while the reply proper has not begun."""
        if self._thinking or THINKING_START.match(self._held.lstrip()):
            end = THINKING_END.search(self._held, 1)  # It looks one character back.
            self._thinking = end is None
            self._held = self._held[end.end() if end else -HELD_CHARS :]
            if self._thinking:
                return False
        self._held = self._held.lstrip()
        return not any(name.startswith(self._held) for name in self._names)

    def _send(self, text: str) -> None:
        if text:
            self._sent.append(text)
            self._emit(Text(text))
