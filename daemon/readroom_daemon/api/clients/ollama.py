"""Ollama-style chat, with the listing calls that its clients make first."""

import hashlib
import time
from datetime import UTC, datetime
from functools import partial

import msgspec
from aiohttp import hdrs, web
from msgspec import Struct

from readroom_daemon.answering.answer import Answer
from readroom_daemon.api.clients.chat import Chat, finish_reason
from readroom_daemon.api.clients.markdown import inert
from readroom_daemon.api.clients.messages import ChatMessage
from readroom_daemon.api.failures import Failure, Problem
from readroom_daemon.api.identity import identify
from readroom_daemon.api.routing import json_response, read_json
from readroom_daemon.api.streaming import stream

# The first release of Ollama whose API has the `thinking` field, which carries progress here.
API_VERSION = "0.9.0"
DETAILS = {
    "format": "readroom",
    "family": "readroom",
    "families": ["readroom"],
    "parameter_size": "",
    "quantization_level": "",
}


class ShowRequest(Struct, frozen=True):
    """The body of `POST /api/show`."""

    model: str = ""
    name: str = ""
    """What Continue calls the model."""


class ChatRequest(Struct, frozen=True):
    """The body of `POST /api/chat`."""

    model: str
    messages: list[ChatMessage]
    stream: bool | None = None
    think: bool | str | None = None


class OllamaReply:
    """Writes an answer, its progress or its failure in Ollama's form."""

    def __init__(self, asked: ChatRequest) -> None:
        self._asked = asked
        self._started = time.monotonic_ns()

    def whole(self, answer: Answer) -> object:
        return self._chunk(answer.answer) | self._ending(answer)

    def render(self, item: object) -> bytes:
        if isinstance(item, Answer):
            chunks = [self._chunk(item.answer), self._chunk("") | self._ending(item)]
        elif isinstance(item, Failure):
            # Open WebUI overlooks `error` in a stream, so the content tells of it too.
            text = item.error.message
            chunks = [self._chunk(inert(text)) | {"error": text, "done": True}]
        else:
            chunks = [self._chunk("", "" if self._asked.think is False else str(item))]
        return b"".join(msgspec.json.encode(chunk) + b"\n" for chunk in chunks)

    def _chunk(self, content: str, thinking: str = "") -> dict[str, object]:
        message = {"role": "assistant", "content": content}
        return {
            "model": self._asked.model,
            "created_at": datetime.now(UTC),
            "message": message | ({"thinking": thinking} if thinking else {}),
            "done": False,
        }

    def _ending(self, answer: Answer) -> dict[str, object]:
        return {
            "done": True,
            "done_reason": finish_reason(answer),
            "total_duration": time.monotonic_ns() - self._started,
            "prompt_eval_count": answer.usage.prompt_tokens,
            "eval_count": answer.usage.output_tokens,
        }


def attach(app: web.Application) -> None:
    app.router.add_get("/api/version", _version)
    app.router.add_get("/api/tags", _list_models)
    app.router.add_get("/api/ps", _list_loaded)
    app.router.add_post("/api/show", _show_model)
    app.router.add_post("/api/chat", _chat)


def failure(_: int, problem: Problem) -> object:
    return {"error": problem.message}


async def _version(request: web.Request) -> web.Response:
    await identify(request)
    return json_response({"version": API_VERSION})


async def _list_models(request: web.Request) -> web.Response:
    names = await (await Chat.of(request)).models()
    return json_response({"models": [_model(f"{name}:latest") for name in names]})


async def _list_loaded(request: web.Request) -> web.Response:
    await identify(request)
    return json_response({"models": []})


async def _show_model(request: web.Request) -> web.Response:
    chat = await Chat.of(request)
    asked = await read_json(request, ShowRequest)
    await chat.require(asked.model or asked.name)
    information = {"general.architecture": "readroom"}
    return json_response(
        {"details": DETAILS, "model_info": information, "capabilities": ["completion"]}
    )


async def _chat(request: web.Request) -> web.StreamResponse:
    chat = await Chat.of(request)
    asked = await read_json(request, ChatRequest)
    response, work = OllamaReply(asked), partial(chat.reply, asked.model, asked.messages)
    if asked.stream is False:
        return json_response(response.whole(await work()))
    lines = web.StreamResponse(headers={hdrs.CONTENT_TYPE: "application/x-ndjson"})
    return await stream(request, lines, work, response.render, heartbeat=response.render(""))


def _model(name: str) -> object:
    return {
        "name": name,
        "model": name,
        "modified_at": datetime.now(UTC),
        "size": 0,
        "digest": hashlib.sha256(name.encode()).hexdigest(),
        "details": DETAILS,
    }
