"""Bearer tokens, browsers' cookies and invites. Only their hashes are stored."""

import hashlib
import secrets
import time
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Literal

from msgspec import Struct

from readroom_daemon.core.caller import Caller
from readroom_daemon.core.reasons import TokenRejection
from readroom_daemon.store.database import Database
from readroom_daemon.store.users import live_and_lapsed, moment

PREFIX = "rr_"
# For this long, the audit log can still say whose expired token was presented.
KEEP_EXPIRED_SECONDS = 7 * 86_400

TokenKind = Literal["bearer", "browser", "invite"]
_WITH_PARENT = "tokens AS token LEFT JOIN tokens AS parent ON parent.id = token.parent"
_REVOKED = "token.revoked OR coalesce(parent.revoked, 0)"


class Token(Struct, frozen=True):
    """A stored bearer token, cookie or invite, without its secret."""

    id: str
    user: str
    kind: TokenKind
    label: str
    created: datetime
    expires: datetime
    revoked: bool


class NewToken(Struct, frozen=True):
    """A token with its secret, which is shown once and never stored."""

    id: str
    token: str

    @classmethod
    def draw(cls) -> "NewToken":
        return cls(secrets.token_hex(6), PREFIX + secrets.token_urlsafe(32))


class Rejection(Struct, frozen=True):
    """Why a secret does not work, and whose it was if that is known."""

    reason: TokenRejection
    user: str | None = None


def secret_hash(secret: str) -> bytes:
    """A fast hash is enough: these secrets are 256 random bits, not passwords."""
    return hashlib.sha256(secret.encode(errors="replace")).digest()


class Tokens:
    """The table of tokens."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add(
        self,
        new: NewToken,
        user: str,
        label: str,
        seconds: float,
        kind: TokenKind = "bearer",
        parent: str | None = None,
        inviter: str | None = None,
    ) -> float:
        """Returns the seconds that it will last, which are never more than its parent has."""
        now = time.time()
        self._database.change("DELETE FROM tokens WHERE expires < ?", now - KEEP_EXPIRED_SECONDS)
        limits = self._database.read("SELECT expires FROM tokens WHERE id = ?", parent)
        expires: float = min([now + seconds, *(limit for (limit,) in limits)])
        if kind != "invite":  # An invite that an admin has kept would now lead to someone's work.
            self._database.change(
                "UPDATE tokens SET revoked = 1 WHERE user = ? AND inviter IS NOT NULL", user
            )
        self._database.change(
            "INSERT INTO tokens (id, hash, user, label, created, expires, kind, parent, inviter) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            new.id,
            secret_hash(new.token),
            user,
            label,
            now,
            expires,
            kind,
            parent,
            inviter,
        )
        return expires - now

    def revoke(self, token_id: str) -> None:
        """Also revokes all that was made with it."""
        self._database.change(
            "WITH RECURSIVE made (id) AS "
            "(SELECT ? UNION SELECT tokens.id FROM tokens JOIN made ON parent = made.id) "
            "UPDATE tokens SET revoked = 1 WHERE id IN made",
            token_id,
        )

    def bearer_behind(self, token_id: str) -> str | None:
        """The token itself, or the one that a browser signed in with."""
        query = "SELECT iif(kind = 'bearer', id, parent) FROM tokens WHERE id = ?"
        return next((bearer for (bearer,) in self._database.read(query, token_id)), None)

    def revoke_invites(self, user: str) -> None:
        self._database.change(
            "UPDATE tokens SET revoked = 1 WHERE user = ? AND kind = 'invite'", user
        )

    def all(self, user: str | None = None) -> list[Token]:
        whose = "? IS NULL" if user is None else "token.user = ?"
        rows = self._database.read(
            "SELECT token.id, token.user, token.kind, token.label, token.created, token.expires, "
            f"{_REVOKED} FROM {_WITH_PARENT} WHERE {whose} ORDER BY token.created",
            user,
        )
        return [
            Token(token_id, owner, kind, label, moment(created), moment(expires), bool(revoked))
            for token_id, owner, kind, label, created, expires, revoked in rows
        ]

    def live(self, user: str | None = None) -> list[Token]:
        now = datetime.now(UTC)
        return [token for token in self.all(user) if not token.revoked and token.expires > now]

    def recognize(self, token: str, kind: TokenKind = "bearer") -> Caller | Rejection:
        """A secret of one kind is unknown as any other, so an invite is no bearer token."""
        return self._check("token.hash = ? AND token.kind = ?", secret_hash(token), kind)

    def recheck(self, token_ids: Iterable[str]) -> dict[str, Caller | Rejection]:
        return {each: self._check("token.id = ?", each) for each in token_ids}

    def _check(self, condition: str, *values: bytes | str) -> Caller | Rejection:
        checked_at = time.monotonic()
        rows = self._database.read(
            f"SELECT token.id, name, role, disabled, {_REVOKED}, token.expires, groups_unknown, "
            f"provider_groups, groups_expire FROM {_WITH_PARENT} JOIN users ON name = token.user "
            f"WHERE {condition}",
            *values,
        )
        if not rows:
            return Rejection("token_unknown")
        token_id, name, role, disabled, revoked, expires, unknown, *membership = rows[0]
        if disabled or revoked:
            return Rejection("user_disabled" if disabled else "token_revoked", name)
        if expires <= time.time():
            return Rejection("token_expired", name)
        live, lapsed = live_and_lapsed(*membership)
        return Caller(name, role, token_id, live, lapsed, bool(unknown), checked_at)
