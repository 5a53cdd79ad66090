"""The wire to Ollama.

Ollama's own error text can quote the model, so it is only ever matched, never passed on.
"""

import asyncio
import re
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import aclosing, contextmanager, suppress
from typing import Annotated, Any, Literal

import httpx
import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType, field
from msgspec.structs import force_setattr, replace

from readroom_daemon.core.errors import UnavailableError
from readroom_daemon.llm.ollama.address import parse_address
from readroom_daemon.llm.ollama.library import ollama

CONNECT_SECONDS = 5
SHOW_SECONDS = 15
BODY_BYTES = 16 * 2**20
ERROR_CHARS = 2_000
LINES_AT_A_TIME = 64
LEAST_LINE_BYTES = 64  # What a shorter line counts as, so that endless blank ones end soon too.

Tokens = Annotated[int, Meta(ge=0, le=10**9)]
Nanoseconds = Annotated[int, Meta(ge=0, le=10**18)]

_OVERFLOW = re.compile(r"exceeds? .*context|context (length|size|window)|too long", re.I)
# Ollama gives its parsers' errors no code, and passes some on just as Go's libraries word them.
_BAD_CALL = re.compile(
    r"tool.?call|function.(?:call|name)|xml|json|repeat|invalid character|expected element"
    r"|^(?:unexpected )?EOF$|^(?:invalid|empty|missing|malformed|unterminated|mismatched|undeclared"
    r"|expected|required argument|failed to parse|parse|tool|glimmer)\b"
    r"|^llama-server chat error.*(?:parse|format)",
    re.I,
)
# These are about the runner or the template, in whatever words they go on.
_SERVER_FAULT = re.compile(
    r"an error was encountered|(?:llama|model) runner|unable to load|template:"
    r"|error (?:reading|unmarshalling|loading)|invalid (?:file magic|model)",
    re.I,
)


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
    render_only: bool | UnsetType = field(default=UNSET, name="_debug_render_only")


class Delta(Struct, frozen=True):
    content: str | None = None
    thinking: str | None = None
    tool_calls: list[ToolCall] | None = None


class DebugInfo(Struct, frozen=True):
    rendered_template: str = ""


class Chunk(Struct, frozen=True):
    message: Delta = Delta()
    done: bool = False
    done_reason: str | None = None
    error: str | None = None
    prompt_eval_count: Tokens = 0
    prompt_eval_duration: Nanoseconds = 0
    eval_count: Tokens = 0
    eval_duration: Nanoseconds = 0
    debug_info: DebugInfo | None = field(default=None, name="_debug_info")


class Description(Struct, frozen=True):
    capabilities: list[str] = field(default_factory=list)
    model_info: dict[str, Any] | None = None
    parameters: str = ""
    remote_host: str = ""
    template: str = ""
    modelfile: str = ""

    def __post_init__(self) -> None:
        msgspec.convert(self.trained_context, Tokens | None)
        # Ollama lists parameters in a random order, which would make a model look changed.
        for name in ("parameters", "modelfile"):
            lines = sorted(getattr(self, name).splitlines())
            force_setattr(self, name, "\n".join(lines))

    @property
    def has_parser(self) -> bool:
        """Whether Ollama reads its replies with a parser made for its family."""
        return self.family == "gptoss" or "\nPARSER " in f"\n{self.modelfile}"

    @property
    def family(self) -> object:
        return (self.model_info or {}).get("general.architecture")

    @property
    def finetune(self) -> object:
        return (self.model_info or {}).get("general.finetune")

    @property
    def trained_context(self) -> int | None:
        return (self.model_info or {}).get(f"{self.family}.context_length")


class PromptTooLongError(Exception):
    """Ollama refused the prompt, unread, because it does not fit the context."""


class GarbledCallError(Exception):
    """Ollama could not parse what the model wrote. Another sample may do."""


class CannotRenderError(Exception):
    """This Ollama does not show the prompts that it renders."""


class OllamaClient(ollama.AsyncClient):
    """Adds what the stock client cannot send (`truncate`, `shift`) or drops (`remote_host`)."""

    _client: httpx.AsyncClient

    def __init__(self, host: str | None, silence_seconds: float) -> None:
        self.address = parse_address(host)
        super().__init__(
            str(self.address.url),
            auth=self.address.login,
            follow_redirects=False,
            trust_env=False,
            timeout=httpx.Timeout(silence_seconds, connect=CONNECT_SECONDS),
            limits=httpx.Limits(max_connections=None),
        )
        self._client.headers.pop("authorization", None)  # OLLAMA_API_KEY is for the cloud.
        self._silence_seconds = silence_seconds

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
                msgspec.json.decode(text, type=Chunk)  # A wrong path gets some other page.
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
                    error = _error_in(await _text(response))
                    raise _chat_failure(request.model, response.status_code, error)
                async with aclosing(_lines(response)) as lines:
                    async for line in lines:
                        chunk = msgspec.json.decode(line, type=Chunk)
                        if chunk.error is not None:
                            raise _chat_failure(request.model, 500, chunk.error)
                        receive(chunk)

    async def render(self, request: ChatRequest) -> str:
        """The prompt as the model would get it. This loads the model, but does not run it."""
        # An Ollama that does not know the option would write a reply.
        brief = replace(request.options, num_predict=1)
        chunks: list[Chunk] = []
        with suppress(GarbledCallError, PromptTooLongError):
            await self.converse(replace(request, options=brief, render_only=True), chunks.append)
        if not (chunks and chunks[0].debug_info):
            raise CannotRenderError
        return chunks[0].debug_info.rendered_template

    @contextmanager
    def _explained(self, seconds: float) -> Iterator[None]:
        try:
            yield
        except (httpx.ConnectError, httpx.ConnectTimeout):
            raise UnavailableError(
                "ollama_unreachable",
                f"Ollama cannot be reached at {self.address.url}. "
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
                f"The server at {self.address.url} does not reply as Ollama does. "
                "Check OLLAMA_HOST.",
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
                await asyncio.sleep(
                    0
                )  # ParsedReply what has already arrived gives nobody else a turn.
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
        return msgspec.json.decode(body, type=Chunk).error or ""
    return body


def missing_model(model: str) -> UnavailableError:
    name = model.removesuffix(":local")
    return UnavailableError(
        "model_missing",
        f"Ollama has no local model {name}. Run `ollama pull {name}`, or change model.name.",
    )


def _chat_failure(model: str, status: int, text: str) -> Exception:
    text = text[:ERROR_CHARS]
    if status == 500 and _BAD_CALL.search(text) and not _SERVER_FAULT.match(text):
        return GarbledCallError()
    if status in (400, 500) and _OVERFLOW.search(text):
        return PromptTooLongError()
    return _failure(model, status, text)


def _failure(model: str, status: int, text: str) -> UnavailableError:
    if status == 404:
        return missing_model(model)
    if status in (401, 403):
        return UnavailableError(
            "ollama_failed",
            f"Ollama, or a proxy before it, refused the request with status {status}. "
            "Check the login in OLLAMA_HOST: http://USER:PASSWORD@HOST.",
        )
    if 300 <= status < 400:
        return UnavailableError(
            "ollama_failed",
            "The server at OLLAMA_HOST redirects, which is never followed. Give the final address.",
        )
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
