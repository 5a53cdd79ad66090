"""Requests to an OpenID Connect provider. No error here quotes what was sent or received."""

import asyncio
import os
import ssl
import time
from pathlib import Path
from typing import Any, TypeVar

import httpx
import msgspec
from authlib.oauth2.auth import ClientAuth
from authlib.oauth2.rfc6749.parameters import prepare_token_request
from msgspec import Struct

from readroom_daemon.core.errors import UnauthenticatedError, UnavailableError
from readroom_daemon.core.settings import OidcSettings, is_protected

SECRET_VARIABLE = "READROOM_OIDC_CLIENT_SECRET"
DISCOVERY_SECONDS = 300
MAX_REPLY_BYTES = 2**20

T = TypeVar("T")


class Discovery(Struct, frozen=True):
    """The provider's endpoints, from its discovery document."""

    issuer: str
    authorization_endpoint: str
    token_endpoint: str
    jwks_uri: str
    userinfo_endpoint: str | None = None
    token_endpoint_auth_methods_supported: tuple[str, ...] = ("client_secret_basic",)

    def __post_init__(self) -> None:
        urls = (self.authorization_endpoint, self.token_endpoint, self.jwks_uri)
        if not all(is_protected(url) for url in (*urls, self.userinfo_endpoint) if url is not None):
            raise ValueError("an endpoint lacks TLS")


class TokenReply(Struct, frozen=True):
    """The provider's reply to a code."""

    id_token: str = ""
    access_token: str = ""
    error: str | None = None


class Provider:
    """An HTTP client for one identity provider."""

    def __init__(self, settings: OidcSettings, issuer: str, client_id: str) -> None:
        self.client_id = client_id
        self._issuer = issuer.rstrip("/")
        self._settings = settings
        self._discovery: Discovery | None = None
        self._discovery_expires = 0.0
        self._http = httpx.AsyncClient(
            verify=ssl.create_default_context(),
            timeout=None,
            trust_env=issuer.startswith("https:"),  # No proxy may see what is sent in the clear.
            headers={"Accept": "application/json"},
        )

    async def close(self) -> None:
        await self._http.aclose()

    async def discover(self) -> Discovery:
        if self._discovery is None or time.monotonic() >= self._discovery_expires:
            url = f"{self._issuer}/.well-known/openid-configuration"
            found = await self._fetch("discovery document", url, Discovery)
            if found.issuer.rstrip("/") != self._issuer:
                raise _misconfigured("The provider goes by another name than oidc.issuer.")
            self._discovery, self._discovery_expires = found, time.monotonic() + DISCOVERY_SECONDS
        return self._discovery

    async def keys(self, discovery: Discovery) -> dict[str, Any]:
        """Fetched for each sign-in, so a new key works, and a withdrawn one fails, at once."""
        return await self._fetch("key set", discovery.jwks_uri, dict[str, Any])

    async def userinfo(self, endpoint: str, access_token: str) -> dict[str, Any]:
        headers = {"Authorization": f"Bearer {access_token}"}
        return await self._fetch("user info", endpoint, dict[str, Any], headers)

    async def redeem(
        self, discovery: Discovery, code: str, verifier: str, redirect_uri: str
    ) -> TokenReply:
        url, headers, body = self._client_auth(discovery).prepare(
            "POST",
            discovery.token_endpoint,
            {"Content-Type": "application/x-www-form-urlencoded"},
            prepare_token_request(
                "authorization_code", redirect_uri=redirect_uri, code=code, code_verifier=verifier
            ),
        )
        reply = await self._fetch("token endpoint", url, TokenReply, dict(headers), body)
        if reply.error == "invalid_grant":
            raise UnauthenticatedError(
                "code_rejected", "The provider found the code wrong, used or old. Start again."
            )
        if reply.error or not reply.id_token:
            raise _misconfigured(
                "The provider gave no ID token. Check oidc.client_id and the client secret."
            )
        return reply

    def _client_auth(self, discovery: Discovery) -> ClientAuth:
        if not (secret := self._secret()):
            return ClientAuth(self.client_id, None, "none")
        basic = "client_secret_basic" in discovery.token_endpoint_auth_methods_supported
        method = "client_secret_basic" if basic else "client_secret_post"
        return ClientAuth(self.client_id, secret, method)

    def _secret(self) -> str:
        if not (file := self._settings.client_secret_file):
            return os.environ.get(SECRET_VARIABLE, "").strip()
        try:
            return Path(file).expanduser().read_text("utf-8-sig").strip()
        except (OSError, UnicodeError):
            raise _misconfigured(
                "oidc.client_secret_file must name a readable UTF-8 file."
            ) from None

    async def _fetch(
        self,
        what: str,
        url: str,
        kind: type[T],
        headers: dict[str, str] | None = None,
        form: str | None = None,
    ) -> T:
        try:
            method = "POST" if form else "GET"
            request = self._http.build_request(method, url, headers=headers, content=form)
            async with asyncio.timeout(self._settings.timeout_seconds):
                status, body = await self._send(request)
            if status >= 500 or status == 429:
                raise _unreachable(what, f"status {status}")
            # A token endpoint explains a refusal in its body.
            if status != 200 and not (form and status in (400, 401)):
                raise _misconfigured(f"The provider's {what} gave status {status}.")
            return msgspec.json.decode(body, type=kind)
        except (httpx.HTTPError, TimeoutError) as error:
            raise _unreachable(what, type(error).__name__) from None
        except (ValueError, RecursionError, httpx.InvalidURL):
            raise _misconfigured(
                f"The provider's {what} is malformed, too large, or names a URL without TLS."
            ) from None

    async def _send(self, request: httpx.Request) -> tuple[int, bytes]:
        response, body = await self._http.send(request, stream=True), b""
        try:
            async for chunk in response.aiter_bytes():
                if len(body := body + chunk) > MAX_REPLY_BYTES:
                    raise ValueError("too large")
        finally:
            await response.aclose()
        return response.status_code, body


def _unreachable(what: str, cause: str) -> UnavailableError:
    return UnavailableError(
        "provider_unreachable",
        f"The provider's {what} did not answer ({cause}). Check that it is up, and that this "
        "host trusts its certificate.",
    )


def _misconfigured(cause: str) -> UnavailableError:
    return UnavailableError("provider_misconfigured", f"{cause} Check the [oidc] settings.")
