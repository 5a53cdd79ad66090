"""The people who may sign in."""

import time
from datetime import UTC, datetime
from typing import Literal

from msgspec import Struct

from readroom_daemon.database import Database
from readroom_daemon.errors import NotFoundError

Role = Literal["member", "auditor", "admin"]


class User(Struct, frozen=True):
    name: str
    role: Role
    created: datetime
    disabled: bool


class Users:
    def __init__(self, database: Database) -> None:
        self._database = database

    def find(self, name: str) -> User | None:
        return next(iter(self._select("WHERE name = ?", name)), None)

    def get(self, name: str) -> User:
        if user := self.find(name):
            return user
        raise NotFoundError(
            "user_not_found", f"There is no user {name!r}. Add one with `readroom user add`."
        )

    def all(self) -> list[User]:
        return self._select("ORDER BY name")

    def add(self, name: str, role: Role) -> None:
        self._database.change(
            "INSERT INTO users (name, role, created) VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
            *(name, role, time.time()),
        )

    def set_role(self, name: str, role: Role) -> None:
        self._database.change("UPDATE users SET role = ? WHERE name = ?", role, name)

    def set_disabled(self, name: str, disabled: bool) -> None:
        self._database.change("UPDATE users SET disabled = ? WHERE name = ?", disabled, name)

    def _select(self, clause: str, *values: str) -> list[User]:
        rows = self._database.read(
            f"SELECT name, role, created, disabled FROM users {clause}", *values
        )
        return [
            User(name, role, datetime.fromtimestamp(int(created), UTC), bool(disabled))
            for name, role, created, disabled in rows
        ]
