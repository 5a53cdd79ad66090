"""Records changes to users, tokens, repos and grants. It blocks, as those changes do."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from readroom_daemon.audit.events import AdminActed
from readroom_daemon.audit.log import AuditLog
from readroom_daemon.core.errors import UnavailableError

UNRECORDED = "goes ahead, but is not in the audit log"


@dataclass(frozen=True)
class Actor:
    """A signed-in user, or whoever runs a command on the daemon's host."""

    user: str | None = None
    os_user: str | None = None


@dataclass(frozen=True)
class ActionRecorder:
    """A change that gives access fails if it cannot be recorded. A removal goes ahead."""

    audit: AuditLog
    actor: Actor
    warn: Callable[[str], None]

    def record(
        self, command: str, subject: str | None, repo: str | None = None, **details: Any
    ) -> None:
        self.audit.append(
            AdminActed(
                user=self.actor.user,
                os_user=self.actor.os_user,
                command=command,
                subject=subject,
                repo=repo,
                details=details,
            )
        )

    def record_removal(
        self, command: str, subject: str | None, repo: str | None = None, **details: Any
    ) -> None:
        try:
            self.record(command, subject, repo, **details)
        except UnavailableError as error:
            self.warn(f"`{command}` {UNRECORDED}. {error.message}")
