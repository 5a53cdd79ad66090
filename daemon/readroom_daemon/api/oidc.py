"""The routes that send a browser to the identity provider, and receive it back."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

import structlog
from aiohttp import hdrs, web

from readroom_daemon.accounts.oidc.attempts import ATTEMPT_SECONDS
from readroom_daemon.accounts.oidc.provider import Provider
from readroom_daemon.accounts.oidc.relying_party import RelyingParty
from readroom_daemon.accounts.sign_in import SignIn
from readroom_daemon.api.cookies import SIGNED_IN, SIGNING_ON
from readroom_daemon.api.identity import SERVER, client_address, server_of
from readroom_daemon.api.middleware import hostname
from readroom_daemon.core.errors import ReadroomError
from readroom_daemon.core.settings import OidcSettings

log = structlog.get_logger()

START = "/auth/oidc/start"
CALLBACK = "/auth/oidc/callback"

Handler = Callable[[web.Request], Awaitable[web.Response]]


def attach(
    app: web.Application, sign_in: SignIn, oidc: OidcSettings, issuer: str, client_id: str
) -> None:
    provider = Provider(oidc, issuer, client_id)
    app.on_cleanup.append(lambda _: provider.close())
    redirects = OidcRedirects(RelyingParty(oidc, provider, app[SERVER].url + CALLBACK), sign_in)
    app.router.add_get(START, _landing_on_failure(redirects.start), allow_head=False)
    app.router.add_get(CALLBACK, _landing_on_failure(redirects.callback), allow_head=False)


@dataclass(frozen=True)
class OidcRedirects:
    """The handlers for the start of a sign-in, and for the return from the provider."""

    party: RelyingParty
    sign_in: SignIn

    async def start(self, request: web.Request) -> web.Response:
        server = server_of(request)
        # The ticket's cookie must be set under the name that the provider will send people to.
        if hostname(request.host) != server.public_host and "moved" not in request.query:
            return _redirect(f"{server.url}{START}?moved")
        async with self.sign_in.recording_sign_on_failure(client_address(request)):
            url, ticket = await self.party.begin()
        response = _redirect(url)
        SIGNING_ON.write(response, server, ticket, ATTEMPT_SECONDS)
        return response

    async def callback(self, request: web.Request) -> web.Response:
        server, address = server_of(request), client_address(request)
        async with self.sign_in.recording_sign_on_failure(address):
            profile = await self.party.finish(SIGNING_ON.read(request, server) or "", request.query)
        cookie = await self.sign_in.with_profile(profile, address)
        response = _redirect("/")
        SIGNING_ON.clear(response, server)
        SIGNED_IN.write(response, server, cookie.value, cookie.seconds)
        return response


def _landing_on_failure(handler: Handler) -> Handler:
    async def serve(request: web.Request) -> web.Response:
        try:
            return await handler(request)
        except ReadroomError as error:
            # Nothing on this path puts the provider's or the browser's words in a message.
            log.warning("signon.failed", code=error.code, remedy=error.message)
            return _redirect(f"/#sign-in-error={error.code}")

    return serve


def _redirect(location: str) -> web.Response:
    return web.Response(status=303, headers={hdrs.LOCATION: location})
