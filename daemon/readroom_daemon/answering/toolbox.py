"""The agent's only way to a repository."""

from collections.abc import Mapping
from typing import Any, Protocol

from readroom_sandbox.protocol.wire import Call, R


class Toolbox(Protocol):
    @property
    def tools(self) -> Mapping[str, type[Call[Any]]]:
        """The tools that the model may call in this session."""

    async def run(self, call: Call[R]) -> R:
        """Authorizes, runs and audits a call. Only `RefusedError` leaves the question alive."""

    async def note_rejected(self, tool: str, arguments: object) -> None:
        """Audits a call that was not run, because its tool or its arguments were wrong."""
