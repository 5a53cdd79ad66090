"""A deployment's folder as text files, and back."""

import json
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing

from tests.support.repos import git

KEPT = (
    *("home/readroom.toml", "home/policy.toml", "home/instance", "home/audit.key"),
    *("home/audit/*", "lost-head/*", "notes/*", "config/readroom/login.json"),
    *("every-setting.toml", "expected.json"),
)
MOMENTS = {
    "users": ("created", "groups_expire"),
    "tokens": ("created", "expires"),
    "conversations": ("updated",),
}


def pack(folder, target):
    for path in (path for pattern in KEPT for path in folder.glob(pattern)):
        copy = target / path.relative_to(folder)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)
    with closing(sqlite3.connect(folder / "home/readroom.db")) as database:
        (version,) = database.execute("PRAGMA user_version").fetchone()
        statements = [*database.iterdump(), f"PRAGMA user_version = {version};\n"]
    (target / "readroom.sql").write_text("\n".join(statements), "utf-8")
    (target / "shop.export").write_text(git(folder / "shop", "fast-export", "--all") + "\n")


def unpack(stored, folder, ports):
    """As if it had been written just now, beside the servers at `ports`. Returns what to expect."""
    shutil.copytree(stored, folder, dirs_exist_ok=True)
    earlier = json.loads((folder / "expected.json").read_bytes())["ports"]
    for name in ("home/readroom.toml", "home/policy.toml", "readroom.sql", "expected.json"):
        text = (folder / name).read_text("utf-8")
        for server, port in ports.items():
            text = text.replace(f"127.0.0.1:{earlier[server]}", f"127.0.0.1:\0{port}")
        (folder / name).write_text(text.replace("\0", ""), "utf-8")
    expected = json.loads((folder / "expected.json").read_bytes())
    _load_database(folder, time.time() - expected["made"])
    git(folder, "init", "--bare", "--initial-branch=main", "shop")
    with (folder / "shop.export").open("rb") as export:
        subprocess.run(
            ["git", "fast-import", "--quiet"], cwd=folder / "shop", stdin=export, check=True
        )
    return expected


def _load_database(folder, age):
    with closing(sqlite3.connect(folder / "home/readroom.db", isolation_level=None)) as database:
        database.executescript((folder / "readroom.sql").read_text("utf-8"))
        for table, columns in MOMENTS.items():
            for column in columns:
                database.execute(
                    f"UPDATE {table} SET {column} = {column} + ? WHERE {column}", [age]
                )
        database.execute("UPDATE daily_usage SET day = date('now')")
