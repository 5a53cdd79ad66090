"""Who sent a request, and from where."""

import ipaddress

from aiohttp import hdrs, web

from readroom_daemon.auth.tokens import Caller
from readroom_daemon.service.wiring import Service

SERVICE = web.AppKey("service", Service)


async def identify(request: web.Request) -> Caller:
    scheme, _, token = request.headers.get(hdrs.AUTHORIZATION, "").partition(" ")
    presented = token.strip() if scheme.lower() == "bearer" else None
    return await request.app[SERVICE].gate.authenticate(presented, client_address(request))


def client_address(request: web.Request) -> str | None:
    """Believes `X-Forwarded-For` only as far back as trusted proxies wrote it."""
    proxies = request.app[SERVICE].installation.settings.server.trusted_proxies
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
