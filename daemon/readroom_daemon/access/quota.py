"""Caps on how many of something may be under way."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from readroom_daemon.core.errors import BusyError, ErrorCode

RETRY_SECONDS = 10


class Quota:
    """Counts what each holder has under way, and refuses a claim past the limit."""

    def __init__(self, code: ErrorCode, message: str) -> None:
        """`message` may hold `{limit}`."""
        self._code = code
        self._message = message
        self.held: Counter[str] = Counter()

    @contextmanager
    def claim(self, limit: int, holder: str = "") -> Iterator[None]:
        if self.held[holder] >= limit:
            raise BusyError(self._code, self._message.format(limit=limit), RETRY_SECONDS)
        self.held[holder] += 1
        try:
            yield
        finally:
            self.held[holder] -= 1
