"""What OpenAI- and Ollama-style chat share: each repo that the caller may read is a model."""

from collections.abc import Callable
from dataclasses import dataclass

from aiohttp import web

from readroom_daemon.answering.answer import Answer, Usage
from readroom_daemon.answering.sessionless import RepoRef, SessionlessClients
from readroom_daemon.api.clients.answers import CLIENTS, ProgressReporter, as_markdown
from readroom_daemon.api.clients.messages import ChatMessage, chat_question, side_reply
from readroom_daemon.api.identity import identify
from readroom_daemon.core.caller import Caller
from readroom_daemon.core.threads import off_loop


@dataclass(frozen=True)
class Chat:
    """One chat request's caller, and what they can do."""

    clients: SessionlessClients
    caller: Caller

    @classmethod
    async def of(cls, request: web.Request) -> "Chat":
        return cls(request.app[CLIENTS], await identify(request))

    async def models(self) -> list[str]:
        return await self.clients.repo_names(self.caller)

    async def require(self, model: str) -> None:
        await self.clients.require_repo(self.caller, _repo_ref(model).repo)

    async def reply(
        self, model: str, messages: list[ChatMessage], tell: Callable[[str], None] = lambda _: None
    ) -> Answer:
        """`tell` gets lines of progress."""
        if (text := await off_loop(side_reply, messages)) is not None:
            await self.require(model)
            return Answer(text, [], "answered", 0, Usage())
        asked = await off_loop(chat_question, messages)
        progress = ProgressReporter(lambda line: tell(f"{line}\n\n"))
        answer, scope = await self.clients.ask(
            self.caller,
            _repo_ref(model),
            asked.question,
            progress,
            attachments=asked.attachments,
            earlier=asked.earlier,
        )
        return await as_markdown(answer, scope, asked.notes)


def finish_reason(answer: Answer) -> str:
    return "length" if answer.stop_reason == "length" else "stop"


def _repo_ref(model: str) -> RepoRef:
    """A model's tag is a ref, and `latest` is the repo's usual one."""
    repo, _, tag = model.partition(":")
    return RepoRef(repo, None if tag in ("", "latest") else tag)
