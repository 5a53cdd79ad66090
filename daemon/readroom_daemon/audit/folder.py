"""The log's files: their names, their lock, and where their records end."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from readroom_daemon.audit.chain import ORIGIN, Chain
from readroom_daemon.core.errors import UnavailableError
from readroom_daemon.core.home import Home
from readroom_daemon.core.locks import locked
from readroom_daemon.store.audit_head import Link
from readroom_daemon.store.database import DatabaseError

LOCK_SECONDS = 5.0
_BLOCK_BYTES = 2**18


def unavailable(message: str) -> UnavailableError:
    return UnavailableError("audit_unavailable", message)


@contextmanager
def explained(action: str) -> Iterator[None]:
    try:
        yield
    except (OSError, DatabaseError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise unavailable(
            f"The audit log cannot be {action}: {cause}. The operator must check the free space "
            "and the permissions of Readroom's home."
        ) from error


def file_name(first_seq: int) -> str:
    return f"{first_seq:012}.jsonl"


def is_log_file(path: Path) -> bool:
    return re.fullmatch(r"[0-9]{12}\.jsonl", path.name) is not None and path.is_file()


def log_files(home: Home) -> list[Path]:
    """Oldest first."""
    try:
        return sorted(filter(is_log_file, home.audit.iterdir()))
    except FileNotFoundError:
        return []


def lock_path(home: Home) -> Path:
    return home.root / "audit.lock"


@contextmanager
def exclusive(path: Path) -> Iterator[None]:
    """Takes the lock, but gives up on a holder that hangs: a revocation must not wait for ever."""
    deadline = time.monotonic() + LOCK_SECONDS
    with ExitStack() as stack:
        while True:
            try:
                stack.enter_context(locked(path, wait=False))
                break
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise unavailable(
                        f"Another process has held {path.name} for {LOCK_SECONDS:g} seconds. "
                        "Resume or end that Readroom process."
                    ) from None
                time.sleep(0.0005)
        yield


def blocks_backwards(path: Path) -> Iterator[bytes]:
    """The file from its end, in blocks that each start at the start of a line."""
    with path.open("rb") as file:
        end, length = file.seek(0, os.SEEK_END), _BLOCK_BYTES
        while end:
            start = file.seek(max(end - length, 0))
            if start:
                start += len(file.readline())
            if start < end:
                yield file.read(end - start)
                end, length = start, _BLOCK_BYTES
            else:
                length *= 2


def lines_backwards(path: Path) -> Iterator[bytes]:
    for block in blocks_backwards(path):
        end = len(block)
        while end:
            start = block.rfind(b"\n", 0, end - 1) + 1
            yield block[start:end]
            end = start


class End(NamedTuple):
    """Where the log's sound records end."""

    last: Link
    """The newest authentic record."""
    torn_bytes: int
    """How much of the last file is a write that a crash interrupted."""


def find_end(files: list[Path], chain: Chain, head: Link | None) -> End:
    """Reads back as far as `head`. Damage counts as torn only if all up to the head precedes it."""
    newest = intact = ORIGIN
    passed = torn = 0
    lines = ((file, line) for file in reversed(files) for line in lines_backwards(file))
    for path, line in lines:
        passed += len(line)
        if found := chain.authenticate(line):
            newest, intact = max(newest, found[0]), max(intact, found[0])
            if head is None or found[0].seq <= head.seq:
                break
        # Power loss can leave zeros where a page of the last write never reached the disk.
        elif path == files[-1] and (not line.endswith(b"\n") or b"\0" in line):
            intact, torn = ORIGIN, passed
    if head is not None and intact.seq >= head.seq:
        return End(intact, torn)
    return End(newest, 0)
