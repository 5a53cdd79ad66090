"""Bearer tokens. Only their hashes are stored."""

import hashlib
import secrets
import time
from datetime import UTC, datetime
from typing import Literal

from msgspec import Struct

from readroom_daemon.auth.users import Role
from readroom_daemon.database import Database
from readroom_policies.policy import Principal

PREFIX = "rr_"


class Token(Struct, frozen=True):
    id: str
    user: str
    label: str
    created: datetime
    expires: datetime
    revoked: bool


class NewToken(Struct, frozen=True):
    id: str
    token: str

    @classmethod
    def draw(cls) -> "NewToken":
        return cls(secrets.token_hex(6), PREFIX + secrets.token_urlsafe(32))


class Caller(Struct, frozen=True):
    """A user, and the token by which they have just been recognized."""

    name: str
    role: Role
    token_id: str
    provider_groups: frozenset[str] = frozenset()

    @property
    def principal(self) -> Principal:
        return Principal(self.name, self.provider_groups)


class Rejection(Struct, frozen=True):
    reason: Literal["token_unknown", "token_revoked", "token_expired", "user_disabled"]
    user: str | None = None


def secret_hash(secret: str) -> bytes:
    """A fast hash is enough: these secrets are 256 random bits, not passwords."""
    return hashlib.sha256(secret.encode(errors="replace")).digest()


class Tokens:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, new: NewToken, user: str, label: str, seconds: float) -> None:
        now = time.time()
        self._database.change(
            "INSERT INTO tokens (id, hash, user, label, created, expires) VALUES (?,?,?,?,?,?)",
            *(new.id, secret_hash(new.token), user, label, now, now + seconds),
        )

    def revoke(self, token_id: str) -> None:
        self._database.change("UPDATE tokens SET revoked = 1 WHERE id = ?", token_id)

    def all(self, user: str | None = None) -> list[Token]:
        rows = self._database.read(
            "SELECT id, user, label, created, expires, revoked FROM tokens "
            "WHERE user = coalesce(?, user) ORDER BY created",
            user,
        )
        return [
            Token(token_id, owner, label, _moment(created), _moment(expires), bool(revoked))
            for token_id, owner, label, created, expires, revoked in rows
        ]

    def recognize(self, token: str) -> Caller | Rejection:
        return self._check("hash", secret_hash(token))

    def recheck(self, token_id: str) -> Caller | Rejection:
        return self._check("id", token_id)

    def _check(self, column: Literal["hash", "id"], value: bytes | str) -> Caller | Rejection:
        rows = self._database.read(
            "SELECT id, name, role, disabled, revoked, expires "
            f"FROM tokens JOIN users ON users.name = tokens.user WHERE {column} = ?",
            value,
        )
        if not rows:
            return Rejection("token_unknown")
        token_id, name, role, disabled, revoked, expires = rows[0]
        if disabled or revoked:
            return Rejection("user_disabled" if disabled else "token_revoked", name)
        if expires <= time.time():
            return Rejection("token_expired", name)
        return Caller(name, role, token_id)


def _moment(timestamp: float) -> datetime:
    return datetime.fromtimestamp(int(timestamp), UTC)
