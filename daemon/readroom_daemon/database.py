"""The home's SQLite database. Its schema version is the number of migrations applied."""

import sqlite3
from pathlib import Path

from readroom_daemon.errors import UnavailableError
from readroom_daemon.files import locked

MIGRATIONS = Path(__file__).with_name("migrations")


def connect(path: Path) -> sqlite3.Connection:
    """Opens and migrates the database. Each statement commits, unless a `BEGIN` came before."""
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
