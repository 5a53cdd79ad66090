"""The audit log's newest link, as the database remembers it.

It is stored after the record is on disk, so it may trail the log but never leads it.
"""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from readroom_daemon.store.database import connect


class Link(NamedTuple):
    """A record's number and keyed hash."""

    seq: int
    mac: str


class Head(NamedTuple):
    """The newest link, with a seal that only the audit key can make."""

    link: Link
    seal: str


class HeadStore:
    """The table that holds the head, on a connection of its own."""

    def __init__(self, path: Path) -> None:
        self._connection = connect(path)
        # A head may trail, so it is worth neither a second sync nor a long wait for other writers.
        self._connection.execute("PRAGMA synchronous = NORMAL")
        self._connection.execute("PRAGMA busy_timeout = 100")

    def read(self) -> Head | None:
        row = self._connection.execute("SELECT seq, mac, seal FROM audit_head").fetchone()
        return Head(Link(row[0], row[1]), row[2]) if row else None

    def write(self, head: Head) -> None:
        _store(self._connection, head)

    def close(self) -> None:
        self._connection.close()


def write_durably(path: Path, head: Head) -> None:
    with closing(connect(path)) as connection:
        connection.execute("PRAGMA synchronous = FULL")
        _store(connection, head)


def _store(connection: sqlite3.Connection, head: Head) -> None:
    connection.execute("REPLACE INTO audit_head VALUES (1, ?, ?, ?)", (*head.link, head.seal))
