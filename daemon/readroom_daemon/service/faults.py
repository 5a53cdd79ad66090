"""Puts a sandbox's failures in the terms that every interface reports."""

from collections.abc import Iterator
from contextlib import contextmanager

from readroom_daemon.errors import InvalidError, NotFoundError, ReadroomError, UnavailableError
from readroom_sandbox.host.runtime import SandboxError
from readroom_sandbox.protocol import RefusedError

REFUSALS = {"not_found": NotFoundError, "invalid_arguments": InvalidError}


@contextmanager
def explaining_sandbox_faults() -> Iterator[None]:
    try:
        yield
    except SandboxError as error:
        raise UnavailableError("sandbox_unavailable", str(error)) from None
    except RefusedError as refused:
        code, message = refused.refusal.code, refused.refusal.message
        raise REFUSALS.get(code, ReadroomError)(code, message) from None
