from msgspec import Struct


class OidcSettings(Struct, frozen=True, forbid_unknown_fields=True):
    issuer: str | None = None
