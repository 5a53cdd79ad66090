"""Who sent a request, and from where."""

import ipaddress

from aiohttp import hdrs, web

from readroom_daemon.accounts.authenticator import Authenticator
from readroom_daemon.api.cookies import SIGNED_IN
from readroom_daemon.core.caller import Caller
from readroom_daemon.core.errors import ForbiddenError
from readroom_daemon.core.settings import ServerSettings

AUTHENTICATOR = web.AppKey("authenticator", Authenticator)
SERVER = web.AppKey("server", ServerSettings)


async def identify(request: web.Request) -> Caller:
    authenticator, address = request.app[AUTHENTICATOR], client_address(request)
    scheme, _, token = request.headers.get(hdrs.AUTHORIZATION, "").partition(" ")
    if scheme.lower() == "bearer":
        return await authenticator.authenticate(token.strip(), address)
    return await authenticator.authenticate(presented_cookie(request), address, "browser")


def presented_cookie(request: web.Request) -> str | None:
    """A browser adds the cookie whoever asks, so a change must come with an `Origin` too.

    The `same_site` middleware has already refused any origin but ours.
    """
    cookie = SIGNED_IN.read(request, server_of(request))
    if cookie and request.method not in ("GET", "HEAD") and not request.headers.get(hdrs.ORIGIN):
        raise ForbiddenError(
            "origin_required",
            "A change that relies on the cookie needs an Origin header. Scripts use a token.",
        )
    return cookie


def server_of(request: web.Request) -> ServerSettings:
    return request.app[SERVER]


def client_address(request: web.Request) -> str | None:
    """Believes `X-Forwarded-For` only as far back as trusted proxies wrote it."""
    proxies = server_of(request).trusted_proxies
    forwarded = ",".join(request.headers.getall(hdrs.X_FORWARDED_FOR, ())).split(",")
    client = None
    for hop in (request.remote or "", *reversed(forwarded)):
        try:
            client = ipaddress.ip_address(hop.strip().partition("%")[0])
        except ValueError:
            break
        if not any(client in ipaddress.ip_network(proxy) for proxy in proxies):
            break
    return str(client) if client else None
