"""An identity provider on loopback that checks its client strictly, and misbehaves on request."""

import asyncio
import base64
import hashlib
import secrets
import time
from urllib.parse import unquote, urlencode, urlsplit

from aiohttp import web
from joserfc import jwt
from joserfc.jwk import ECKey
from yarl import URL

from tests.daemon.accounts.browser import Browser

CLIENT = "readroom"


def new_key(kid):
    return ECKey.generate_key("P-256", {"kid": kid})


def signed(claims, key, alg="ES256"):
    return jwt.encode({"alg": alg, "kid": key.kid}, claims, key, algorithms=[alg])


class Provider:
    def __init__(self):
        self.secret = secrets.token_hex(12) + "+:%"
        self.key = new_key("first")
        self.issued = []
        self._codes = {}
        self.behave()

    def behave(self):
        self.claims = {"sub": "s1", "preferred_username": "Dana", "groups": ["staff"]}
        self.userinfo = {"sub": "s1"}
        self.discovery = {}
        self.faults = {}  # A handler to use in place of a path's own.
        self.sign = lambda claims: signed(claims, self.key)

    async def __aenter__(self):
        app = web.Application()
        app.router.add_route("*", "/{path:.*}", self._serve)
        self._runner = web.AppRunner(app, handler_cancellation=True)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        await self.stop()

    async def stop(self):
        await self._runner.cleanup()

    async def _serve(self, request):
        name = request.path.rpartition("/")[2].replace("-", "_")
        return await self.faults.get(name, getattr(self, f"_{name}"))(request)

    async def _openid_configuration(self, _):
        endpoints = {
            f"{e}_endpoint": f"{self.url}/{e}" for e in ("authorization", "token", "userinfo")
        }
        return web.json_response(
            {"issuer": self.url, "jwks_uri": f"{self.url}/keys", **endpoints, **self.discovery}
        )

    async def _keys(self, _):
        return web.json_response({"keys": [self.key.as_dict(private=False)]})

    async def _userinfo(self, _):
        return web.json_response(self.userinfo)

    async def _authorization(self, request):
        code = secrets.token_hex(12)
        self._codes[code] = request.query
        reply = urlencode({"code": code, "state": request.query["state"]})
        raise web.HTTPFound(f"{request.query['redirect_uri']}?{reply}")

    async def _token(self, request):
        form = await request.post()
        if self._client(request, form) != (CLIENT, self.secret):
            return web.json_response({"error": "invalid_client", "sent": dict(form)}, status=401)
        asked = self._codes.get(form["code"])  # Never spent, so a replay is the client's to stop.
        proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest())
        given = (proof.decode().rstrip("="), form["redirect_uri"])
        if not asked or (asked["code_challenge"], asked["redirect_uri"]) != given:
            return web.json_response({"error": "invalid_grant"}, status=400)
        now = int(time.time())
        claims = {"iss": self.url, "aud": CLIENT, "iat": now, "exp": now + 300}
        claims |= {"nonce": asked["nonce"], **self.claims}
        self.issued.append(self.sign({k: v for k, v in claims.items() if v is not None}))
        return web.json_response({"id_token": self.issued[-1], "access_token": "opaque"})

    def _client(self, request, form):
        if "token_endpoint_auth_methods_supported" in self.discovery or not self.secret:
            return form.get("client_id"), form.get("client_secret")
        basic = base64.b64decode(request.headers.get("Authorization", "").removeprefix("Basic "))
        return tuple(map(unquote, basic.decode().split(":")))


def replying(status, text=""):
    async def reply(_):
        return web.Response(status=status, text=text)

    return reply


async def hanging(_):
    await asyncio.Event().wait()


async def approved(deployment, form=None):
    """A browser that has been to the provider, and the path that it was sent back to."""
    browser = Browser(deployment)
    location = (await browser.visit("/auth/oidc/start")).location
    if location.startswith("/"):
        return browser, location
    assert URL(location).host == "127.0.0.1"
    method = "POST" if form else "GET"
    async with deployment.http.request(method, location, data=form, allow_redirects=False) as reply:
        assert reply.status == 302, await reply.text()
        back = urlsplit(reply.headers["Location"])
    return browser, f"{back.path}?{back.query}"


async def sign_on(deployment, form=None):
    """The browser, and where it landed."""
    browser, path = await approved(deployment, form)
    return browser, path if "#" in path else (await browser.visit(path)).location


async def error_of(deployment):
    browser, landing = await sign_on(deployment)
    assert "readroom" not in browser.cookies
    return landing.removeprefix("/#sign-in-error=")
