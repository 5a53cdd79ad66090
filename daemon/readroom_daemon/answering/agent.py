"""Answers questions: evidence first, then a turn at the model, then checked citations."""

import hmac
import secrets
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager

from msgspec import Struct

from readroom_daemon.answering.answer import Answer, AnswerEvent, Cost, Notice
from readroom_daemon.answering.citations.check import cite
from readroom_daemon.answering.loop import Loop
from readroom_daemon.answering.prompt import Prompt
from readroom_daemon.answering.text_stream import TextStream
from readroom_daemon.answering.tool_calls import Dispatcher
from readroom_daemon.answering.toolbox import Toolbox
from readroom_daemon.conversations.attachments import CUT, Attachment
from readroom_daemon.conversations.conversation import Conversation, Exchange, merged
from readroom_daemon.core.errors import InvalidError, UnavailableError
from readroom_daemon.core.settings import LimitSettings, ModelSettings
from readroom_daemon.core.threads import off_loop
from readroom_daemon.llm.ollama.backend import OllamaClient
from readroom_daemon.llm.ollama.profile import Models
from readroom_daemon.llm.queue import FairQueue
from readroom_daemon.tools.arguments import schema

NO_SOURCES = "Nothing relevant was found in the repository, so no source backs this answer."
RECENT_EXCHANGES = 2
RECENT_CHARS = 1_000
MARKER_CHARS = 10


class Question(Struct, frozen=True):
    user: str
    text: str
    model: str
    attachments: list[Attachment] = []
    notices: list[Notice] = []
    """What limits the session. The answer repeats them."""


class Health(Struct, frozen=True):
    ready: bool
    problem: str | None = None


class Agent:
    def __init__(
        self, ollama_host: str | None, model: ModelSettings, limits: LimitSettings
    ) -> None:
        self._client = OllamaClient(ollama_host, model.silence_seconds)
        self._models = Models(self._client, model)
        self._settings = model
        self._limits = limits
        self._marker_key = secrets.token_bytes()
        self.queue = FairQueue(model.parallel, limits.queue)

    async def close(self) -> None:
        await self._client.aclose()

    def choose_model(self, requested: str | None) -> str:
        allowed = dict.fromkeys([self._settings.name, *self._settings.allowed])
        for name in allowed:
            if _canonical(name) == _canonical(requested or name):
                return name
        raise InvalidError(
            "model_not_allowed", f"That model is not allowed. Choose one of: {', '.join(allowed)}."
        )

    async def health(self) -> Health:
        """Whether Ollama is up and has the default model. The model itself is not run."""
        try:
            await self._models.inspect(self._settings.name)
        except UnavailableError as error:
            return Health(ready=False, problem=error.message)
        return Health(ready=True)

    async def answer(
        self,
        question: Question,
        conversation: Conversation,
        toolbox: Toolbox,
        cost: Cost,
        emit: Callable[[AnswerEvent], None],
    ) -> Answer:
        """Cancel the task to stop. `conversation` changes only when an answer is returned."""
        self.queue.check_room()
        stream = TextStream(emit, toolbox.tools)
        name = self.choose_model(question.model)
        model = await self._models.get(name)
        schemas = [schema(tool) for tool in toolbox.tools.values()] if model.calls_tools else []
        marker = self._marker(question.user)
        attached = question.attachments or conversation.attachments
        prompt = Prompt(
            question.text,
            marker,
            conversation.exchanges,
            schemas,
            model.prompt_bytes,
            attachments=attached,
            notices=question.notices,
        )
        dispatcher = Dispatcher(toolbox, prompt, self._limits, emit)
        earlier = _recent(conversation, attached)
        await dispatcher.gather(question.text, earlier, model.evidence_bytes)
        loop = Loop(self._client, model, prompt, dispatcher, stream, self._limits, cost)
        try:
            async with self._slot(question.user, cost, emit):
                text, stop_reason = await loop.run()
        except UnavailableError:
            stream.settle("")
            self._models.forget(name)  # It may have been replaced.
            raise
        shown = merged([*conversation.shown, *loop.shown])
        citations = await off_loop(cite, text, shown, merged(loop.shown))
        if not (dispatcher.found_something or any(each.verified for each in citations)):
            text = f"{text}\n\n{NO_SOURCES}"
        stream.settle(text)
        kept = prompt.attachments if question.attachments else []
        conversation.exchanges.append(Exchange(question.text, text, citations, kept))
        conversation.shown = shown
        notices = [*question.notices, *_cuts(attached, prompt.attachments)]
        return Answer(text, citations, stop_reason, cost.turns, cost.usage, notices)

    def _marker(self, user: str) -> str:
        """Ends the cached prefix that users share, so timing reveals nobody else's prompt."""
        return hmac.digest(self._marker_key, user.encode(), "sha256").hex()[:MARKER_CHARS]

    @asynccontextmanager
    async def _slot(
        self, user: str, cost: Cost, emit: Callable[[AnswerEvent], None]
    ) -> AsyncIterator[None]:
        started = time.monotonic()
        async with AsyncExitStack() as stack:
            try:
                await stack.enter_async_context(self.queue.slot(user, emit))
            finally:
                cost.queue_seconds += time.monotonic() - started
            yield


def _canonical(model: str) -> str:
    return model.lower().removesuffix(":latest")


def _recent(conversation: Conversation, attached: list[Attachment]) -> list[str]:
    """Questions and answers in turn. What is attached stands as the last such question."""
    pairs = [(each.question, each.answer) for each in conversation.exchanges[-RECENT_EXCHANGES:]]
    pairs += [("\n".join(each.text for each in attached), "")] if attached else []
    return [text[:RECENT_CHARS] for pair in pairs for text in pair]


def _cuts(attached: list[Attachment], given: list[Attachment]) -> list[Notice]:
    """A follow-up's attachments may have been cut already, for an earlier question."""
    return [
        Notice(
            "attachment_cut",
            f"The model saw only the first {max(len(start.text) - len(CUT), 0):,} characters of "
            f"“{start.name}”: the rest did not fit. Send less, or name files for it to read.",
        )
        for whole, start in zip(attached, given, strict=True)
        if start != whole or start.text.endswith(CUT)
    ]
