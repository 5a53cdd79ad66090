"""The people who may sign in."""

import functools
import time
from datetime import UTC, datetime
from typing import Literal

import msgspec
from msgspec import Struct

from readroom_daemon.database import Database
from readroom_daemon.errors import NotFoundError
from readroom_policies.policy import Principal

Role = Literal["member", "auditor", "admin"]


class Account(Struct, frozen=True):
    """Who someone is at an identity provider. Nothing else that it says identifies them."""

    issuer: str
    subject: str


class Profile(Struct, frozen=True):
    """What a provider has just vouched for."""

    account: Account
    hint: str
    """What the person calls themselves, which proves nothing."""
    groups: list[str]


class User(Struct, frozen=True):
    name: str
    role: Role
    created: datetime
    disabled: bool
    account: Account | None = None
    provider_groups: tuple[str, ...] = ()
    lapsed_groups: tuple[str, ...] = ()

    @property
    def principal(self) -> Principal:
        return Principal(self.name, frozenset(self.provider_groups), frozenset(self.lapsed_groups))


class Users:
    def __init__(self, database: Database) -> None:
        self._database = database

    def find(self, name: str) -> User | None:
        return next(iter(self._select("WHERE name = ?", name)), None)

    def holder(self, account: Account) -> User | None:
        found = self._select("WHERE issuer = ? AND subject = ?", account.issuer, account.subject)
        return next(iter(found), None)

    def get(self, name: str) -> User:
        if user := self.find(name):
            return user
        raise NotFoundError(
            "user_not_found", f"There is no user {name!r}. Add one with `readroom user add`."
        )

    def principal(self, name: str) -> Principal:
        """What the policy is asked about. The user need not exist yet."""
        user = self.find(name)
        return user.principal if user else Principal(name)

    def all(self) -> list[User]:
        return self._select("ORDER BY name")

    def add(self, name: str, role: Role) -> None:
        self._database.change(
            "INSERT INTO users (name, role, created) VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
            *(name, role, time.time()),
        )

    def sign_on(self, name: str, profile: Profile, seconds: float) -> None:
        """Renews the groups of the account's user, who is given the name if they are new."""
        now = time.time()
        self._database.change(
            "INSERT INTO users (name, role, created, issuer, subject, provider_groups, "
            "groups_expire) VALUES (?, 'member', ?, ?, ?, ?, ?) ON CONFLICT (issuer, subject) DO "
            "UPDATE SET provider_groups = excluded.provider_groups, "
            "groups_expire = excluded.groups_expire",
            *(name, now, profile.account.issuer, profile.account.subject),
            *(msgspec.json.encode(profile.groups), now + seconds),
        )

    def set_role(self, name: str, role: Role) -> None:
        self._database.change("UPDATE users SET role = ? WHERE name = ?", role, name)

    def set_disabled(self, name: str, disabled: bool) -> None:
        self._database.change("UPDATE users SET disabled = ? WHERE name = ?", disabled, name)

    def _select(self, clause: str, *values: str) -> list[User]:
        rows = self._database.read(
            "SELECT name, role, created, disabled, issuer, subject, provider_groups, groups_expire "
            f"FROM users {clause}",
            *values,
        )
        return [
            User(
                *(name, role, moment(created), bool(disabled)),
                Account(issuer, subject) if issuer else None,
                *(tuple(sorted(groups)) for groups in live_and_lapsed(*membership)),
            )
            for name, role, created, disabled, issuer, subject, *membership in rows
        ]


def live_and_lapsed(stored: bytes | None, expires: float) -> tuple[frozenset[str], frozenset[str]]:
    groups, none = _decoded(stored or b"[]"), frozenset[str]()
    return (groups, none) if expires > time.time() else (none, groups)


def moment(timestamp: float) -> datetime:
    return datetime.fromtimestamp(int(timestamp), UTC)


@functools.lru_cache(maxsize=1024)
def _decoded(groups: bytes) -> frozenset[str]:
    return msgspec.json.decode(groups, type=frozenset[str])
