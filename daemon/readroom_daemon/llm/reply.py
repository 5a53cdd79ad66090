"""One request to the model: its reply, and what it cost even if it never finished."""

import time
from collections.abc import Callable

import msgspec

from readroom_daemon.answering.answer import Cost
from readroom_daemon.core.errors import ReadroomError
from readroom_daemon.llm.ollama.backend import (
    ChatRequest,
    Chunk,
    Function,
    OllamaClient,
    PromptTooLongError,
)
from readroom_daemon.llm.ollama.profile import BYTES_PER_TOKEN

# Ollama stops far sooner if it obeys `num_predict`. Thinking and calls count too.
REPLY_CHARS = 32_000


class _TooLongError(Exception):
    """Hangs up on a reply."""


class Turn:
    def __init__(
        self,
        request: ChatRequest,
        on_text: Callable[[str], None],
        *,
        starts_in_thinking: bool = False,
    ) -> None:
        self._opening = "<think>" if starts_in_thinking else ""
        self._request = request
        self._on_text = on_text
        self._chunks = 0
        self._room = REPLY_CHARS
        self._content: list[str] = []
        self._thinking: list[str] = []
        self.calls: list[Function] = []
        self.totals: Chunk | None = None
        """The last chunk, which a reply that breaks off lacks."""
        self.cut = False
        """Whether the reply was ended for its length, by Ollama or here."""

    @property
    def content(self) -> str:
        return "".join(self._content)

    @property
    def thinking(self) -> str:
        return "".join(self._thinking)

    @property
    def began(self) -> bool:
        return self._chunks > 0

    async def run(self, client: OllamaClient, cost: Cost) -> None:
        started, refused = time.monotonic(), False
        try:
            await client.converse(self._request, self._receive)
        except _TooLongError:
            self.cut = True
        except (PromptTooLongError, ReadroomError):
            refused = not self.began
            raise
        finally:
            cost.model_seconds += time.monotonic() - started
            if not refused:
                self._charge(cost)

    def _receive(self, chunk: Chunk) -> None:
        self._chunks += 1
        if chunk.message.thinking:
            self._thinking.append(self._fitted(chunk.message.thinking))
        if chunk.message.content:
            # The tag that the prompt ended with is put back, unless Ollama has split the reply.
            opening = "" if self._content or self._thinking else self._opening
            self._content.append(opening + self._fitted(chunk.message.content))
            self._on_text(self._content[-1])
        for call in chunk.message.tool_calls or []:
            self._room -= len(msgspec.json.encode(call))
            if self._room < 0:
                break
            self.calls.append(call.function)
        if self._room < 0:
            raise _TooLongError
        if chunk.done:
            self.totals, self.cut = chunk, chunk.done_reason == "length"

    def _fitted(self, text: str) -> str:
        room, self._room = max(self._room, 0), self._room - len(text)
        return text[:room]

    def _charge(self, cost: Cost) -> None:
        cost.turns += 1
        if self.totals:
            cost.usage.prompt_tokens += self.totals.prompt_eval_count
            cost.usage.output_tokens += self.totals.eval_count
        else:
            sent = msgspec.json.encode((self._request.messages, self._request.tools))
            cost.usage.prompt_tokens += len(sent) // BYTES_PER_TOKEN
            # Ollama streams a token a chunk.
            cost.usage.output_tokens += min(self._chunks, self._request.options.num_predict)
