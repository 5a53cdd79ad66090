"""The guest's end of the wire: read a call, run its handler, write the reply."""

import gc
import os
import signal
import sys
import time
from collections.abc import Callable
from io import BufferedReader
from typing import IO, Any, BinaryIO, NamedTuple, cast

import msgspec

from readroom_sandbox.guest import lazy
from readroom_sandbox.protocol.wire import (
    FRAME_HEADER,
    Call,
    Ping,
    Refusal,
    RefusedError,
    Reply,
    Result,
    frame,
)

# The host gives up far sooner. This ends a guest that hangs with its input pipe full, where the
# watchdog cannot see that the host has gone.
CALL_SECONDS = 1800
HEAVY_CALL_SECONDS = 0.05
_REUSED_BYTES = 2 * 2**20


class Handler(NamedTuple):
    """How one kind of call is decoded, and the function that answers it."""

    call_type: type[Call[Any]]
    run: Callable[[Any], Result]


Handlers = Callable[[str], Handler]
"""Finds the handler for a call's tag."""


class _Tagged(msgspec.Struct):
    tool: str


def handlers_for(*functions: Callable[[Any], Result]) -> Handlers:
    """Each function answers the type of call that it is annotated with. Ping is answered too."""
    found = [Handler(Ping, lambda _: Result())]
    found += [Handler(call_type_of(function), function) for function in functions]
    return {each.call_type.tool_name(): each for each in found}.__getitem__


def call_type_of(function: Callable[..., Result]) -> type[Call[Any]]:
    """The annotation of the function's first parameter."""
    call_type: type[Call[Any]] = next(iter(function.__annotations__.values()))
    return call_type


def serve(handlers: Handlers) -> None:
    """Answers calls on stdin and stdout until the host hangs up."""
    reuse_freed_memory(_REUSED_BYTES)
    calls = cast(BufferedReader, sys.stdin.buffer)
    with _claim_stdout() as replies:
        while calls.peek(1):
            signal.alarm(CALL_SECONDS)
            started = time.thread_time()
            replies.write(frame(_answer_next(handlers, calls)))
            replies.flush()
            signal.alarm(0)
            if time.thread_time() - started > HEAVY_CALL_SECONDS:
                _return_freed_memory()


def read_frame(stream: IO[bytes]) -> bytes:
    """The next message, or nothing once the other end has gone."""
    header = stream.read(FRAME_HEADER.size)
    return header and stream.read(*FRAME_HEADER.unpack(header))


def reuse_freed_memory(size: int) -> None:
    """Once glibc has freed a block of some size, it keeps smaller ones to use again: mallopt(3).

    Without this it returns each batch of a search to the kernel, which doubles the search's time.
    """
    bytes(size)


def collect_garbage_rarely() -> None:
    """A build makes millions of small objects and hardly any cycles to look for."""
    gc.set_threshold(100_000)


def _return_freed_memory() -> None:
    """glibc would keep a heavy call's memory for as long as the session idles."""
    if trim := lazy.malloc_trim():
        trim(0)


def _claim_stdout() -> BinaryIO:
    """Keeps a library's stray print out of the frames."""
    private = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    return open(private, "wb")


def _answer_next(handlers: Handlers, calls: IO[bytes]) -> Reply[Result]:
    message = read_frame(calls)
    name = msgspec.msgpack.decode(message, type=_Tagged).tool
    try:
        call_type, run = handlers(name)
        call = msgspec.msgpack.decode(message, type=call_type)
        del message  # It can be as large as a file.
        return Reply(result=run(call))
    except RefusedError as refused:
        return Reply(refusal=refused.refusal)
    except Exception as error:
        # An exception's own text may quote a file; the system's wording for an errno cannot.
        errno = error.errno if isinstance(error, OSError) else None
        cause = os.strerror(errno) if errno else type(error).__name__
        return Reply(refusal=Refusal("tool_failed", f"{name} failed: {cause}."))
