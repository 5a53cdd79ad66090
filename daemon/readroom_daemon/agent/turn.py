"""One request to the model: its reply, and what it cost even if it never finished."""

import time
from collections.abc import Callable

import msgspec

from readroom_daemon.agent.answer import Tally
from readroom_daemon.agent.client import (
    ChatRequest,
    Chunk,
    Function,
    OllamaClient,
    PromptTooLongError,
)
from readroom_daemon.agent.models import BYTES_PER_TOKEN
from readroom_daemon.errors import ReadroomError


class Turn:
    def __init__(self, request: ChatRequest, on_text: Callable[[str], None]) -> None:
        self._request = request
        self._on_text = on_text
        self._chunks = 0
        self.content = ""
        self.thinking = ""
        self.calls: list[Function] = []
        self.totals: Chunk | None = None
        """The last chunk, which a reply that breaks off lacks."""

    @property
    def began(self) -> bool:
        return self._chunks > 0

    async def run(self, client: OllamaClient, tally: Tally) -> None:
        started, refused = time.monotonic(), False
        try:
            await client.converse(self._request, self._receive)
        except (PromptTooLongError, ReadroomError):
            refused = not self.began
            raise
        finally:
            tally.model_seconds += time.monotonic() - started
            if not refused:
                self._charge(tally)

    def _receive(self, chunk: Chunk) -> None:
        self._chunks += 1
        self.thinking += chunk.message.thinking or ""
        self.calls += [call.function for call in chunk.message.tool_calls or []]
        if chunk.message.content:
            self.content += chunk.message.content
            self._on_text(chunk.message.content)
        if chunk.done:
            self.totals = chunk

    def _charge(self, tally: Tally) -> None:
        tally.turns += 1
        if self.totals:
            tally.usage.prompt_tokens += self.totals.prompt_eval_count
            tally.usage.output_tokens += self.totals.eval_count
        else:
            sent = msgspec.json.encode((self._request.messages, self._request.tools))
            tally.usage.prompt_tokens += len(sent) // BYTES_PER_TOKEN
            tally.usage.output_tokens += self._chunks  # Ollama streams a token a chunk.
