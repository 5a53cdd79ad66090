"""The wire to Ollama.

Ollama's own error text can quote the model, so it is only ever matched, never passed on.
"""

import asyncio
import re
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import aclosing, contextmanager
from typing import Annotated, Any, Literal

import httpx
import msgspec
import ollama
from msgspec import Meta, Struct, field

from readroom_daemon.errors import InvalidError, UnavailableError

CONNECT_SECONDS = 5
SHOW_SECONDS = 15
BODY_BYTES = 16 * 2**20
ERROR_CHARS = 2_000
LINES_AT_A_TIME = 64
LEAST_LINE_BYTES = 64  # What a shorter line counts as, so that endless blank ones end soon too.

Tokens = Annotated[int, Meta(ge=0, le=10**9)]
Nanoseconds = Annotated[int, Meta(ge=0, le=10**18)]

_OVERFLOW = re.compile(r"exceeds? .*context|context (length|size|window)|too long", re.I)
_BAD_CALL = re.compile(r"tool.?call|xml|json|invalid character|repeat|tool .*not found", re.I)


class Function(Struct, frozen=True):
    """A call as the model made it: nothing about it is checked yet."""

    name: str = ""
    arguments: Any = None


class ToolCall(Struct, frozen=True):
    function: Function


class Message(Struct, frozen=True, omit_defaults=True):
    role: str
    content: str
    thinking: str = ""
    tool_calls: list[ToolCall] = field(default_factory=list)
    tool_name: str = ""


class Options(Struct, frozen=True, omit_defaults=True):
    num_ctx: int
    num_predict: int
    temperature: float | None = None


class ChatRequest(Struct, frozen=True):
    model: str
    messages: list[Message]
    tools: list[dict[str, Any]]
    options: Options
    think: bool | Literal["low", "medium", "high"]
    keep_alive: int
    stream: bool = True
    # Left on, these two drop the question or the system prompt without a word.
    truncate: bool = False
    shift: bool = False


class Delta(Struct, frozen=True):
    content: str | None = None
    thinking: str | None = None
    tool_calls: list[ToolCall] | None = None


class Chunk(Struct, frozen=True):
    message: Delta = Delta()
    done: bool = False
    done_reason: str | None = None
    error: str | None = None
    prompt_eval_count: Tokens = 0
    prompt_eval_duration: Nanoseconds = 0
    eval_count: Tokens = 0
    eval_duration: Nanoseconds = 0


class Description(Struct, frozen=True):
    capabilities: list[str] = field(default_factory=list)
    model_info: dict[str, Any] | None = None
    parameters: str = ""
    remote_host: str = ""

    def __post_init__(self) -> None:
        msgspec.convert(self.trained_context, Tokens | None)

    @property
    def family(self) -> object:
        return (self.model_info or {}).get("general.architecture")

    @property
    def trained_context(self) -> int | None:
        return (self.model_info or {}).get(f"{self.family}.context_length")


class PromptTooLongError(Exception):
    """Ollama refused the prompt, unread, because it does not fit the context."""


class GarbledCallError(Exception):
    """Ollama could not parse what the model wrote. Another sample may do."""


class OllamaClient(ollama.AsyncClient):
    """Adds what the stock client cannot send (`truncate`, `shift`) or drops (`remote_host`)."""

    _client: httpx.AsyncClient

    def __init__(self, host: str | None, silence_seconds: float) -> None:
        try:
            super().__init__(
                host,
                follow_redirects=False,
                trust_env=False,
                timeout=httpx.Timeout(silence_seconds, connect=CONNECT_SECONDS),
                limits=httpx.Limits(max_connections=None),
            )
        except (ValueError, httpx.InvalidURL):
            raise InvalidError(
                "invalid_settings", "OLLAMA_HOST is no address. Write it as http://HOST:PORT."
            ) from None
        self._client.headers.pop("authorization", None)  # OLLAMA_API_KEY is for the cloud.
        self._silence_seconds = silence_seconds

    @property
    def url(self) -> httpx.URL:
        return self._client.base_url

    @property
    def port(self) -> int:
        return self.url.port or (443 if self.url.scheme == "https" else 80)

    async def aclose(self) -> None:
        await self._client.aclose()

    async def describe(self, model: str) -> Description | None:
        """None if Ollama has no such model."""
        seconds = min(SHOW_SECONDS, self._silence_seconds)
        with self._explained(seconds):
            asking = self._client.stream("POST", "/api/show", json={"model": model})
            async with asyncio.timeout(seconds), asking as response:
                text = await _text(response)
            if response.status_code in (400, 404):
                return None
            if not response.is_success:
                raise _failure(model, response.status_code, text)
            return msgspec.json.decode(text, type=Description)

    async def converse(self, request: ChatRequest, receive: Callable[[Chunk], None]) -> None:
        """Cancelling closes the connection, which is what stops Ollama's generation."""
        body = msgspec.json.encode(request)
        with self._explained(self._silence_seconds):
            async with self._client.stream("POST", "/api/chat", content=body) as response:
                if not response.is_success:
                    raise _chat_failure(request.model, response.status_code, await _text(response))
                async with aclosing(_lines(response)) as lines:
                    async for line in lines:
                        chunk = msgspec.json.decode(line, type=Chunk)
                        if chunk.error is not None:
                            raise _chat_failure(request.model, 500, chunk.error)
                        receive(chunk)

    @contextmanager
    def _explained(self, seconds: float) -> Iterator[None]:
        try:
            yield
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.UnsupportedProtocol):
            raise UnavailableError(
                "ollama_unreachable",
                f"Ollama cannot be reached at {self.url}. "
                "Start it with `ollama serve`, or set OLLAMA_HOST to where it runs.",
            ) from None
        except (httpx.TimeoutException, TimeoutError):
            raise UnavailableError(
                "ollama_timeout",
                f"Ollama sent nothing for {seconds:g} seconds. Restart it if it hangs; "
                "if the machine is only slow, raise model.silence_seconds.",
            ) from None
        except httpx.HTTPError:
            raise UnavailableError(
                "ollama_disconnected",
                "Ollama broke off its reply; it may have crashed or run out of memory. "
                "Ask again, and check Ollama's log if this repeats.",
            ) from None
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            raise UnavailableError(
                "ollama_failed",
                f"The server at {self.url} does not reply as Ollama does. Check OLLAMA_HOST.",
            ) from None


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


def missing_model(model: str) -> UnavailableError:
    name = model.removesuffix(":local")
    return UnavailableError(
        "model_missing",
        f"Ollama has no local model {name}. Run `ollama pull {name}`, or change model.name.",
    )


def _chat_failure(model: str, status: int, text: str) -> Exception:
    text = text[:ERROR_CHARS]
    if status == 500 and _BAD_CALL.search(text):
        return GarbledCallError()
    if status in (400, 500) and _OVERFLOW.search(text):
        return PromptTooLongError()
    return _failure(model, status, text)


def _failure(model: str, status: int, text: str) -> UnavailableError:
    if status == 404:
        return missing_model(model)
    if status in (429, 503):
        return UnavailableError("ollama_busy", "Ollama is overloaded. Ask again in a moment.")
    if status == 400 and "does not support" in text:
        return UnavailableError(
            "model_changed", "The model was replaced by one that works differently. Ask again."
        )
    if "memory" in text:
        return UnavailableError(
            "ollama_out_of_memory",
            "Ollama lacks the memory for this model. Lower model.context, or use a smaller model.",
        )
    return UnavailableError(
        "ollama_failed",
        f"Ollama failed with status {status}. Ask again, and check Ollama's log if this repeats.",
    )
