"""Says where an Ollama listens, from its configured address and this machine's socket table."""

import sys
from collections.abc import Iterator
from ipaddress import IPv4Address, IPv6Address, ip_address
from pathlib import Path

SOCKET_TABLES = Path("/proc/net")
_LISTEN = "0A"


def exposed_addresses(host: str, port: int, tables: Path = SOCKET_TABLES) -> list[str] | None:
    """The addresses other than loopback. None where the system has no table to read."""
    if not _is_this_machine(host):
        return [host]
    present = [table for table in (tables / "tcp", tables / "tcp6") if table.exists()]
    if not present:
        return None
    addresses = (address for table in present for address in _listeners(table, port))
    return sorted({str(address) for address in addresses if not address.is_loopback})


def _is_this_machine(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified


def _listeners(table: Path, port: int) -> Iterator[IPv4Address | IPv6Address]:
    for row in table.read_text().splitlines()[1:]:
        _, local, _, state, *_ = row.split()
        digits, _, local_port = local.partition(":")
        if state == _LISTEN and int(local_port, 16) == port:
            # The kernel prints each 32-bit word of the address as a native number.
            words = (int(digits[start : start + 8], 16) for start in range(0, len(digits), 8))
            address = ip_address(b"".join(word.to_bytes(4, sys.byteorder) for word in words))
            yield getattr(address, "ipv4_mapped", None) or address
