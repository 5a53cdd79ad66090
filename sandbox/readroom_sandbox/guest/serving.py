"""The guest's end of the wire: read a call, run its handler, write the reply."""

import functools
import operator
import os
import signal
import sys
import time
from collections.abc import Callable, Mapping
from typing import IO, Any, BinaryIO

import msgspec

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

Handlers = Mapping[type[Call[Any]], Callable[[Any], Result]]

# The host gives up far sooner. This ends a guest that hangs with its input pipe full, where the
# watchdog cannot see that the host has gone.
CALL_SECONDS = 1800
HEAVY_CALL_SECONDS = 0.05
_REUSED_BYTES = 2 * 2**20


def serve(handlers: Handlers) -> None:
    """Answers calls on stdin and stdout until the host hangs up."""
    handlers = {Ping: lambda _: Result(), **handlers}
    decoder = msgspec.msgpack.Decoder(functools.reduce(operator.or_, handlers))
    _reuse_freed_memory()
    with _claim_stdout() as replies:
        for call in map(decoder.decode, iter(lambda: read_frame(sys.stdin.buffer), b"")):
            signal.alarm(CALL_SECONDS)
            started = time.thread_time()
            replies.write(frame(_reply(handlers[type(call)], call)))
            replies.flush()
            signal.alarm(0)
            if time.thread_time() - started > HEAVY_CALL_SECONDS:
                _return_freed_memory()


def read_frame(stream: IO[bytes]) -> bytes:
    """The next message, or nothing once the other end has gone."""
    header = stream.read(FRAME_HEADER.size)
    return header and stream.read(*FRAME_HEADER.unpack(header))


def _reuse_freed_memory() -> None:
    """Once glibc has freed a block of some size, it keeps smaller ones to use again: mallopt(3).

    Without this it returns each batch of a search to the kernel, which doubles the search's time.
    """
    bytes(_REUSED_BYTES)


def _return_freed_memory() -> None:
    """glibc would keep a heavy call's memory for as long as the session idles."""
    import ctypes  # Few sessions get here, and all of them start without it.

    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):  # musl has none.
        trim(0)


def _claim_stdout() -> BinaryIO:
    """Keeps a library's stray print out of the frames."""
    private = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    return open(private, "wb")


def _reply(handler: Callable[[Any], Result], call: Call[Any]) -> Reply[Result]:
    try:
        return Reply(result=handler(call))
    except RefusedError as refused:
        return Reply(refusal=refused.refusal)
    except Exception as error:
        # An exception's own text may quote a file; the system's wording for an errno cannot.
        errno = error.errno if isinstance(error, OSError) else None
        cause = os.strerror(errno) if errno else type(error).__name__
        return Reply(refusal=Refusal("tool_failed", f"{call.tool_name()} failed: {cause}."))
