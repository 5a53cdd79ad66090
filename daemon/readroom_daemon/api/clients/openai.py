"""OpenAI-style chat."""

import secrets
import time
from functools import partial

from aiohttp import web
from msgspec import Struct

from readroom_daemon.answering.answer import Answer
from readroom_daemon.api.clients.chat import Chat, finish_reason
from readroom_daemon.api.clients.messages import ChatMessage
from readroom_daemon.api.failures import Failure, Problem
from readroom_daemon.api.routing import json_response, read_json
from readroom_daemon.api.streaming import event, stream_sse

ERROR_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
ERROR_CODES = {"repo_not_found": "model_not_found", "unauthenticated": "invalid_api_key"}


class StreamOptions(Struct, frozen=True):
    """What a streamed reply should include."""

    include_usage: bool | None = None


class CompletionRequest(Struct, frozen=True):
    """The body of `POST /v1/chat/completions`."""

    model: str
    messages: list[ChatMessage]
    stream: bool | None = None
    stream_options: StreamOptions | None = None


class Completion:
    """Writes an answer, its progress or its failure in OpenAI's form."""

    def __init__(self, asked: CompletionRequest) -> None:
        identifier = f"chatcmpl-{secrets.token_hex(12)}"
        self._head = {"id": identifier, "created": int(time.time()), "model": asked.model}
        self._reports_usage = asked.stream_options and asked.stream_options.include_usage
        self._role = {"role": "assistant"}

    def whole(self, answer: Answer) -> object:
        message = {"role": "assistant", "content": answer.answer}
        choice = {"index": 0, "message": message, "finish_reason": finish_reason(answer)}
        return self._head | {"object": "chat.completion", "choices": [choice], **_usage(answer)}

    def render(self, item: object) -> bytes:
        if isinstance(item, Failure):
            return event(failure(500, item.error))
        if not isinstance(item, Answer):
            return self._delta({"reasoning_content": item})
        chunks = [self._delta({"content": item.answer}), self._delta({}, finish_reason(item))]
        if self._reports_usage:
            chunks.append(self._chunk(choices=[], **_usage(item)))
        return b"".join([*chunks, b"data: [DONE]\n\n"])

    def _delta(self, delta: dict[str, object], finish: str | None = None) -> bytes:
        role, self._role = self._role, {}  # Clients join the deltas, so the role comes once.
        return self._chunk(choices=[{"index": 0, "delta": role | delta, "finish_reason": finish}])

    def _chunk(self, **fields: object) -> bytes:
        return event(self._head | {"object": "chat.completion.chunk", **fields})


def attach(app: web.Application) -> None:
    app.router.add_get("/v1/models", _list_models)
    app.router.add_get("/v1/models/{model}", _show_model)
    app.router.add_post("/v1/chat/completions", _complete)


def failure(status: int, problem: Problem) -> object:
    kind = ERROR_TYPES.get(status, "invalid_request_error" if status < 500 else "server_error")
    code = ERROR_CODES.get(problem.code, problem.code)
    return {"error": {"message": problem.message, "type": kind, "param": None, "code": code}}


async def _list_models(request: web.Request) -> web.Response:
    names = await (await Chat.of(request)).models()
    return json_response({"object": "list", "data": [_model(name) for name in names]})


async def _show_model(request: web.Request) -> web.Response:
    await (await Chat.of(request)).require(name := request.match_info["model"])
    return json_response(_model(name))


async def _complete(request: web.Request) -> web.StreamResponse:
    chat = await Chat.of(request)
    asked = await read_json(request, CompletionRequest)
    completion, work = Completion(asked), partial(chat.reply, asked.model, asked.messages)
    if asked.stream:
        return await stream_sse(request, work, completion.render)
    return json_response(completion.whole(await work()))


def _model(name: str) -> object:
    return {"id": name, "object": "model", "created": 0, "owned_by": "readroom"}


def _usage(answer: Answer) -> dict[str, object]:
    read, written = answer.usage.prompt_tokens, answer.usage.output_tokens
    counts = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
    return {"usage": counts}
