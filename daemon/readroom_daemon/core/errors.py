"""Failures that Readroom explains to a person, sorted by who must act.

A message names the cause and the remedy. It may quote input, so logs take only the code.
"""

from typing import ClassVar


class ReadroomError(Exception):
    status: ClassVar[int] = 500

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message


class InvalidError(ReadroomError):
    """The caller must change the input."""

    status = 400


class UnauthenticatedError(ReadroomError):
    """The caller must sign in."""

    status = 401


class ForbiddenError(ReadroomError):
    """The caller needs another role or grant, and may know it."""

    status = 403


class NotFoundError(ReadroomError):
    """It does not exist, or the caller may not know that it does."""

    status = 404


class ConflictError(ReadroomError):
    """The request is sound, but not in the present state."""

    status = 409


class TooLargeError(ReadroomError):
    """The caller must send less."""

    status = 413


class FailedError(ReadroomError):
    """A tool could not do what was asked. The caller may ask for something else."""

    status = 422


class BusyError(ReadroomError):
    """The caller must wait."""

    status = 429

    def __init__(self, code: str, message: str, retry_after: int) -> None:
        super().__init__(code, message)
        self.retry_after = retry_after


class UnavailableError(ReadroomError):
    """The operator must act, or a service must come back."""

    status = 503
