"""Spreads a build's work over the cores, and hands the results back in order."""

import multiprocessing
import os
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from typing import Any, NamedTuple, TypeVar

from readroom_sandbox.guest.serving import collect_garbage_rarely, reuse_freed_memory

T = TypeVar("T")

# The builder's memory limit leaves room for no more than these.
_MOST_PROCESSES = 4
_MOST_WAITING_BYTES = 2**25
_REUSED_BYTES = 2**24


class _Job(NamedTuple):
    future: Future[Any]
    then: Callable[[Any], object]
    size: int


class JobPool:
    """Runs a build's jobs, in this process until `start_processes` is called.

    A small build never calls that, and so saves starting them.
    """

    def __init__(self) -> None:
        self._pool: ProcessPoolExecutor | None = None
        self._waiting: deque[_Job] = deque()

    def start_processes(self) -> None:
        if self._pool is None:
            reuse_freed_memory(_REUSED_BYTES)  # The processes inherit both of these.
            collect_garbage_rarely()
            self._pool = ProcessPoolExecutor(
                min(os.cpu_count() or 1, _MOST_PROCESSES),
                multiprocessing.get_context("fork"),
                initializer=_end_with_parent,
            )

    def run(self, work: Callable[[], T], then: Callable[[T], object] = id, size: int = 0) -> None:
        """`size` is how many bytes the job holds until `then` has had its result."""
        if self._pool is None:
            then(work())
        else:
            self._waiting.append(_Job(self._pool.submit(work), then, size))

    def make_room(self) -> None:
        """Collects finished jobs, and waits for more while too many bytes are in flight."""
        while self._waiting and (self._waiting[0].future.done() or self._is_crowded()):
            self._collect()

    def wait(self) -> None:
        while self._waiting:
            self._collect()

    def close(self) -> None:
        self.wait()
        if self._pool:
            self._pool.shutdown()

    def _is_crowded(self) -> bool:
        return sum(job.size for job in self._waiting) > _MOST_WAITING_BYTES

    def _collect(self) -> None:
        job = self._waiting.popleft()
        job.then(job.future.result())


def _end_with_parent() -> None:
    """An orphan would hold the sandbox's pipes open, and so hide that the builder has died."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
