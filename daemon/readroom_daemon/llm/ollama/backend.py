"""The wire to Ollama. Its request and reply types, and its client's private parts, stay here."""

import asyncio
import re
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress
from typing import Annotated, Any

import httpx
import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType, field
from msgspec.structs import replace

from readroom_daemon.core.errors import UnavailableError
from readroom_daemon.core.settings import ModelSettings
from readroom_daemon.llm.backend import GarbledCallError, PromptTooLongError
from readroom_daemon.llm.messages import Function, Message, ReplyPart, ToolSchema, Totals
from readroom_daemon.llm.ollama.address import parse_address
from readroom_daemon.llm.ollama.failures import (
    chat_failure,
    cloud_model,
    explaining_transport_faults,
    missing_model,
    status_failure,
)
from readroom_daemon.llm.ollama.library import ollama
from readroom_daemon.llm.ollama.profile import (
    CannotRenderError,
    Description,
    Profile,
    Thinking,
    require_fit,
)

CONNECT_SECONDS = 5
SHOW_SECONDS = 15
BODY_BYTES = 16 * 2**20
RETRY_TEMPERATURE = 0.7
LINES_AT_A_TIME = 64
LEAST_LINE_BYTES = 64  # What a shorter line counts as, so that endless blank ones end soon too.

_Count = Annotated[int, Meta(ge=0, le=10**9)]
_Nanoseconds = Annotated[int, Meta(ge=0, le=10**18)]


class _Call(Struct, frozen=True):
    function: Function


class _Message(Struct, frozen=True, omit_defaults=True):
    role: str
    content: str
    thinking: str = ""
    tool_calls: list[_Call] = field(default_factory=list)
    tool_name: str = ""


class _Options(Struct, frozen=True, omit_defaults=True):
    num_ctx: int
    num_predict: int
    temperature: float | None = None


class _Request(Struct, frozen=True):
    model: str
    messages: list[_Message]
    tools: list[ToolSchema]
    options: _Options
    think: Thinking
    keep_alive: int
    stream: bool = True
    # Left on, these two drop the question or the system prompt without a word.
    truncate: bool = False
    shift: bool = False
    render_only: bool | UnsetType = field(default=UNSET, name="_debug_render_only")


class _Delta(Struct, frozen=True):
    content: str | None = None
    thinking: str | None = None
    tool_calls: list[_Call] | None = None


class _DebugInfo(Struct, frozen=True):
    rendered_template: str = ""


class _Chunk(Struct, frozen=True):
    message: _Delta = _Delta()
    done: bool = False
    done_reason: str | None = None
    error: str | None = None
    prompt_eval_count: _Count = 0
    prompt_eval_duration: _Nanoseconds = 0
    eval_count: _Count = 0
    eval_duration: _Nanoseconds = 0
    debug_info: _DebugInfo | None = field(default=None, name="_debug_info")


class _Shown(Struct, frozen=True):
    capabilities: list[str] = field(default_factory=list)
    model_info: dict[str, Any] | None = None
    parameters: str = ""
    remote_host: str = ""
    template: str = ""
    modelfile: str = ""


class OllamaBackend(ollama.AsyncClient):
    """A `ModelBackend` for Ollama.

    It makes its own requests, because the stock client cannot send `truncate` or `shift`, and
    drops `remote_host`.
    """

    _client: httpx.AsyncClient

    def __init__(self, host: str | None, settings: ModelSettings) -> None:
        self.address = parse_address(host)
        super().__init__(
            str(self.address.url),
            auth=self.address.login,
            follow_redirects=False,
            trust_env=False,
            timeout=httpx.Timeout(settings.silence_seconds, connect=CONNECT_SECONDS),
            limits=httpx.Limits(max_connections=None),
        )
        self._client.headers.pop("authorization", None)  # OLLAMA_API_KEY is for the cloud.
        self._settings = settings

    async def aclose(self) -> None:
        await self._client.aclose()

    async def inspect(self, name: str) -> "OllamaModel":
        host = self.address.url.host
        if name.lower().endswith((":cloud", "-cloud")) or f".{host}".endswith(".ollama.com"):
            raise cloud_model(name)
        # Under `:local`, Ollama itself refuses the name should it become an alias of a cloud
        # model later. The plain name then tells such an alias from a model that is missing.
        for reference in (f"{name.removesuffix(':local')}:local", name):
            if description := await self._describe(reference):
                require_fit(name, description)
                return OllamaModel(self._stream, reference, description, self._settings)
        raise missing_model(name)

    async def _describe(self, model: str) -> Description | None:
        seconds = min(SHOW_SECONDS, self._settings.silence_seconds)
        with explaining_transport_faults(self.address.url, seconds):
            asking = self._client.stream("POST", "/api/show", json={"model": model})
            async with asyncio.timeout(seconds), asking as response:
                text = await _text(response)
            if response.status_code in (400, 404):
                msgspec.json.decode(text, type=_Chunk)  # A wrong path gets some other page.
                return None
            if not response.is_success:
                raise status_failure(model, response.status_code, text)
            return _description(msgspec.json.decode(text, type=_Shown))

    async def _stream(self, request: _Request) -> AsyncGenerator[_Chunk, None]:
        """Leaving it closes the connection, which is what stops Ollama's generation."""
        body = msgspec.json.encode(request)
        with explaining_transport_faults(self.address.url, self._settings.silence_seconds):
            async with self._client.stream("POST", "/api/chat", content=body) as response:
                if not response.is_success:
                    error = _error_in(await _text(response))
                    raise chat_failure(request.model, response.status_code, error)
                async with aclosing(_lines(response)) as lines:
                    async for line in lines:
                        chunk = msgspec.json.decode(line, type=_Chunk)
                        if chunk.error is not None:
                            raise chat_failure(request.model, 500, chunk.error)
                        yield chunk


class OllamaModel(Profile):
    """A `Model` on an Ollama: its profile, and the requests that are made with it."""

    def __init__(
        self,
        stream: Callable[[_Request], AsyncGenerator[_Chunk, None]],
        reference: str,
        description: Description,
        settings: ModelSettings,
    ) -> None:
        super().__init__(description, settings)
        self._stream = stream
        self._reference = reference

    async def chat(
        self, messages: list[Message], tools: list[ToolSchema], *, retry: bool = False
    ) -> AsyncGenerator[ReplyPart, None]:
        messages, tools = self.layout.arrange(messages, tools)
        temperature = RETRY_TEMPERATURE if retry else None
        options = _Options(self.context_tokens, self.reply_tokens, temperature)
        request = self._request(messages, tools, options, self.thinking(retry=retry))
        # The tag that the prompt ended with is put back, unless Ollama has split the reply.
        opening = "<think>" if self.starts_in_thinking else ""
        async with aclosing(self._stream(request)) as chunks:
            async for chunk in chunks:
                text, thinking = chunk.message.content or "", chunk.message.thinking or ""
                if text or thinking:
                    text, opening = text if thinking else opening + text, ""
                calls = [call.function for call in chunk.message.tool_calls or []]
                yield ReplyPart(text, thinking, calls, _totals(chunk) if chunk.done else None)

    async def render(
        self, messages: list[Message], tools: list[ToolSchema], think: Thinking
    ) -> str:
        # An Ollama that does not know `render_only` writes a reply, so keep that short.
        request = self._request(messages, tools, _Options(self.context_tokens, 1), think)
        chunks: list[_Chunk] = []
        with suppress(GarbledCallError, PromptTooLongError):
            chunks = [each async for each in self._stream(replace(request, render_only=True))]
        if not (chunks and chunks[0].debug_info):
            raise CannotRenderError
        return chunks[0].debug_info.rendered_template

    def _request(
        self, messages: list[Message], tools: list[ToolSchema], options: _Options, think: Thinking
    ) -> _Request:
        return _Request(
            model=self._reference,
            messages=_on_the_wire(messages),
            tools=tools,
            options=options,
            think=think,
            keep_alive=self._settings.keep_alive_seconds,
        )


def _on_the_wire(messages: list[Message]) -> list[_Message]:
    """Ollama's templates pair a result with its call by order and by name, and not by id."""
    names = {call.id: call.function.name for each in messages for call in each.tool_calls}
    return [
        _Message(
            role=each.role,
            content=each.content,
            thinking=each.thinking,
            tool_calls=[_Call(call.function) for call in each.tool_calls],
            tool_name=names.get(each.call_id, ""),
        )
        for each in messages
    ]


def _totals(last: _Chunk) -> Totals:
    return Totals(
        prompt_tokens=last.prompt_eval_count,
        output_tokens=last.eval_count,
        reading_seconds=last.prompt_eval_duration / 1e9,
        writing_seconds=last.eval_duration / 1e9,
        is_cut=last.done_reason == "length",
    )


def _description(shown: _Shown) -> Description:
    facts = shown.model_info or {}
    family = facts.get("general.architecture")
    preset = re.search(r"^num_ctx\s+([1-9]\d{0,8})", shown.parameters, re.MULTILINE)
    # Ollama lists parameters in a random order, which would make a model look changed.
    lines = sorted([*shown.parameters.splitlines(), *shown.modelfile.splitlines()])
    return Description(
        capabilities=shown.capabilities,
        family=str(family),
        finetune=str(facts.get("general.finetune")),
        trained_context=msgspec.convert(facts.get(f"{family}.context_length"), _Count | None),
        preset_context=int(preset[1]) if preset else None,
        has_template=bool(shown.template),
        has_parser=family == "gptoss" or "\nPARSER " in f"\n{shown.modelfile}",
        is_remote=bool(shown.remote_host),
        details=(facts, shown.template, lines),
    )


async def _lines(response: httpx.Response) -> AsyncGenerator[bytearray, None]:
    """Splits bytes, because splitting text would also break lines at U+0085 and its kin."""
    line, size, count = bytearray(), 0, 0
    async for data in response.aiter_bytes():
        for piece in data.splitlines(keepends=True):
            size, count = size + max(len(piece), LEAST_LINE_BYTES), count + 1
            if size > BODY_BYTES:
                raise UnavailableError(
                    "ollama_failed",
                    "Ollama's reply did not end. Ask again, and restart Ollama if this repeats.",
                )
            if count % LINES_AT_A_TIME == 0:
                await asyncio.sleep(0)  # Reading what has already arrived gives nobody else a turn.
            line += piece
            if piece.endswith(b"\n"):
                if line.strip():
                    yield line
                line = bytearray()
    if line.strip():
        yield line


async def _text(response: httpx.Response) -> str:
    return b"".join([line async for line in _lines(response)]).decode(errors="replace")


def _error_in(body: str) -> str:
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(body, type=_Chunk).error or ""
    return body
