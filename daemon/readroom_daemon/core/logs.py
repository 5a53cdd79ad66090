"""The operator's log: JSON lines on stderr, with no text that could quote a file or a request."""

import logging
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any

import structlog


def configure(level: int = logging.INFO) -> None:
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso", key="time"),
            structlog.processors.JSONRenderer(),
        ],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=lambda *_: _Stderr(),
        cache_logger_on_first_use=True,
    )
    logging.basicConfig(handlers=[_Wordless()], level=logging.WARNING, force=True)
    logging.captureWarnings(True)


def whereabouts(error: BaseException) -> dict[str, Any]:
    """Enough to find a fault, without the exception's text."""
    frames = traceback.walk_tb(error.__traceback__)
    places = [f"{Path(frame.f_code.co_filename).name}:{line}" for frame, line in frames]
    return {"error": type(error).__name__, "at": places[-8:]}


class _Stderr:
    def write(self, line: str) -> None:
        with suppress(OSError):  # A full disk or a closed pipe here must not fail a request.
            sys.stderr.write(f"{line}\n")

    debug = info = warning = error = write


class _Wordless(logging.Handler):
    """Libraries put URLs, bodies and exception text in their messages, so these are dropped."""

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        structlog.get_logger().warning(
            "library.reported",
            library=record.name,
            line=f"{record.filename}:{record.lineno}",
            **(whereabouts(error) if error else {}),
        )
