"""Reading and editing `policy.toml` on disk, and never a version that is still being written.

A program that writes the file in place has already destroyed the policy before. So a copy of the
last good one is kept beside it, for a revocation to start from.
"""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from readroom_daemon.access.file_writers import Writers, holding_off_writers
from readroom_daemon.access.policy_edits import policy_of
from readroom_daemon.access.policy_text import parse_policy
from readroom_daemon.core.errors import InvalidError, UnavailableError
from readroom_daemon.core.files import write_atomically
from readroom_daemon.core.home import Home
from readroom_daemon.core.locks import locked
from readroom_daemon.core.toml.document import MAX_BYTES, DocumentError, broken_file
from readroom_policies.errors import PolicyError
from readroom_policies.policy import Policy

POLL_SECONDS = 0.05
LINGER_SECONDS = 1
"""After this long, a writer is reported, and a revocation stops waiting for it."""
PATIENCE_SECONDS = 15
QUIET_SECONDS = 3
"""Where writers cannot be seen, a file is taken as whole once it has not changed for this long."""

Warn = Callable[[str], None]
Stamp = tuple[int, int, int] | None


class PolicyChange(NamedTuple):
    """The policy before and after an edit."""

    before: Policy
    after: Policy


def stamp_of(path: Path) -> Stamp:
    """Changes whenever the file does."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_ctime_ns


def read_policy(path: Path, warn: Warn | None = None) -> tuple[Policy, bytes]:
    content = read_whole(path, warn)
    return parse_file(path, content), content


def parse_file(path: Path, content: bytes) -> Policy:
    try:
        return parse_policy(content)
    except DocumentError as error:
        raise broken_file(path, error) from error


def read_whole(path: Path, warn: Warn | None = None) -> bytes:
    """Waits for any writer to close the file, but not for ever."""
    content = read_within(path, LINGER_SECONDS)
    if content is None and warn:
        warn(f"Waiting for another program to finish writing {path}.")
    if content is None and (content := read_within(path, PATIENCE_SECONDS)) is None:
        raise UnavailableError("policy_being_written", being_written(path))
    return content


def read_within(path: Path, seconds: float) -> bytes | None:
    """None if the file is still being written after that long."""
    deadline = time.monotonic() + seconds
    while (content := _read_if_whole(path)) is None and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
    return content


def being_written(path: Path) -> str:
    return (
        f"Another program has {path} open for writing, so it may be incomplete and is not read. "
        "Let that program finish, or end it; `fuser -v` on the file names it."
    )


def writers_of(path: Path) -> Writers:
    try:
        with path.open("rb") as file, holding_off_writers(file.fileno()) as writers:
            return writers
    except OSError:
        return "unknown"


def last_good_path(path: Path) -> Path:
    return path.with_suffix(".last-good")


def last_good(path: Path) -> bytes | None:
    try:
        return last_good_path(path).read_bytes()
    except OSError:
        return None


def keep_as_last_good(path: Path, content: bytes, stamp: Stamp) -> bool:
    """False if the file has changed since `stamp`, so that `content` is no longer the latest."""
    with _turn(path):
        if is_latest := stamp_of(path) == stamp:
            _keep(path, content)
    return is_latest


def set_aside_notes(path: Path) -> list[str]:
    return [
        f"A command replaced the policy while a program was writing it. That program's version "
        f"is not in force: merge {kept} into {path.name}, and delete it."
        for kept in sorted(path.parent.glob(f"{path.stem}.set-aside.*"))
    ]


@contextmanager
def editing_policy(
    path: Path, edit: Callable[[bytes], bytes], warn: Warn, *, urgent: bool = False
) -> Iterator[PolicyChange]:
    """Checks an edit, and saves it only if the body succeeds. Concurrent edits take turns.

    An `urgent` edit does not wait for a lingering writer, but starts from the last good policy.
    """
    with _opened_for_edit(path, warn, urgent) as (content, stamp):
        try:
            edited = edit(content)
            change = PolicyChange(policy_of(content), policy_of(edited))
        except DocumentError as error:
            raise broken_file(path, error) from None
        except PolicyError as error:
            raise InvalidError("invalid_edit", f"Nothing was changed: {error.message}") from None
        yield change
        # Even with nothing to remove, an urgent edit must keep a writer from adding it.
        if edited != content or stamp is None:
            if stamp_of(path) != stamp:
                _set_aside(path, warn)
            write_atomically(path, edited)
        _keep(path, edited)


@contextmanager
def _opened_for_edit(path: Path, warn: Warn, urgent: bool) -> Iterator[tuple[bytes, Stamp]]:
    """The content to edit, and the stamp of the file if it came from there."""
    while True:
        # Outside the lock, or a command that waits would hold up a revocation.
        if not urgent or (read_within(path, LINGER_SECONDS) is None and not _trusts_copy(path)):
            read_whole(path, warn)
        with _turn(path):
            stamp, content = stamp_of(path), _read_if_whole(path)
            if content is None and urgent and _trusts_copy(path):
                stamp, content = None, last_good(path)
            if content is not None:
                yield content, stamp
                return


def _trusts_copy(path: Path) -> bool:
    """With no daemon to follow the file, the copy may lack a hand edit that took access away."""
    if (copy := last_good(path)) is None:
        return False
    if copy.startswith(written := path.read_bytes()) or written.startswith(copy):
        return True
    try:
        with locked(Home(path.parent).daemon_lock, wait=False):
            return False
    except BlockingIOError:
        return True


def _turn(path: Path) -> AbstractContextManager[None]:
    return locked(path.with_suffix(".lock"))


def _read_if_whole(path: Path) -> bytes | None:
    try:
        with path.open("rb") as file, holding_off_writers(file.fileno()) as writers:
            if writers == "some":
                return None
            content = file.read(MAX_BYTES + 1)
            is_fresh = abs(time.time() - os.fstat(file.fileno()).st_mtime) < QUIET_SECONDS
    except OSError as error:
        raise InvalidError("invalid_file", f"{path}: {error.strerror}.") from None
    return None if writers == "unknown" and is_fresh and content != last_good(path) else content


def _keep(path: Path, content: bytes) -> None:
    try:
        if last_good(path) != content:
            write_atomically(last_good_path(path), content)
    except OSError:  # An older copy could bring back what has been revoked since.
        with suppress(OSError):
            last_good_path(path).unlink()


def _set_aside(path: Path, warn: Warn) -> None:
    """The writer goes on writing to the old file, which gets another name and so cannot undo."""
    kept = path.with_suffix(f".set-aside.{time.time_ns()}")
    try:
        os.link(path.resolve(), kept)
        fate = f"goes to {kept}"
    except OSError as error:
        fate = f"is lost ({error.strerror})"
    warn(
        f"Another program is writing {path}, so this change was made to the last good policy. "
        f"What that program writes {fate}. Before it runs again, make this change in its input."
    )
