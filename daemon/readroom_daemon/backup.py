"""A home as one archive, less the snapshots and mirrors, which the daemon makes again."""

import gzip
import os
import re
import shutil
import sqlite3
import tarfile
import tempfile
import zlib
from contextlib import closing
from pathlib import Path
from typing import BinaryIO

from readroom_daemon.audit import folder
from readroom_daemon.database import Database, connect, explaining_database_faults
from readroom_daemon.errors import ConflictError, InvalidError
from readroom_daemon.files import sync
from readroom_daemon.home import Home
from readroom_daemon.installation import initialize

MEMBER = re.compile(r"(audit/)?[^/.][^/]*")


def write_backup(home: Home, output: BinaryIO) -> None:
    """Safe beside a running daemon, which waits only while the audit files are linked."""
    home.require_database()
    with (
        tempfile.TemporaryDirectory(dir=home.root, prefix=".backup-") as scratch,
        gzip.GzipFile("", "wb", 6, output) as packed,
        tarfile.open(fileobj=packed, mode="w|", dereference=True) as archive,
    ):
        frozen = Home(Path(scratch))
        audit_sizes = _freeze(home, frozen)
        for path in (frozen.database, *_loose_files(home)):
            _add(archive, path, path.name)
        for path, size in audit_sizes.items():
            _add(archive, path, str(path.relative_to(frozen.root)), size)


def restore_backup(source: BinaryIO, home: Home) -> None:
    """The home gets a new instance id, so that its containers can be told from the original's."""
    home.root.mkdir(mode=0o700, parents=True, exist_ok=True)
    if any(path.name != "lost+found" for path in home.root.iterdir()):
        raise ConflictError(
            "home_not_empty",
            f"{home.root} is not empty. Move it aside, or set READROOM_HOME to a new folder.",
        )
    with tempfile.TemporaryDirectory(dir=home.root, prefix=".restore-") as scratch:
        draft = Home(Path(scratch))
        _unpack(source, draft)
        Database(draft.database).close()
        for path in list(draft.root.iterdir()):
            path.rename(home.root / path.name)
    initialize(home)


def _freeze(home: Home, frozen: Home) -> dict[Path, int]:
    """Takes the database and the audit log at one moment, since each vouches for the other."""
    frozen.audit.mkdir()
    with explaining_database_faults(), closing(connect(home.database)) as live:
        with folder.exclusive(folder.lock_path(home)):
            live.execute("BEGIN")
            live.execute("SELECT count(*) FROM sqlite_master").fetchall()
            for path in folder.log_files(home):
                os.link(path, frozen.audit / path.name)  # Retention may remove the original.
            sizes = {path: path.stat().st_size for path in folder.log_files(frozen)}
        with closing(sqlite3.connect(frozen.database)) as copy:
            live.backup(copy)
    return sizes


def _loose_files(home: Home) -> list[Path]:
    """Settings, policy and keys, and whatever the operator keeps beside them."""
    return [
        path
        for path in sorted(home.root.iterdir())
        if path.is_file()
        and path != home.instance
        and not path.name.startswith((".", home.database.name))
        and path.suffix not in (".lock", ".gz", ".tgz")
    ]


def _add(archive: tarfile.TarFile, path: Path, name: str, size: int | None = None) -> None:
    with path.open("rb") as file:
        member = archive.gettarinfo(arcname=name, fileobj=file)
        member.size = member.size if size is None else size
        archive.addfile(member, file)


def _unpack(source: BinaryIO, draft: Home) -> None:
    draft.audit.mkdir(mode=0o700)
    try:
        with gzip.open(source) as packed, tarfile.open(fileobj=packed, mode="r|") as archive:
            for member in archive:
                _extract(archive, member, draft)
            packed.read()  # The checksum is at the very end.
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError):
        raise _not_a_backup() from None
    if not (draft.database.exists() and draft.policy.exists()):
        raise _not_a_backup()


def _extract(archive: tarfile.TarFile, member: tarfile.TarInfo, draft: Home) -> None:
    content = archive.extractfile(member) if member.isfile() else None
    if content is None or not MEMBER.fullmatch(member.name):
        raise _not_a_backup()
    path = draft.root / member.name
    path.touch(mode=0o600)
    with path.open("wb") as file:
        shutil.copyfileobj(content, file)
    sync(path)


def _not_a_backup() -> InvalidError:
    return InvalidError(
        "invalid_backup",
        "That file is damaged, or was not made by `readroom backup`. Nothing was restored.",
    )
