"""Creates a home, and opens what it stores."""

import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

import tomlkit

from readroom_daemon.accounts.editor import AccountEditor
from readroom_daemon.admin.policy_editor import PolicyEditor
from readroom_daemon.audit.actions import ActionRecorder, Actor
from readroom_daemon.audit.log import AuditLog
from readroom_daemon.core.files import write_atomically
from readroom_daemon.core.home import Home
from readroom_daemon.core.locks import locked
from readroom_daemon.core.settings import RuntimeName, Settings
from readroom_daemon.core.settings_file import load_settings
from readroom_daemon.store.database import Database
from readroom_daemon.store.store import Store

SETTINGS_TEMPLATE = """\
# Readroom's settings, read when the daemon starts. Each has an environment form:
# model.name is READROOM_MODEL__NAME.

[server]
listen = "127.0.0.1:8750"

[model]
name = "qwen3"
"""

POLICY_TEMPLATE = """\
# Who may read what. Nothing is readable until a grant says so, and edits apply at once.
# `readroom repo add` and `readroom grant` write here. `readroom policy check` checks it.
"""


@dataclass(frozen=True)
class Installation:
    """A home that is open: its settings, its database and its audit log."""

    home: Home
    settings: Settings
    store: Store
    audit: AuditLog

    def account_editor(self, actor: Actor, warn: Callable[[str], None]) -> AccountEditor:
        return AccountEditor(self.home, self.store, ActionRecorder(self.audit, actor, warn))

    def policy_editor(self, actor: Actor, warn: Callable[[str], None]) -> PolicyEditor:
        return PolicyEditor(self.home, self.store, ActionRecorder(self.audit, actor, warn))


def initialize(home: Home) -> None:
    """Adds whatever is missing, and changes nothing that is there."""
    home.root.mkdir(mode=0o700, parents=True, exist_ok=True)
    home.root.chmod(0o700)
    defaults = {
        home.settings: SETTINGS_TEMPLATE,
        home.policy: POLICY_TEMPLATE,
        home.instance: secrets.token_hex(8),
    }
    with locked(home.policy.with_suffix(".lock")):
        Database(home.database).close()
        for path, text in defaults.items():
            if not path.exists():
                write_atomically(path, text.encode())


def record_runtime(home: Home, runtime: RuntimeName) -> None:
    """Writes the choice into the settings, unless they hold one."""
    with locked(home.policy.with_suffix(".lock")):
        document = tomlkit.parse(home.settings.read_text("utf-8-sig"))
        if "runtime" not in document.setdefault("sandbox", {}):
            document["sandbox"]["runtime"] = runtime
            write_atomically(home.settings, document.as_string().encode())


@contextmanager
def opened(home: Home, settings: Settings | None = None) -> Iterator[Installation]:
    home.require_database()
    settings = settings or load_settings(home.settings, os.environ)
    with closing(Database(home.database)) as database, AuditLog(home, settings.audit) as audit:
        yield Installation(home, settings, Store(database), audit)
