"""Cookies that no script can read and, under TLS, no other host can set."""

import math
from dataclasses import dataclass
from typing import Literal

from aiohttp import web

from readroom_daemon.core.settings import ServerSettings


@dataclass(frozen=True)
class CookieSlot:
    """Reads, sets and clears the cookie of one name."""

    name: str
    same_site: Literal["Strict", "Lax"]

    def read(self, request: web.Request, server: ServerSettings) -> str | None:
        return request.cookies.get(self._name(server)) or None

    def write(
        self, response: web.Response, server: ServerSettings, value: str, seconds: float
    ) -> None:
        response.set_cookie(
            self._name(server),
            value,
            max_age=math.ceil(seconds),
            httponly=True,
            secure=under_tls(server),
            samesite=self.same_site,
        )

    def clear(self, response: web.Response, server: ServerSettings) -> None:
        self.write(response, server, "", 0)

    def _name(self, server: ServerSettings) -> str:
        return f"__Host-{self.name}" if under_tls(server) else self.name


SIGNED_IN = CookieSlot("readroom", "Strict")
# Lax, because the way back from the identity provider starts on its site.
SIGNING_ON = CookieSlot("readroom-sign-on", "Lax")


def under_tls(server: ServerSettings) -> bool:
    return server.url.startswith("https:")
