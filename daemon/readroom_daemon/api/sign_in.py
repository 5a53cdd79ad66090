"""The routes by which a browser gets and gives up its cookie."""

from functools import partial

from aiohttp import web
from msgspec import Struct

from readroom_daemon import lazy
from readroom_daemon.accounts.sign_in import Cookie, SignIn
from readroom_daemon.api.cookies import SIGNED_IN
from readroom_daemon.api.identity import client_address, presented_cookie, server_of
from readroom_daemon.api.routing import json_response, read_json
from readroom_daemon.core.settings import OidcSettings


class TokenSignIn(Struct, frozen=True, forbid_unknown_fields=True):
    """The body of `POST /auth/token`."""

    token: str


class InviteSignIn(Struct, frozen=True, forbid_unknown_fields=True):
    """The body of `POST /auth/invite`."""

    code: str


def attach(app: web.Application, sign_in: SignIn, oidc: OidcSettings) -> None:
    app.router.add_get("/auth/methods", partial(_methods, oidc))
    app.router.add_post("/auth/token", partial(_with_token, sign_in))
    app.router.add_post("/auth/invite", partial(_with_invite, sign_in))
    app.router.add_post("/auth/logout", partial(_sign_out, sign_in))
    if oidc.issuer and oidc.client_id:
        lazy.oidc_routes.attach(app, sign_in, oidc, oidc.issuer, oidc.client_id)


async def _methods(oidc: OidcSettings, _: web.Request) -> web.Response:
    return json_response({"oidc": bool(oidc.issuer)})


async def _with_token(sign_in: SignIn, request: web.Request) -> web.Response:
    token = (await read_json(request, TokenSignIn)).token.strip()
    return _give(request, await sign_in.with_token(token, client_address(request)))


async def _with_invite(sign_in: SignIn, request: web.Request) -> web.Response:
    code = (await read_json(request, InviteSignIn)).code.strip()
    return _give(request, await sign_in.with_invite(code, client_address(request)))


async def _sign_out(sign_in: SignIn, request: web.Request) -> web.Response:
    if cookie := presented_cookie(request):
        await sign_in.sign_out(cookie)
    response = web.Response(status=204)
    SIGNED_IN.clear(response, server_of(request))
    return response


def _give(request: web.Request, cookie: Cookie) -> web.Response:
    response = web.Response(status=204)
    SIGNED_IN.write(response, server_of(request), cookie.value, cookie.seconds)
    return response
