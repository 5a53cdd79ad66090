"""What OpenAI- and Ollama-style chat share: each repo that the caller may read is a model."""

from collections.abc import Callable
from dataclasses import dataclass

from aiohttp import web

from readroom_daemon.answering.answer import Answer, Usage
from readroom_daemon.api.clients.answers import ProgressReporter, ask
from readroom_daemon.api.clients.messages import ChatMessage, chat_question, side_reply
from readroom_daemon.api.identity import SERVICE, identify
from readroom_daemon.core.threads import off_loop
from readroom_daemon.store.tokens import Caller


@dataclass(frozen=True)
class Chat:
    app: web.Application
    caller: Caller

    @classmethod
    async def of(cls, request: web.Request) -> "Chat":
        return cls(request.app, await identify(request))

    async def models(self) -> list[str]:
        return list(await self.app[SERVICE].gate.readable(self.caller))

    async def require(self, model: str) -> None:
        await self.app[SERVICE].gate.authorize(self.caller, _place(model)[0])

    async def reply(
        self, model: str, messages: list[ChatMessage], tell: Callable[[str], None] = lambda _: None
    ) -> Answer:
        """`tell` gets lines of progress."""
        if (text := await off_loop(side_reply, messages)) is not None:
            await self.require(model)
            return Answer(text, [], "answered", 0, Usage())
        asked = await off_loop(chat_question, messages)
        progress = ProgressReporter(lambda line: tell(f"{line}\n\n"))
        return await ask(
            *(self.app, self.caller, _place(model), asked.question, progress),
            earlier=asked.earlier,
            attachments=asked.attachments,
            notes=asked.notes,
        )


def finish_reason(answer: Answer) -> str:
    return "length" if answer.stop_reason == "length" else "stop"


def _place(model: str) -> tuple[str, str | None]:
    """A model's tag is a ref, and `latest` is the repo's usual one."""
    repo, _, tag = model.partition(":")
    return repo, None if tag in ("", "latest") else tag
