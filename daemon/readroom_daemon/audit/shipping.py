"""The copy of the log on stdout, for log shippers.

It follows the files from a thread of its own. So a stalled reader delays no record, costs no
memory and misses nothing, and the records of administrative commands are copied too.
"""

import os
import select
import threading
from contextlib import suppress

from readroom_daemon.audit.folder import log_files
from readroom_daemon.audit.writer import Position, warn
from readroom_daemon.core.home import Home

_CLOSE_SECONDS = 1.0


class Shipper:
    """Copies the log to a file descriptor, as far as it is told that the log is written."""

    def __init__(self, home: Home, descriptor: int, start: Position) -> None:
        self._home = home
        self._descriptor = descriptor
        self._copied = self._wanted = start
        self._closing = False
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._run, name="audit-stdout", daemon=True)
        self._thread.start()

    def advance(self, end: Position) -> None:
        with self._changed:
            self._wanted = end
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._closing = True
            self._changed.notify()
        self._thread.join(_CLOSE_SECONDS)

    def _run(self) -> None:
        try:
            while (end := self._wait()) != self._copied:
                self._copy_to(end)
        except OSError as error:
            warn("audit.stdout_copy_stopped", cause=error.strerror)

    def _wait(self) -> Position:
        with self._changed:
            self._changed.wait_for(lambda: self._closing or self._wanted != self._copied)
            return self._wanted

    def _copy_to(self, end: Position) -> None:
        start = self._copied
        for path in [end.file] if start.file == end.file else log_files(self._home):
            if start.file <= path <= end.file:
                with suppress(FileNotFoundError), path.open("rb") as file:
                    offset = file.seek(start.offset if path == start.file else 0)
                    while (path, offset) < end and (line := file.readline()):
                        offset += len(line)
                        self._send(line)
        self._copied = end

    def _send(self, line: bytes) -> None:
        while line:
            select.select([], [self._descriptor], [])  # A supervisor may have made it non-blocking.
            line = line[os.write(self._descriptor, line) :]
