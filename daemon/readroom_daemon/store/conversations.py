"""The table of saved conversations. Their scopes and bodies are JSON that is not read here."""

import time
from datetime import datetime
from typing import NamedTuple

from readroom_daemon.store.database import Database
from readroom_daemon.store.users import moment


class ConversationRow(NamedTuple):
    """A saved conversation without its body."""

    id: str
    updated: datetime
    title: str
    scope: bytes


class ConversationTable:
    """Each `cutoff` is the time before which a conversation counts as expired."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, conversation_id: str, user: str, title: str, scope: bytes, body: bytes) -> None:
        self._database.change(
            "REPLACE INTO conversations (id, user, title, updated, scope, body) "
            "VALUES (?, ?, ?, ?, ?, ?)",
            conversation_id,
            user,
            title,
            time.time(),
            scope,
            body,
        )

    def update(self, conversation_id: str, scope: bytes, body: bytes) -> None:
        """Does not bring back one that has been deleted."""
        statement = "UPDATE conversations SET updated = ?, scope = ?, body = ? WHERE id = ?"
        self._database.change(statement, time.time(), scope, body, conversation_id)

    def replace_scope(self, conversation_id: str, old: bytes, new: bytes) -> None:
        statement = "UPDATE conversations SET scope = ? WHERE id = ? AND scope = ?"
        self._database.change(statement, new, conversation_id, old)

    def newest(self, user: str, cutoff: float, limit: int, offset: int) -> list[ConversationRow]:
        rows = self._database.read(
            "SELECT id, updated, title, scope FROM conversations WHERE user = ? AND updated > ? "
            "ORDER BY updated DESC LIMIT ? OFFSET ?",
            user,
            cutoff,
            limit,
            offset,
        )
        return [
            ConversationRow(conversation_id, moment(updated), title, scope)
            for conversation_id, updated, title, scope in rows
        ]

    def find(self, conversation_id: str, user: str, cutoff: float) -> tuple[bytes, bytes] | None:
        """Its scope and its body."""
        query = "SELECT scope, body FROM conversations WHERE id = ? AND user = ? AND updated > ?"
        return next(iter(self._database.read(query, conversation_id, user, cutoff)), None)

    def erase(self, conversation_id: str) -> None:
        self._database.erase(["DELETE FROM conversations WHERE id = ?"], conversation_id)

    def erase_expired(self, cutoff: float) -> None:
        self._database.erase(["DELETE FROM conversations WHERE updated <= ?"], cutoff)
