"""Checks the home's database, audit key and privacy."""

from readroom_daemon.admin.doctor.finding import Finding
from readroom_daemon.admin.installation import opened
from readroom_daemon.audit.folder import explained
from readroom_daemon.audit.key import has_begun, read_chain, wrong_key
from readroom_daemon.core.errors import ReadroomError
from readroom_daemon.core.home import Home
from readroom_daemon.core.settings import Settings


def check_home(home: Home, settings: Settings) -> Finding:
    try:
        with opened(home, settings), explained("read"):
            if read_chain(home) is None and has_begun(home):
                raise wrong_key()
    except ReadroomError as error:
        return Finding("home", "problem", error.message)
    if home.root.stat().st_mode & 0o077:
        detail = f"Other users can enter {home.root}. `readroom init` makes it private again."
        return Finding("home", "problem", detail)
    return Finding("home", "ok", str(home.root))
