"""Copies the database as of one moment, beside a running daemon and without changing it."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from readroom_daemon.store.database import explaining_database_faults


@contextmanager
def frozen_database(path: Path) -> Iterator[Callable[[Path], None]]:
    """Yields a function that saves the database, as it was on entering, to another file."""
    # A writer would fold an existing journal into the file; a reader would leave a new one.
    mode = "ro" if path.with_name(f"{path.name}-wal").exists() else "rw"
    with (
        explaining_database_faults(),
        closing(
            sqlite3.connect(f"{path.as_uri()}?mode={mode}", uri=True, isolation_level=None)
        ) as live,
    ):
        live.execute("BEGIN")
        live.execute("SELECT count(*) FROM sqlite_master").fetchall()

        def save(target: Path) -> None:
            with closing(sqlite3.connect(target)) as copy:
                live.backup(copy)

        yield save
