"""What a model host must provide. `tests/daemon/llm/test_conformance.py` checks each backend.

Any other failure than the two below is an `UnavailableError` that never quotes the model.
"""

from collections.abc import AsyncGenerator
from typing import Protocol

from readroom_daemon.llm.messages import Message, ReplyPart, ToolSchema


class PromptTooLongError(Exception):
    """The host refused the prompt, unread, because it does not fit the model's context."""


class GarbledCallError(Exception):
    """The host could not parse a tool call that the model wrote. Another try may work."""


class Model(Protocol):
    """One model on one host."""

    @property
    def fingerprint(self) -> object:
        """Equal for as long as the name stands for the same model."""

    @property
    def calls_tools(self) -> bool: ...

    @property
    def context_tokens(self) -> int: ...

    @property
    def reply_tokens(self) -> int:
        """The share of the context that is kept for a reply."""

    async def prepare(self) -> None:
        """Comes before `chat`. The first time, it may load the model, so hold a queue slot."""

    def chat(
        self, messages: list[Message], tools: list[ToolSchema], *, retry: bool = False
    ) -> AsyncGenerator[ReplyPart, None]:
        """Streams a reply. Closing or cancelling the stream stops the model.

        A `retry` thinks as little as it can, and samples, so that it need not fail the same way.
        """


class ModelBackend(Protocol):
    """The connection to one model host."""

    async def inspect(self, name: str) -> Model:
        """Looks a model up without running it. Refuses one that is missing or in the cloud."""

    async def aclose(self) -> None: ...
