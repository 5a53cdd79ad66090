"""Fills a new home from a backup of any release."""

import gzip
import json
import os
import shutil
import tarfile
import tempfile
import zlib
from pathlib import Path
from typing import BinaryIO

from readroom_daemon.admin.backup import paths
from readroom_daemon.admin.backup.writing import TO_UNPACK
from readroom_daemon.admin.installation import initialize
from readroom_daemon.core.errors import ConflictError, InvalidError
from readroom_daemon.core.files import sync
from readroom_daemon.core.home import Home
from readroom_daemon.store.database import Database


def restore_backup(source: BinaryIO, home: Home) -> list[str]:
    """Returns a line about each path that it changed, and each file that it could not bring.

    The home gets a new instance id, so that its containers can be told from the original's.
    """
    home.root.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not all(map(_is_empty_folder, _entries(home.root))):
        raise ConflictError(
            "home_not_empty",
            f"{home.root} is not empty. Move it aside, or set READROOM_HOME to a new folder.",
        )
    with tempfile.TemporaryDirectory(dir=home.root, prefix=".restore-") as scratch:
        draft = Home(Path(scratch))
        changes = _unpack(source, draft, home)
        Database(draft.database).close()
        _move_contents(draft.root, home.root)
    initialize(home)
    return changes + [
        f"{key} still names {path}, which is outside this home and was not in the backup."
        for path, key in paths.files_outside(home).items()
    ]


def _entries(path: Path) -> list[Path]:
    return [each for each in path.iterdir() if each.name != "lost+found"]


def _is_empty_folder(path: Path) -> bool:
    """Such as `audit/`, when it is a mount of its own."""
    return path.is_dir() and not _entries(path)


def _move_contents(source: Path, target: Path) -> None:
    for path in list(source.iterdir()):
        if not (target / path.name).is_dir():
            _sync_all(Path(shutil.move(path, target / path.name)))
        elif path.is_dir() and not path.is_symlink():
            _move_contents(path, target / path.name)
    sync(target)


def _sync_all(path: Path) -> None:
    if not path.is_symlink():
        for each in path.iterdir() if path.is_dir() else ():
            _sync_all(each)
        sync(path)


def _unpack(source: BinaryIO, draft: Home, home: Home) -> list[str]:
    draft.audit.mkdir(mode=0o700)
    links: dict[str, str] = {}
    try:
        with gzip.open(source) as packed, tarfile.open(fileobj=packed, mode="r|") as archive:
            noted = archive.pax_headers.get("comment")
            _extract_all(archive, draft, links)
            packed.read()  # The checksum is at the very end.
        places = json.loads(noted) if noted else paths.guess_places(draft)
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, json.JSONDecodeError):
        raise _not_a_backup() from None
    if not (draft.database.is_file() and draft.policy.is_file() and isinstance(places, dict)):
        raise _not_a_backup()
    new_paths = paths.new_paths(home, places)
    changes = [
        *paths.repoint(draft.settings, new_paths),
        *paths.repoint(draft.policy, new_paths),
    ]
    for name, target in links.items():  # Last, so that nothing is written through one.
        _place_for(name, draft).symlink_to(new_paths.get(target, target))
    return changes


def _extract_all(archive: tarfile.TarFile, draft: Home, links: dict[str, str]) -> None:
    for member in archive:
        if member.issym():
            links[member.name] = member.linkname
        elif member.isdir():
            _place_for(member.name, draft).mkdir(mode=0o700)
        elif not (content := archive.extractfile(member) if member.isfile() else None):
            raise _not_a_backup()
        elif member.pax_headers.get("comment") == TO_UNPACK["comment"]:
            with tarfile.open(fileobj=content, mode="r|") as inner:
                _extract_all(inner, draft, links)
        else:
            path = _place_for(member.name, draft)
            path.touch(mode=0o600 | member.mode & 0o100)
            with path.open("wb") as file:
                shutil.copyfileobj(content, file)


def _place_for(name: str, draft: Home) -> Path:
    """A new path in a real folder of the draft."""
    path = draft.root / name
    inside = path.is_relative_to(draft.root) and path.parent.resolve() == path.parent
    if not inside or not path.parent.is_dir() or os.path.lexists(path):
        raise _not_a_backup()
    return path


def _not_a_backup() -> InvalidError:
    return InvalidError(
        "invalid_backup",
        "That file is damaged, or was not made by `readroom backup`. Nothing was restored.",
    )
