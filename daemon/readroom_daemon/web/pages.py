"""Serves the app's files, under a policy that lets a page load and reach nothing else."""

from aiohttp import web

from readroom_daemon.api.identity import AUTHENTICATOR, presented_cookie
from readroom_daemon.api.routing import json_response
from readroom_daemon.core.caller import Caller
from readroom_daemon.web.assets import Assets

CONTENT_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    # With no policy allowed, the browser refuses every way of turning a string into markup.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
HEADERS = {
    "Content-Security-Policy": "; ".join(CONTENT_POLICY),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
}


def attach(app: web.Application) -> None:
    assets = Assets()
    app.router.add_get("/", assets.index)
    app.router.add_get("/static/{edition}/{name:.+}", assets.file)
    app.router.add_get("/visitor", _visitor)
    app.on_response_prepare.append(_add_headers)


async def _visitor(request: web.Request) -> web.Response:
    """Lets the page choose its first screen. Merely visiting is not a failed sign-in."""
    cookie = presented_cookie(request)
    found = cookie and await request.app[AUTHENTICATOR].recognize(cookie, "browser")
    return json_response({"signed_in": isinstance(found, Caller)})


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)
