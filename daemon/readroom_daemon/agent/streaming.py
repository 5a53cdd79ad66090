"""Streams a reply to its reader, holding back whatever may turn out to be markup."""

import re
from collections.abc import Callable, Collection

from readroom_daemon.agent.answer import Event, Retract, Text
from readroom_daemon.agent.markup import ENVELOPE, MARKER
from readroom_daemon.agent.recovery import THINKING_END, THINKING_START

# The end of the text, while it could still grow into a marker or the start of a call.
_UNDECIDED = re.compile(
    r"""(?:<[^<>\n]{0,60}|\[\w{0,20}|`{1,3}\w{0,12}\s*\[?\s*|\[?\s*\{\s*(?:"\w{0,12}"?\s*)?)"""
    r"""(?:\{\s*(?:"\w{0,12}"?\s*)?)?\Z"""
)


class TextStream:
    """What is sent after the last `Retract` always adds up to the text given to `settle`."""

    def __init__(self, emit: Callable[[Event], None], names: Collection[str]) -> None:
        self._emit = emit
        self._names = names
        calls = "".join(rf"|\b{re.escape(name)}\s?[({{\[]" for name in names)
        self._markup = re.compile(
            rf"{MARKER.pattern}|{ENVELOPE.pattern}|{THINKING_END.pattern}"
            rf'|<pad>|<unk>|<unused|<\||\{{\s*"type"\s*:\s*"function{calls}'
        )
        self.sent = ""
        self._held = ""
        self._shut = False

    def feed(self, piece: str) -> None:
        if self._shut:
            return
        self._held += piece
        if not self.sent and not self._skip_opening():
            return
        self._shut = bool(self._markup.search(self._held))
        if not self._shut:
            undecided = _UNDECIDED.search(self._held)
            ready = self._held[: undecided.start() if undecided else None].rstrip()
            self._held = self._held[len(ready) :]
            self._send(ready)

    def settle(self, text: str) -> None:
        """Ends a reply. An empty text withdraws it, ready for the next one."""
        if not text.startswith(self.sent):
            self._emit(Retract())
            self.sent = ""
        self._send(text[len(self.sent) :])
        self._held, self._shut = "", False

    def _skip_opening(self) -> bool:
        """Drops leading space and thinking. False while the reply proper has not begun."""
        if THINKING_START.match(self._held):
            end = THINKING_END.search(self._held)
            if end is None:
                return False
            self._held = self._held[end.end() :]
        self._held = self._held.lstrip()
        return not any(name.startswith(self._held) for name in self._names)

    def _send(self, text: str) -> None:
        if text:
            self.sent += text
            self._emit(Text(text))
