"""The home's SQLite database. Its schema version is the number of migrations applied."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from readroom_daemon.core.errors import UnavailableError
from readroom_daemon.core.locks import locked

MIGRATIONS = Path(__file__).with_name("migrations")

DatabaseError = sqlite3.Error


class Database:
    """Blocking access to the database. Reads have their own connection, and wait for no write."""

    def __init__(self, path: Path) -> None:
        with explaining_database_faults():
            self._reader, self._writer = connect(path), connect(path)
        self._reading, self._writing = threading.Lock(), threading.Lock()

    def read(self, query: str, *values: object) -> list[Any]:
        with self._reading, explaining_database_faults():
            return self._reader.execute(query, values).fetchall()

    def change(self, statement: str, *values: object) -> int:
        """Blocks until the change is on disk. Returns the number of rows that it changed."""
        with self._writing, explaining_database_faults():
            before = self._writer.total_changes
            self._writer.execute(statement, values).fetchall()
            return self._writer.total_changes - before

    def erase(self, statements: Iterable[str], *values: object) -> None:
        """Runs all of the statements or none, and leaves no trace of what they delete."""
        with self._writing, explaining_database_faults():
            before = self._writer.total_changes
            with self._writer:
                self._writer.execute("BEGIN IMMEDIATE")
                for statement in statements:
                    self._writer.execute(statement, values)
            if self._writer.total_changes > before:  # Or the text would stay in the journal.
                self._writer.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()

    def close(self) -> None:
        with self._reading, self._writing:
            self._reader.close()
            self._writer.close()


def connect(path: Path) -> sqlite3.Connection:
    """Opens and migrates the database. Each statement commits, unless a `BEGIN` came before."""
    if not path.exists():
        path.touch(mode=0o600)
    connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
    try:
        with locked(path.with_suffix(".lock")):
            connection.execute("PRAGMA journal_mode = WAL")
            _migrate(connection, path)
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA secure_delete = ON")
    except BaseException:
        connection.close()
        raise
    return connection


def _migrate(connection: sqlite3.Connection, path: Path) -> None:
    scripts = sorted(MIGRATIONS.glob("*.sql"))
    (applied,) = connection.execute("PRAGMA user_version").fetchone()
    if applied > len(scripts):
        raise UnavailableError(
            "database_too_new",
            f"{path} was written by a newer Readroom (schema {applied}; this one knows "
            f"{len(scripts)}). Upgrade Readroom.",
        )
    for version, script in enumerate(scripts[applied:], start=applied + 1):
        connection.executescript(
            f"BEGIN IMMEDIATE; {script.read_text()}; PRAGMA user_version = {version}; COMMIT;"
        )


@contextmanager
def explaining_database_faults() -> Iterator[None]:
    try:
        yield
    except sqlite3.IntegrityError:
        raise
    except sqlite3.DatabaseError as error:
        raise UnavailableError(
            "database_unavailable", f"Readroom cannot use its database: {error}."
        ) from None
