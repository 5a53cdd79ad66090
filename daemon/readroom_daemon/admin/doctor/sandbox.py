"""Checks that the daemon's runtime can run sandboxes."""

from readroom_daemon.admin.doctor.finding import Finding
from readroom_daemon.admin.sandbox_check import check_runtime
from readroom_daemon.core.errors import ReadroomError
from readroom_daemon.core.home import Home
from readroom_daemon.core.settings import Settings


async def check_sandbox(home: Home, settings: Settings) -> Finding:
    try:
        return Finding("sandbox", "ok", await check_runtime(home, settings.sandbox))
    except ReadroomError as error:
        return Finding("sandbox", "problem", error.message)
