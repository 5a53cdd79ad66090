"""Where each mirror lives, and when one that the policy no longer lists is deleted."""

import hashlib
import secrets
import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from readroom_daemon.core.home import Home
from readroom_daemon.core.locks import locked

# A repo dropped from the policy by mistake should not have to be cloned again.
KEEP_UNLISTED_SECONDS = 7 * 86_400


def folder_of(home: Home, source: str) -> Path:
    return home.mirrors / hashlib.sha256(source.encode()).hexdigest()[:24]


def remove(home: Home, source: str) -> None:
    """Deletes a mirror now or, if it is being synced, at the next `expire`."""
    folder = folder_of(home, source)
    with suppress(OSError):
        (folder / "removed").touch()
        _delete(folder)


def expire(home: Home, listed: Iterable[str]) -> None:
    """Deletes the mirrors of other sources, once they have been unlisted for long enough."""
    wanted = {folder_of(home, source) for source in listed}
    for folder in home.mirrors.glob("*"):
        with suppress(OSError):
            if folder in wanted:
                (folder / "unlisted").unlink(missing_ok=True)
            elif _has_expired(folder):
                _delete(folder)


def _has_expired(folder: Path) -> bool:
    if folder.name.startswith("gone-") or (folder / "removed").exists():
        return True
    if not (unlisted := folder / "unlisted").exists():
        unlisted.touch()
    return unlisted.stat().st_mtime < time.time() - KEEP_UNLISTED_SECONDS


def _delete(folder: Path) -> None:
    with locked(folder / "lock", wait=False):
        shutil.rmtree(folder.rename(folder.with_name(f"gone-{secrets.token_hex(8)}")))
