"""The audit log as its callers see it: a record is on disk, or the caller is told."""

import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import cached_property
from typing import NamedTuple, Self

from readroom_daemon import lazy
from readroom_daemon.audit.chain import Chain
from readroom_daemon.audit.events import Digest, Event
from readroom_daemon.audit.folder import explained, unavailable
from readroom_daemon.audit.key import open_chain
from readroom_daemon.audit.records import render
from readroom_daemon.audit.shipping import Shipper
from readroom_daemon.audit.writer import Position, Writer
from readroom_daemon.core.home import Home
from readroom_daemon.core.settings import AuditSettings


class _Entry(NamedTuple):
    body: bytes
    shipped: bool
    written: Future[None]


class AuditLog:
    """Writes records from one thread. Those that arrive during a sync share the next one.

    Nothing touches the disk before first use, so a broken log cannot stop a revocation.
    """

    def __init__(self, home: Home, settings: AuditSettings) -> None:
        self._home = home
        self._settings = settings
        self._writer: Writer | None = None
        self._shipper: Shipper | None = None
        self._waiting: list[_Entry] = []
        self._observers: list[Callable[[Event], None]] = []
        self._closed = False
        self._changed = threading.Condition(threading.Lock())
        self._thread = threading.Thread(target=self._run, name="audit", daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    async def record(self, event: Event) -> None:
        """Returns once the record is on disk. Cancelling stops the wait, not the write."""
        await lazy.asyncio.wrap_future(self._submit(event, shipped=self._settings.stdout))

    def append(self, event: Event) -> None:
        """Blocks until the record is on disk. It leaves stdout to the command's own output."""
        self._submit(event, shipped=False).result()

    def observe(self, observer: Callable[[Event], None]) -> None:
        """Tells it of each event that this process submits, whether or not the write succeeds."""
        self._observers.append(observer)

    def digest(self, text: str) -> Digest:
        with explained("written"):
            return self._chain.digest(text)

    def close(self) -> None:
        """Writes what is still waiting."""
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._thread.join()

    @cached_property
    def _chain(self) -> Chain:
        return open_chain(self._home)

    def _submit(self, event: Event, *, shipped: bool) -> Future[None]:
        entry = _Entry(render(event), shipped, Future())
        entry.written.set_running_or_notify_cancel()  # A running future cannot be cancelled.
        with self._changed:
            if self._closed:
                raise unavailable("Readroom is shutting down. Try again when it is back.")
            self._waiting.append(entry)
            self._changed.notify()
        for observer in self._observers:
            observer(event)
        return entry.written

    def _run(self) -> None:
        while batch := self._take():
            try:
                self._write(batch)
            except Exception as error:  # Whatever went wrong, no caller may be left waiting.
                for entry in batch:
                    entry.written.set_exception(error)
            else:
                for entry in batch:
                    entry.written.set_result(None)
        for resource in (self._writer, self._shipper):
            if resource:
                resource.close()

    def _take(self) -> list[_Entry]:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._closed)
            batch, self._waiting = self._waiting, []
        return batch

    def _write(self, batch: list[_Entry]) -> None:
        with explained("written"):
            if self._writer is None:
                self._writer = Writer(self._home, self._settings, self._chain)
            start, end = self._writer.write([entry.body for entry in batch])
        if any(entry.shipped for entry in batch):
            self._ship(start, end)

    def _ship(self, start: Position, end: Position) -> None:
        if sys.__stdout__ is None or sys.__stdout__.closed:
            return
        if self._shipper is None:
            self._shipper = Shipper(self._home, sys.__stdout__.fileno(), start)
        self._shipper.advance(end)
