"""Reads `OLLAMA_HOST`: where Ollama is, and the login for a proxy in front of it.

The variable may hold a password, so no error quotes it.
"""

import os
import re
from dataclasses import dataclass, field
from urllib.parse import unquote_to_bytes

import httpx

from readroom_daemon.core.errors import InvalidError

OLLAMA_PORT = 11434
LOOPBACK = "127.0.0.1"

_PARTS = re.compile(
    r"(?:(?P<scheme>[^:/]*)://)?(?:(?P<login>.*)@)?(?P<place>[^/]*)(?P<path>.*)", re.DOTALL
)
_PLACE = re.compile(r"(?P<host>\[[^\]]*:[^\]]*\]|[\w.-]*)(?::(?P<port>[^:]*))?")


@dataclass(frozen=True)
class OllamaAddress:
    """Where Ollama is, and the login for any proxy in front of it."""

    url: httpx.URL
    """It holds no login, so it is safe to show."""
    login: tuple[bytes, bytes] | None = field(repr=False)

    @property
    def port(self) -> int:
        return self.url.port or (443 if self.url.scheme == "https" else 80)


def parse_address(text: str | None) -> OllamaAddress:
    """Takes the short forms that Ollama's own tools take, such as `gpu`, `:11434` and `::1`."""
    parts = _PARTS.fullmatch((text or "").strip().strip("\"'") or LOOPBACK)
    assert parts  # Every part is optional.
    scheme = "http" if parts["scheme"] is None else parts["scheme"].lower()
    if scheme not in ("http", "https"):
        raise _malformed("it starts with neither http:// nor https://")
    login = _login(parts["login"]) if parts["login"] else None
    host, port = _host_and_port(parts["place"])
    if re.search(r"[?#\s]", parts["path"]):
        raise _malformed("its path holds a space, ? or #")
    try:
        host.encode("idna")  # As the resolver will.
        url = httpx.URL(
            scheme=scheme,
            host=host,
            port=port or (None if parts["scheme"] else OLLAMA_PORT),
            path=parts["path"].rstrip("/"),
        )
    except (UnicodeError, httpx.InvalidURL):
        raise _malformed("its host or path is not valid") from None
    return OllamaAddress(url, login)


def _login(text: str) -> tuple[bytes, bytes]:
    # With a slash, `host:80/a@b` could as well be a path, and code would go to the wrong host.
    if "/" in text:
        raise _malformed("it has a / before an @. In a login, write / as %2F")
    user, _, password = os.fsencode(text).partition(b":")
    return unquote_to_bytes(user), unquote_to_bytes(password)


def _host_and_port(place: str) -> tuple[str, int | None]:
    if place.count(":") > 1 and not place.startswith("["):
        return place, None  # IPv6 with no brackets
    found = _PLACE.fullmatch(place)
    if not (place and found):
        raise _malformed("its host is missing or not valid")
    port = found["port"]
    if port is not None and not (re.fullmatch(r"[0-9]{1,5}", port) and 0 < int(port) < 2**16):
        raise _malformed("its port is not a number from 1 to 65535")
    return found["host"].strip("[]") or LOOPBACK, int(port) if port else None


def _malformed(reason: str) -> InvalidError:
    return InvalidError(
        "invalid_settings",
        f"OLLAMA_HOST is no address: {reason}. "
        "Write it as http://HOST:PORT, or https://USER:PASSWORD@HOST/PATH behind a proxy.",
    )
