"""OpenID Connect's authorization code flow, up to knowing who someone is at the provider."""

from collections.abc import Mapping
from typing import Annotated, Any, cast

import msgspec
from authlib.oauth2.rfc6749.parameters import prepare_grant_uri
from authlib.oauth2.rfc7636 import create_s256_code_challenge
from authlib.oidc.core import CodeIDToken
from joserfc import jwt
from joserfc.errors import ClaimError, JoseError
from joserfc.jwk import KeySet, KeySetSerialization
from joserfc.jws import JWSRegistry
from msgspec import Meta

from readroom_daemon.accounts.oidc.attempts import Attempt, Attempts
from readroom_daemon.accounts.oidc.provider import Discovery, Provider, TokenReply
from readroom_daemon.core.errors import UnauthenticatedError
from readroom_daemon.core.settings import OidcSettings
from readroom_daemon.store.users import ProviderAccount, ProviderProfile

# Only signatures that take the provider's private key to make.
ALGORITHMS = ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512")
CLOCK_SKEW_SECONDS = 60
Subject = Annotated[str, Meta(min_length=1, max_length=255)]


class RelyingParty:
    """Readroom's side of the flow: it sends a browser off, and checks what comes back."""

    def __init__(self, settings: OidcSettings, provider: Provider, redirect_uri: str) -> None:
        self._settings = settings
        self._provider = provider
        self._redirect_uri = redirect_uri
        self._attempts = Attempts()

    async def begin(self) -> tuple[str, str]:
        """Returns where to send the browser, and the ticket that it must bring back."""
        discovery, attempt = await self._provider.discover(), self._attempts.begin()
        url = prepare_grant_uri(
            discovery.authorization_endpoint,
            self._provider.client_id,
            "code",
            redirect_uri=self._redirect_uri,
            scope=" ".join(dict.fromkeys(["openid", *self._settings.scopes])),
            state=attempt.state,
            nonce=attempt.nonce,
            code_challenge=create_s256_code_challenge(attempt.verifier),
            code_challenge_method="S256",
        )
        return url, attempt.ticket

    async def finish(self, ticket: str, reply: Mapping[str, str]) -> ProviderProfile:
        # First, because some providers leave the state out of a refusal.
        if "error" in reply or not reply.get("code"):
            raise UnauthenticatedError(
                "provider_refused",
                "The provider turned the sign-in down. Check that the person may use this "
                "application there, and that it knows each of oidc.scopes.",
            )
        attempt = self._attempts.resume(ticket, reply.get("state", ""))
        discovery = await self._provider.discover()
        tokens = await self._provider.redeem(
            discovery, reply["code"], attempt.verifier, self._redirect_uri
        )
        claims = await self._verified(discovery, tokens, attempt)
        user_info: dict[str, Any] = {}
        if claims.get(self._settings.groups_claim) is None and discovery.userinfo_endpoint:
            endpoint = discovery.userinfo_endpoint
            user_info = await self._provider.userinfo(endpoint, tokens.access_token)
            if user_info.get("sub") != claims["sub"]:
                raise _invalid("its user info is about someone else")
        self._attempts.spend(attempt)
        return self._profile(discovery, claims, user_info)

    async def _verified(
        self, discovery: Discovery, tokens: TokenReply, attempt: Attempt
    ) -> dict[str, Any]:
        keys = cast(KeySetSerialization, await self._provider.keys(discovery))
        expected = {
            "client_id": self._provider.client_id,
            "nonce": attempt.nonce,
            "access_token": tokens.access_token,
        }
        registry = JWSRegistry(algorithms=ALGORITHMS, strict_check_header=False)
        try:
            token = jwt.decode(tokens.id_token, KeySet.import_key_set(keys), registry=registry)
            claims = CodeIDToken(token.claims, token.header, params=expected)
            claims.validate(leeway=CLOCK_SKEW_SECONDS)
        except ClaimError as error:
            raise _invalid(f"its `{error.claim}` claim is missing or wrong") from None
        except (JoseError, ValueError, LookupError, TypeError) as error:
            raise _invalid(type(error).__name__) from None
        if claims["iss"] != discovery.issuer:
            raise _invalid("another provider issued it")
        return dict(claims)

    def _profile(
        self, discovery: Discovery, id_token: dict[str, Any], user_info: dict[str, Any]
    ) -> ProviderProfile:
        claim, claims = self._settings.groups_claim, user_info | id_token
        try:
            subject = msgspec.convert(claims["sub"], Subject)
            groups = msgspec.convert(
                user_info.get(claim, claims.get(claim)), str | list[str] | None
            )
        except ValueError:
            raise _invalid(
                "its subject is no name, or oidc.groups_claim no list of names"
            ) from None
        names = [groups] if isinstance(groups, str) else groups or []
        witnesses = [user_info] if user_info.get(claim) else [user_info, id_token]
        return ProviderProfile(
            ProviderAccount(discovery.issuer, subject),
            hint=str(claims.get("preferred_username") or claims.get("email") or ""),
            groups=None if groups in (None, "") else sorted(set(names)),
            groups_withheld=any(_withholds_groups(each, claim) for each in witnesses),
        )


def _withholds_groups(claims: dict[str, Any], groups_claim: str) -> bool:
    """Entra ID does so past 200 groups. Any provider may, with OpenID's distributed claims."""
    elsewhere = claims.get("_claim_names") or ()
    if not isinstance(elsewhere, dict | tuple) or groups_claim in elsewhere:
        return True
    # Entra ID's signs keep their names when it is set to send groups under another claim.
    has_groups = "groups" in elsewhere or str(claims.get("hasgroups")).lower() == "true"
    return has_groups and not claims.get(groups_claim)


def _invalid(cause: str) -> UnauthenticatedError:
    return UnauthenticatedError(
        "invalid_id_token",
        f"The provider's ID token was refused: {cause}. Check both clocks and the [oidc] settings.",
    )
