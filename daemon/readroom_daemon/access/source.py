"""Where the policy comes from. Nothing that enforces the policy knows that it is a file.

`tests/daemon/access/test_source_conformance.py` checks each source.
"""

from typing import Protocol

from readroom_policies.policy import Policy


class PolicySource(Protocol):
    """Keeps a policy up to date. If an update is broken, the last good policy stays in force."""

    async def start(self) -> None:
        """Comes before any other call. Raises if there is no good policy to begin with."""

    async def current(self) -> Policy:
        """Is asked before every request and tool call, so it must be quick."""

    @property
    def problem(self) -> str | None:
        """Why the latest update is not in force, if it is not."""

    def warnings(self) -> list[str]:
        """What else the operator should look at."""
