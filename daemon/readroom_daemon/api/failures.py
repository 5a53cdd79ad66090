"""The one shape in which a failure reaches a client."""

import structlog
from aiohttp import web
from msgspec import Struct

from readroom_daemon.core.errors import ReadroomError
from readroom_daemon.core.logs import whereabouts

log = structlog.get_logger()


class Problem(Struct, frozen=True):
    """A code for programs, and a message that names the cause and the remedy."""

    code: str
    message: str


class Failure(Struct, frozen=True):
    """The body of every reply that is not a success."""

    error: Problem


def describe(error: BaseException) -> tuple[int, Failure]:
    if isinstance(error, ReadroomError):
        return error.status, Failure(Problem(error.code, error.message))
    if isinstance(error, web.HTTPException):
        code = error.reason.lower().replace(" ", "_")
        return error.status, Failure(Problem(code, f"{error.reason}. Check the method and path."))
    log.error("request.crashed", **whereabouts(error))
    message = "Readroom hit a fault of its own. The daemon's log says where."
    return 500, Failure(Problem("internal_error", message))
