"""What the executor of a tool that runs in the daemon may use."""

from dataclasses import dataclass

from readroom_daemon.access.source import PolicySource
from readroom_daemon.repos.sources import Sources
from readroom_daemon.sessions.pool import SandboxPool
from readroom_daemon.sessions.session import Session


@dataclass(frozen=True)
class ToolContext:
    """The session that a call is made in, and the ways to reach beyond its snapshot."""

    session: Session
    seconds: float
    """How long the call may take."""
    policy: PolicySource
    sources: Sources
    pool: SandboxPool
