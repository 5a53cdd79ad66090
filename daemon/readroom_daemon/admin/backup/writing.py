"""Writes a backup, beside a running daemon and without changing the home."""

import gzip
import io
import json
import os
import resource
import tarfile
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, nullcontext, suppress
from pathlib import Path
from typing import IO, BinaryIO

from readroom_daemon.access.policy_file import read_whole
from readroom_daemon.admin.backup import paths
from readroom_daemon.admin.backup.contents import HomeContents
from readroom_daemon.audit import folder
from readroom_daemon.core.home import Home
from readroom_daemon.store.copying import frozen_database

OTHERS = "other-files.tar"
TO_UNPACK = {"comment": "Unpack this into the home."}


def write_backup(
    home: Home, output: BinaryIO, warn: Callable[[str], None] | None = None
) -> dict[Path, str]:
    """Changes nothing in the home. Returns what it left out, with the reasons."""
    home.require_database()
    policy = read_whole(home.policy, warn)
    contents = HomeContents(home, _status_of(output))
    places = _places(home, contents)
    with (
        gzip.GzipFile("", "wb", 6, output) as packed,
        tarfile.open(
            fileobj=packed, mode="w|", pax_headers={"comment": json.dumps(places)}
        ) as archive,
    ):
        _add_database_and_log(archive, home)
        _add(archive, home.policy.name, io.BytesIO(policy), len(policy))
        others = contents.others
        for path in contents.top_files:
            if path.name == OTHERS:  # As an older release's restore left it.
                others = [*others, path]
            else:
                _add_file(archive, path.name, path)
        if others:
            _add_others(archive, home, others)
    return contents.left_out | {
        path: f"outside the home, named by {key}" for path, key in paths.files_outside(home).items()
    }


def _status_of(output: BinaryIO) -> os.stat_result | None:
    with suppress(io.UnsupportedOperation):
        return os.fstat(output.fileno())
    return None


def _places(home: Home, contents: HomeContents) -> dict[str, str]:
    """Where each path leads that a restore elsewhere must change."""
    named = [each.value for each in paths.references(home)]
    links = [os.readlink(path) for path in contents.others if path.is_symlink()]
    places = {link: paths.within(home, link) for link in links}
    places |= {value: paths.place_of(home, value) for value in named}
    return {value: place for value, place in places.items() if place}


def _add_database_and_log(archive: tarfile.TarFile, home: Home) -> None:
    """Takes them at one moment, since each vouches for the other."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    lock = folder.lock_path(home)
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as files:
        frozen = Home(Path(scratch))
        with ExitStack() as reading:
            with folder.exclusive(lock) if lock.exists() else nullcontext():
                save_database = reading.enter_context(frozen_database(home.database))
                # An open file outlasts its removal by retention.
                log = [
                    (path.name, files.enter_context(path.open("rb")), path.stat().st_size)
                    for path in folder.log_files(home)
                ]
            save_database(frozen.database)
        _add_file(archive, home.database.name, frozen.database)
        for name, file, size in log:
            _add(archive, f"{home.audit.name}/{name}", file, size)


def _add_others(archive: tarfile.TarFile, home: Home, others: list[Path]) -> None:
    with tempfile.TemporaryFile() as file:
        with tarfile.open(fileobj=file, mode="w") as inner:
            for path in others:
                name = str(path.relative_to(home.root))
                if path.is_symlink() or path.is_dir():
                    inner.add(path, name, recursive=False)
                else:
                    _add_file(inner, name, path)
        member = _member(OTHERS, file.tell())
        member.pax_headers = TO_UNPACK
        file.seek(0)
        archive.addfile(member, file)


def _add_file(archive: tarfile.TarFile, name: str, path: Path) -> None:
    with path.open("rb") as file:
        status = os.fstat(file.fileno())
        member = _member(name, status.st_size)
        member.mode, member.mtime = status.st_mode & 0o700, int(status.st_mtime)
        archive.addfile(member, file)


def _add(archive: tarfile.TarFile, name: str, content: IO[bytes], size: int) -> None:
    archive.addfile(_member(name, size), content)


def _member(name: str, size: int) -> tarfile.TarInfo:
    member = tarfile.TarInfo(name)
    member.size, member.mode, member.mtime = size, 0o600, int(time.time())
    return member
