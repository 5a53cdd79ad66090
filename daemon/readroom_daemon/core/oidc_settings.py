"""The `[oidc]` section of the settings."""

from typing import Annotated
from urllib.parse import urlsplit

from msgspec import Meta

from readroom_policies.conversion import Table

LOOPBACK = {"127.0.0.1", "::1", "localhost"}


class OidcSettings(Table, frozen=True):
    issuer: str | None = None
    client_id: str | None = None
    client_secret_file: str | None = None
    scopes: tuple[str, ...] = ("openid", "profile", "email")
    groups_claim: str = "groups"
    membership_hours: Annotated[float, Meta(gt=0, le=720)] = 24
    timeout_seconds: Annotated[float, Meta(gt=0)] = 10

    def __post_init__(self) -> None:
        if bool(self.issuer) != bool(self.client_id):
            raise ValueError("give both issuer and client_id, or neither")
        if self.issuer and not is_protected(self.issuer):
            raise ValueError("issuer must start with https://, or http:// on this machine")


def is_protected(url: str) -> bool:
    """Whether what is sent there is safe from the network."""
    parts = urlsplit(url)
    if parts.scheme == "http":
        return parts.hostname in LOOPBACK
    return parts.scheme == "https" and bool(parts.hostname)
