"""Appends batches of records to the chain that all of a home's processes share. Blocking."""

import os
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from readroom_daemon import lazy
from readroom_daemon.audit import folder, records, retention
from readroom_daemon.audit.chain import ORIGIN, Chain
from readroom_daemon.audit.key import wrong_key
from readroom_daemon.audit.upkeep import HeadLost, Recovered
from readroom_daemon.core.files import sync
from readroom_daemon.core.home import Home
from readroom_daemon.core.settings import AuditSettings
from readroom_daemon.store.audit_head import Head, HeadStore, Link
from readroom_daemon.store.database import DatabaseError

_sync_data = getattr(os, "fdatasync", os.fsync)  # macOS has no fdatasync.


class Position(NamedTuple):
    """A place in the log files."""

    file: Path
    offset: int


@dataclass
class _Tip:
    """The end of the log, as this process last saw it."""

    file: Path
    size: int
    link: Link
    day: bytes = b""
    notices: list[bytes] = field(default_factory=list)
    """Records about the log itself, which go ahead of the next batch."""
    expired: list[Path] = field(default_factory=list)


class Writer:
    """Writes under the log's lock, starts new files, and removes expired ones."""

    def __init__(self, home: Home, settings: AuditSettings, chain: Chain) -> None:
        self._home = home
        self._settings = settings
        self._chain = chain
        self._lock = folder.lock_path(home)
        self._folder = home.audit
        self._heads = HeadStore(home.database)
        self._head: Head | None = None
        self._tip: _Tip | None = None
        self._written = ORIGIN

    def write(self, bodies: list[bytes]) -> tuple[Position, Position]:
        """Puts all the records on disk, or none. Returns where they start and end."""
        with folder.exclusive(self._lock):
            tip, self._tip = self._find_tip(), None  # After a failure, look at the disk afresh.
            day = bodies[-1][records.DAY]
            if self._is_full(tip, day):
                tip.file, tip.size = self._folder / folder.file_name(tip.link.seq + 1), 0
                self._open(tip)
            start = Position(tip.file, tip.size)
            self._append(tip, [*tip.notices, *bodies])
            self._store_head(tip.link)
            _remove(tip.expired)
            self._tip, self._written = _Tip(tip.file, tip.size, tip.link, day), tip.link
        return start, Position(tip.file, tip.size)

    def close(self) -> None:
        self._heads.close()

    def _find_tip(self) -> _Tip:
        head = self._heads.read()
        if self._tip and head == self._head and self._is_still_last(self._tip):
            return self._tip
        self._head = head
        return self._resume(head.link if head and self._chain.has_sealed(head) else None)

    def _is_still_last(self, tip: _Tip) -> bool:
        """Another process may have written or rotated, and died before it stored the head."""
        successor = f"{self._folder}/{folder.file_name(tip.link.seq + 1)}"
        try:
            return os.stat(tip.file).st_size == tip.size and not os.access(successor, os.F_OK)
        except FileNotFoundError:
            return False

    def _resume(self, head: Link | None) -> _Tip:
        files = folder.log_files(self._home)
        end = folder.find_end(files, self._chain, head)
        if head is None and files and end.last == ORIGIN:
            raise wrong_key()
        # Go on from the furthest point known, so that records cut off stay missing for good.
        link = max(self._written, head or ORIGIN, end.last, key=lambda known: known.seq)
        tip = _Tip(files[-1] if files else self._folder / folder.file_name(link.seq + 1), 0, link)
        if head is None:
            tip.notices.append(records.render(HeadLost(user=None)))
        if end.torn_bytes:
            os.truncate(tip.file, tip.file.stat().st_size - end.torn_bytes)
            recovered = Recovered(user=None, torn_bytes=end.torn_bytes)
            tip.notices.append(records.render(recovered))
        self._open(tip)
        return tip

    def _is_full(self, tip: _Tip, day: bytes) -> bool:
        if tip.size >= self._settings.rotate_mb * 2**20:
            return True
        # Retention removes whole files, so a quiet log needs a new one each day.
        return self._settings.retention_days is not None and b"" < tip.day < day

    def _open(self, tip: _Tip) -> None:
        """Readies the tip's file, syncing whatever a killed writer may have left unsynced."""
        self._folder.mkdir(mode=0o700, exist_ok=True)
        os.close(os.open(tip.file, os.O_CREAT | os.O_WRONLY, 0o600))
        last_line = next(folder.lines_backwards(tip.file), b"\n")
        if not last_line.endswith(b"\n"):
            with tip.file.open("ab") as file:  # The damage stays as evidence, on its own line.
                file.write(b"\n")
        tip.size, tip.day = tip.file.stat().st_size, last_line[records.DAY]
        for path in (tip.file, self._folder, self._home.root):
            sync(path)
        self._expire(tip)

    def _expire(self, tip: _Tip) -> None:
        if self._settings.retention_days is None:
            return
        closed = [path for path in folder.log_files(self._home) if path < tip.file]
        files, checkpoint = retention.expired(closed, self._chain, self._settings.retention_days)
        if checkpoint and files != tip.expired:
            tip.expired = files
            tip.notices.append(records.render(checkpoint))

    def _append(self, tip: _Tip, bodies: list[bytes]) -> None:
        content = bytearray()
        for body in bodies:
            tip.link, line = self._chain.extend(tip.link, body)
            content += line
        _append_durably(tip.file, tip.size, content)
        tip.size += len(content)

    def _store_head(self, link: Link) -> None:
        head = Head(link, self._chain.seal(link))
        try:
            self._heads.write(head)
        except DatabaseError as error:
            # The records are safe, and the next batch brings the head up to date.
            warn("audit.head_not_stored", cause=error.sqlite_errorname)
        else:
            self._head = head


def warn(event: str, **fields: object) -> None:
    """Tells the operator on stderr, also in a command that has not set up logging."""
    with suppress(OSError):
        lazy.structlog.wrap_logger(lazy.structlog.PrintLogger(sys.stderr)).warning(event, **fields)


def _append_durably(path: Path, size: int, content: bytearray) -> None:
    descriptor = os.open(path, os.O_WRONLY | os.O_APPEND)
    try:
        while content:
            content = content[os.write(descriptor, content) :]
        _sync_data(descriptor)
    except OSError:
        with suppress(OSError):  # If this fails too, the next writer finds a torn line.
            os.ftruncate(descriptor, size)
        raise
    finally:
        os.close(descriptor)


def _remove(files: list[Path]) -> None:
    for path in files:
        try:
            path.unlink()
        except OSError as error:
            warn("audit.expired_file_not_removed", file=path.name, cause=error.strerror)
