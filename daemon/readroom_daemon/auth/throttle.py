"""Limits failed sign-ins for each address."""

import ipaddress
import math
import time

from readroom_daemon.errors import BusyError

FAILURES = 20
WINDOW_SECONDS = 60
MAX_ADDRESSES = 10_000


class Throttle:
    """Good credentials never come here, so no one can lock out a colleague at their address."""

    def __init__(self) -> None:
        self._failures: dict[str | None, int] = {}
        self._window_end = 0.0

    def count_failure(self, address: str | None) -> None:
        address, now = address and _network(address), time.monotonic()
        if now >= self._window_end:
            self._failures.clear()
            self._window_end = now + WINDOW_SECONDS
        if address not in self._failures and len(self._failures) >= MAX_ADDRESSES:
            address = None
        self._failures[address] = self._failures.get(address, 0) + 1
        if self._failures[address] > FAILURES:
            wait = math.ceil(self._window_end - now)
            raise BusyError(
                "too_many_failures", f"Too many failed sign-ins. Try again in {wait} s.", wait
            )


def _network(address: str) -> str:
    """One IPv6 host commonly has a whole /64 to choose from."""
    host = ipaddress.ip_address(address)
    if isinstance(host, ipaddress.IPv4Address):
        return address
    return str(host.ipv4_mapped or ipaddress.ip_network((host, 64), strict=False))
