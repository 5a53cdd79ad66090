"""The routes by which a browser gets and gives up its cookie."""

from aiohttp import web
from msgspec import Struct

from readroom_daemon.accounts.sign_in import Cookie
from readroom_daemon.api.cookies import SIGNED_IN
from readroom_daemon.api.identity import SERVICE, client_address, presented_cookie, server_of
from readroom_daemon.api.routing import json_response, read_json


class TokenSignIn(Struct, frozen=True, forbid_unknown_fields=True):
    token: str


class InviteSignIn(Struct, frozen=True, forbid_unknown_fields=True):
    code: str


def attach(app: web.Application) -> None:
    service = app[SERVICE]
    app.router.add_get("/auth/methods", _methods)
    app.router.add_post("/auth/token", _with_token)
    app.router.add_post("/auth/invite", _with_invite)
    app.router.add_post("/auth/logout", _sign_out)
    oidc = service.installation.settings.oidc
    if oidc.issuer and oidc.client_id:
        from readroom_daemon.api import oidc as sign_on

        sign_on.attach(app, service.sign_in, oidc.issuer, oidc.client_id)


async def _methods(request: web.Request) -> web.Response:
    return json_response({"oidc": bool(request.app[SERVICE].installation.settings.oidc.issuer)})


async def _with_token(request: web.Request) -> web.Response:
    token = (await read_json(request, TokenSignIn)).token.strip()
    return _give(
        request, await request.app[SERVICE].sign_in.with_token(token, client_address(request))
    )


async def _with_invite(request: web.Request) -> web.Response:
    code = (await read_json(request, InviteSignIn)).code.strip()
    return _give(
        request, await request.app[SERVICE].sign_in.with_invite(code, client_address(request))
    )


async def _sign_out(request: web.Request) -> web.Response:
    if cookie := presented_cookie(request):
        await request.app[SERVICE].sign_in.sign_out(cookie)
    response = web.Response(status=204)
    SIGNED_IN.clear(response, server_of(request))
    return response


def _give(request: web.Request, cookie: Cookie) -> web.Response:
    response = web.Response(status=204)
    SIGNED_IN.write(response, server_of(request), cookie.value, cookie.seconds)
    return response
