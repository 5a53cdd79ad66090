"""Limits the CPU time of highlighting and markdown parsing.

A lexer can backtrack for minutes, and the host removes a sandbox that is slow to reply.
"""

import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

CPU_SECONDS = 2.0


class _Spent(BaseException):
    """Not an `Exception`, which a lexer might catch."""


@contextmanager
def within_budget() -> Iterator[None]:
    """Abandons the block when its time is spent, even in the middle of a regular expression."""
    signal.signal(signal.SIGVTALRM, _interrupt)
    with suppress(_Spent):
        signal.setitimer(signal.ITIMER_VIRTUAL, CPU_SECONDS)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def _interrupt(*_: object) -> NoReturn:
    raise _Spent
