"""Runs a module that answers calls in a process of its own, which one call may crash or exhaust."""

import atexit
import os
import resource
import subprocess
import sys
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

import msgspec

from readroom_sandbox.guest.serving import Handlers, collect_garbage_rarely, read_frame, serve
from readroom_sandbox.protocol.wire import Call, Ping, Reply, Result, frame

R = TypeVar("R", bound=Result)

_MOST_BYTES = 384 * 2**20


def call_in_subprocess(module: str, call: Call[R]) -> R | None:
    """None if the process died or failed. The next call then gets a new one."""
    return _program(module, os.getpid()).call(call)


def serve_as_subprocess(handlers: Handlers) -> None:
    """The other end: answers calls within a limit on memory, and leaves no core dump."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # The sandbox's own limit is lower still.
        resource.setrlimit(resource.RLIMIT_DATA, (_MOST_BYTES, _MOST_BYTES))
    collect_garbage_rarely()
    serve(handlers)


class _Program:
    """Its process starts when needed, and ends when its input closes."""

    def __init__(self, module: str) -> None:
        self._command = [sys.executable, "-m", module]
        self._process: subprocess.Popen[bytes] | None = None
        atexit.register(self._stop)

    def call(self, call: Call[R]) -> R | None:
        if self._process is None:
            pipe = subprocess.PIPE
            self._process = subprocess.Popen(self._command, stdin=pipe, stdout=pipe)
            _ask(self._process, Ping())  # One that cannot start fails the build.
        with suppress(BrokenPipeError, msgspec.DecodeError):
            if (result := _ask(self._process, call)) is not None:
                return result
        self._stop()
        return None

    def _stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.communicate()
        self._process = None


@cache
def _program(module: str, process_id: int) -> _Program:
    """One for each of a build's processes, which would otherwise share the one they forked with."""
    return _Program(module)


def _ask(process: subprocess.Popen[bytes], call: Call[R]) -> R | None:
    assert process.stdin
    assert process.stdout
    process.stdin.write(frame(call))
    process.stdin.flush()
    replies: Any = Reply
    reply: Reply[R] = msgspec.msgpack.decode(read_frame(process.stdout), type=replies[call.result])
    return reply.result
