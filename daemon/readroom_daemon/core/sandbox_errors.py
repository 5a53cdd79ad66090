"""Turns a sandbox's failures into the errors that every interface reports."""

from collections.abc import Iterator
from contextlib import contextmanager

from readroom_daemon.core.errors import FailedError, InvalidError, NotFoundError, UnavailableError
from readroom_sandbox.host.runtime import SandboxError
from readroom_sandbox.protocol.wire import RefusedError

REFUSALS = {
    "not_found": NotFoundError,
    "invalid_arguments": InvalidError,
    "tool_failed": FailedError,
}


@contextmanager
def explaining_sandbox_faults() -> Iterator[None]:
    try:
        yield
    except SandboxError as error:
        raise UnavailableError("sandbox_unavailable", str(error)) from None
    except RefusedError as refused:
        code, message = refused.refusal.code, refused.refusal.message
        raise REFUSALS[code](code, message) from None
