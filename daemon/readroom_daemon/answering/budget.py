"""Counts one question's tool calls against its limits. No I/O."""

from typing import Any

import msgspec

from readroom_daemon.core.reasons import StopReason
from readroom_daemon.core.settings import LimitSettings
from readroom_daemon.llm.messages import Function
from readroom_sandbox.protocol.wire import Call

REPEATS = 2
USEFUL_BYTES = 400
RESERVED_BYTES = 300  # For the request to answer.


class CallBudget:
    """How many more calls a question may make, and how long their results may be.

    `room` is always the bytes that the prompt can still take.
    """

    def __init__(self, limits: LimitSettings) -> None:
        self._limits = limits
        self._seen: set[bytes] = set()
        self._calls = 0
        self._repeats = 0
        self._bytes = 0

    @property
    def calls_this_turn(self) -> int:
        return min(self._limits.calls_per_turn, self._limits.calls - self._calls)

    def limit_reached(self, room: int) -> StopReason | None:
        if self._calls >= self._limits.calls:
            return "call_cap"
        if self._calls and self._bytes_left(room) < USEFUL_BYTES:
            return "byte_cap"
        return "repeat_cap" if self._repeats >= REPEATS else None

    def share(self, room: int, waiting: int) -> int:
        """The bytes for the next of so many results. One share is kept for later turns."""
        return max(self._bytes_left(room) // (waiting + 1), USEFUL_BYTES)

    def count_result(self, size: int) -> None:
        self._calls += 1
        self._bytes += size

    def count_if_repeated(self, call: Function | Call[Any]) -> bool:
        """Remembers the call, and says whether it was made before."""
        key = msgspec.json.encode(call, order="sorted")
        repeated = key in self._seen
        self._seen.add(key)
        self._repeats += repeated
        return repeated

    def _bytes_left(self, room: int) -> int:
        return min(room - RESERVED_BYTES, self._limits.result_bytes - self._bytes)
