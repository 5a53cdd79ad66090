"""The people who may sign in."""

import functools
import time
from datetime import UTC, datetime

import msgspec
from msgspec import Struct

from readroom_daemon.core.caller import Role
from readroom_daemon.core.errors import NotFoundError
from readroom_daemon.store.database import Database
from readroom_policies.policy import Principal


class ProviderAccount(Struct, frozen=True):
    """Who someone is at an identity provider. Only these two fields identify them."""

    issuer: str
    subject: str


class ProviderProfile(Struct, frozen=True):
    """What a provider says about someone who has just signed in."""

    account: ProviderAccount
    hint: str
    """What the person calls themselves, which proves nothing."""
    groups: list[str] | None
    """None if it did not list them."""
    groups_withheld: bool = False
    """It said that there are groups which it did not list."""


class User(Struct, frozen=True):
    """A person who may sign in, with what their identity provider last said of them."""

    name: str
    role: Role
    created: datetime
    disabled: bool
    account: ProviderAccount | None = None
    provider_groups: tuple[str, ...] = ()
    lapsed_groups: tuple[str, ...] = ()
    groups_unknown: bool = False

    @property
    def principal(self) -> Principal:
        live, lapsed = frozenset(self.provider_groups), frozenset(self.lapsed_groups)
        return Principal(self.name, live, lapsed, self.groups_unknown)


class Users:
    """The table of users."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def find(self, name: str) -> User | None:
        return next(iter(self._select("WHERE name = ?", name)), None)

    def holder(self, account: ProviderAccount) -> User | None:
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

    def add(self, name: str, role: Role) -> bool:
        """False if the name is taken."""
        now = time.time()
        return bool(
            self._database.change(
                "INSERT OR IGNORE INTO users (name, role, created, trail_start) "
                "VALUES (?, ?, ?, ?)",
                name,
                role,
                now,
                now,
            )
        )

    def sign_on(
        self, name: str, profile: ProviderProfile, seconds: float, began: float | None = None
    ) -> None:
        """Renews the groups of the account's user, who is given the name if they are new.

        Where the provider lists none, those from before lapse, so that their excludes still hold.
        """
        now, is_listed = time.time(), profile.groups is not None
        self._database.change(
            "INSERT INTO users (name, role, created, trail_start, issuer, subject, "
            "provider_groups, groups_expire, groups_unknown) "
            "VALUES (?, 'member', ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (issuer, subject) DO UPDATE SET "
            "provider_groups = coalesce(excluded.provider_groups, provider_groups), "
            "groups_expire = excluded.groups_expire, groups_unknown = excluded.groups_unknown "
            "OR (groups_unknown AND excluded.provider_groups IS NULL)",
            name,
            now,
            began or now,
            profile.account.issuer,
            profile.account.subject,
            msgspec.json.encode(profile.groups) if is_listed else None,
            now + seconds if is_listed else 0,
            profile.groups_withheld,
        )

    def remove(self, name: str) -> None:
        """With all that is kept under the name, and the unused invites that the user made."""
        self._database.erase(
            (
                "DELETE FROM tokens WHERE ? IN (user, inviter)",
                "DELETE FROM conversations WHERE user = ?",
                "DELETE FROM daily_usage WHERE user = ?",
                "DELETE FROM users WHERE name = ?",
            ),
            name,
        )

    def trail_start(self, name: str) -> datetime:
        """Since when the name has been this user's."""
        rows = self._database.read("SELECT trail_start FROM users WHERE name = ?", name)
        return datetime.fromtimestamp(rows[0][0] if rows else time.time(), UTC)

    def set_role(self, name: str, role: Role) -> None:
        self._database.change("UPDATE users SET role = ? WHERE name = ?", role, name)

    def set_disabled(self, name: str, disabled: bool) -> None:
        self._database.change("UPDATE users SET disabled = ? WHERE name = ?", disabled, name)

    def _select(self, clause: str, *values: str) -> list[User]:
        rows = self._database.read(
            "SELECT name, role, created, disabled, issuer, subject, groups_unknown, "
            f"provider_groups, groups_expire FROM users {clause}",
            *values,
        )
        return [_user(*row) for row in rows]


def _user(
    name: str,
    role: Role,
    created: float,
    disabled: int,
    issuer: str | None,
    subject: str,
    groups_unknown: int,
    groups: bytes | None,
    groups_expire: float,
) -> User:
    live, lapsed = live_and_lapsed(groups, groups_expire)
    return User(
        name=name,
        role=role,
        created=moment(created),
        disabled=bool(disabled),
        account=ProviderAccount(issuer, subject) if issuer else None,
        provider_groups=tuple(sorted(live)),
        lapsed_groups=tuple(sorted(lapsed)),
        groups_unknown=bool(groups_unknown),
    )


def live_and_lapsed(stored: bytes | None, expires: float) -> tuple[frozenset[str], frozenset[str]]:
    groups, none = _decoded(stored or b"[]"), frozenset[str]()
    return (groups, none) if expires > time.time() else (none, groups)


def moment(timestamp: float) -> datetime:
    return datetime.fromtimestamp(int(timestamp), UTC)


@functools.lru_cache(maxsize=1024)
def _decoded(groups: bytes) -> frozenset[str]:
    return msgspec.json.decode(groups, type=frozenset[str])
