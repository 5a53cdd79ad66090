"""Ties a provider's reply to the browser that asked for it, once and for a short time.

An attempt's secrets derive from a ticket that the browser keeps. Only successes are remembered,
so no number of unfinished attempts can fill memory or push out someone else's.
"""

import hmac
import secrets
import time

from msgspec import Struct

from readroom_daemon.core.errors import UnauthenticatedError

ATTEMPT_SECONDS = 600


class Attempt(Struct, frozen=True):
    """The secrets of one sign-in that is under way."""

    ticket: str
    state: str
    nonce: str
    verifier: str


class Attempts:
    """Starts sign-ins, and lets each finish only once."""

    def __init__(self) -> None:
        self._key = secrets.token_bytes(32)
        self._spent: dict[str, float] = {}

    def begin(self) -> Attempt:
        return self._derive(f"{int(time.time()) + ATTEMPT_SECONDS}.{secrets.token_urlsafe(32)}")

    def resume(self, ticket: str, state: str) -> Attempt:
        attempt = self._derive(ticket)
        if not hmac.compare_digest(attempt.state.encode(), state.encode(errors="replace")):
            raise _stale()
        self._require_live(attempt)
        return attempt

    def spend(self, attempt: Attempt) -> None:
        self._spent = {state: end for state, end in self._spent.items() if end > time.time()}
        self._require_live(attempt)
        self._spent[attempt.state] = _deadline(attempt)

    def _require_live(self, attempt: Attempt) -> None:
        if attempt.state in self._spent or _deadline(attempt) <= time.time():
            raise _stale()

    def _derive(self, ticket: str) -> Attempt:
        state, nonce, verifier = (
            hmac.digest(self._key, f"{use}:{ticket}".encode(errors="replace"), "sha256").hex()
            for use in ("state", "nonce", "verifier")
        )
        return Attempt(ticket, state, nonce, verifier)


def _deadline(attempt: Attempt) -> int:
    return int(attempt.ticket.partition(".")[0])


def _stale() -> UnauthenticatedError:
    return UnauthenticatedError(
        "stale_attempt", "This browser began no such sign-in, or it is used or old. Start again."
    )
