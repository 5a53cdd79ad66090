"""Who may use the admin routes. No role gives access to code."""

from readroom_daemon.core.caller import Role

READERS: tuple[Role, ...] = ("admin", "auditor")
"""May look at the daemon's state and its audit log. Only an admin may change anything."""
