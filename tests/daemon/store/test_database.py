import sqlite3
from contextlib import closing

import pytest

from readroom_daemon.core.errors import ReadroomError
from readroom_daemon.store.database import MIGRATIONS, Database


def test_an_older_database_is_migrated_with_its_rows(tmp_path):
    with closing(sqlite3.connect(tmp_path / "old.db")) as old:
        old.executescript(min(MIGRATIONS.glob("*.sql")).read_text())
        old.executescript(
            "INSERT INTO users VALUES ('alice', 'admin', 0, 0); PRAGMA user_version = 1"
        )
    with closing(Database(tmp_path / "old.db")) as database:
        assert database.read("SELECT name FROM users") == [("alice",)]
        assert database.read("SELECT id FROM conversations") == []


def test_a_newer_database_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "new.db")) as new:
        new.execute("PRAGMA user_version = 999")
    with pytest.raises(ReadroomError, match="newer Readroom"):
        Database(tmp_path / "new.db")
