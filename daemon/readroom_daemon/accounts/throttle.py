"""Limits how often something may happen in a minute."""

import ipaddress
import math
import time

from readroom_daemon.core.errors import BusyError, ErrorCode

WINDOW_SECONDS = 60
MAX_KEYS = 10_000


class Throttle:
    """Counts events for each key, and refuses those past the limit until the minute ends."""

    def __init__(self, limit: int, code: ErrorCode, things: str) -> None:
        self._limit = limit
        self._code = code
        self._things = things
        self._counts: dict[str | None, int] = {}
        self._window_end = 0.0

    def count(self, key: str | None) -> None:
        now = time.monotonic()
        if now >= self._window_end:
            self._counts.clear()
            self._window_end = now + WINDOW_SECONDS
        if key not in self._counts and len(self._counts) >= MAX_KEYS:
            key = None
        self._counts[key] = self._counts.get(key, 0) + 1
        if self._counts[key] > self._limit:
            wait = math.ceil(self._window_end - now)
            message = f"Over {self._limit:,} {self._things} in a minute. Try again in {wait} s."
            raise BusyError(self._code, message, wait)


def network_of(address: str) -> str:
    """One IPv6 host commonly has a whole /64 to choose from."""
    host = ipaddress.ip_address(address)
    if isinstance(host, ipaddress.IPv4Address):
        return address
    return str(host.ipv4_mapped or ipaddress.ip_network((host, 64), strict=False))
