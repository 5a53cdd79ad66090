"""Puts a known question to the configured model, for `readroom doctor`."""

import secrets
from contextlib import aclosing, suppress

from msgspec import Struct

from readroom_daemon.answering.prompt import SYSTEM
from readroom_daemon.core.settings import ModelSettings
from readroom_daemon.llm.backend import GarbledCallError, Model, PromptTooLongError
from readroom_daemon.llm.messages import Message, ToolSchema
from readroom_daemon.llm.ollama.backend import OllamaBackend, OllamaModel
from readroom_daemon.llm.ollama.listening import exposed_addresses
from readroom_daemon.llm.ollama.profile import CannotRenderError
from readroom_daemon.llm.ollama.template import PromptPart
from readroom_daemon.llm.parsing import ParsedReply
from readroom_daemon.llm.reply import ModelReply
from readroom_daemon.tools.arguments import schema
from readroom_sandbox.protocol.tools import ReadFile

KNOWN_ANSWER = "8419"
KNOWN_QUESTION = (
    f'[server.py:1-3]\nHOST = "localhost"\nPORT = {KNOWN_ANSWER}\nWORKERS = 4\n\n'
    "Question: Which port does the server use?"
)
TOOL_QUESTION = "Use the read_file tool to read server.py."


class ProbeReport(Struct, frozen=True):
    """How the model did, and what its template and its Ollama are like."""

    model: str
    url: str
    answers_correctly: bool
    supports_tools: bool
    """Ollama lists the capability. Without it, answers come from evidence alone."""
    calls_tools: bool
    """Asked to read a file, it made the call."""
    has_template: bool
    lost_by_template: frozenset[PromptPart]
    """What its template would lose, were the request not arranged for it."""
    still_lost: set[PromptPart] | None
    """What the rendered prompt lacks even so. None if Ollama does not show prompts."""
    always_thinks: bool
    read_speed: float | None
    """Tokens a second, as is `write_speed`. None if Ollama gave no timing."""
    write_speed: float | None
    context: int
    trained_context: int | None
    exposed_on: list[str] | None
    """Where Ollama listens beyond loopback. None if this system cannot tell."""


async def probe(ollama_host: str | None, model: ModelSettings) -> ProbeReport:
    """Raises `UnavailableError` for whatever would also stop a question."""
    async with aclosing(OllamaBackend(ollama_host, model)) as backend:
        known = await backend.inspect(model.name)
        await known.prepare()
        still_lost = await _still_lost(known)
        reply = await _ask(known, KNOWN_QUESTION, [])
        calls_tools = known.calls_tools and await _calls_tool(known)
    totals = reply.totals
    return ProbeReport(
        model=model.name,
        url=str(backend.address.url),
        answers_correctly=KNOWN_ANSWER in _parsed(reply).text,
        supports_tools=known.calls_tools,
        calls_tools=calls_tools,
        has_template=known.description.has_template,
        lost_by_template=known.layout.lost,
        still_lost=still_lost,
        always_thinks=known.always_thinks,
        read_speed=_speed(totals.prompt_tokens, totals.reading_seconds) if totals else None,
        write_speed=_speed(totals.output_tokens, totals.writing_seconds) if totals else None,
        context=known.context_tokens,
        trained_context=known.description.trained_context,
        exposed_on=exposed_addresses(backend.address.url.host, backend.address.port),
    )


async def _still_lost(model: OllamaModel) -> set[PromptPart] | None:
    if model.description.has_template:
        with suppress(CannotRenderError):
            return await model.parts_still_lost()
    return None


async def _calls_tool(model: Model) -> bool:
    reply = await _ask(model, TOOL_QUESTION, [schema(ReadFile)])
    return any(call.name == ReadFile.tool_name() for call in _parsed(reply).calls)


async def _ask(model: Model, question: str, tools: list[ToolSchema]) -> ModelReply:
    # A random start keeps Ollama's cache from flattering the speed.
    messages = [Message("system", f"{secrets.token_hex(4)} {SYSTEM}"), Message("user", question)]
    reply = ModelReply()
    with suppress(GarbledCallError, PromptTooLongError):
        await reply.read(model.chat(messages, tools))
    return reply


def _parsed(reply: ModelReply) -> ParsedReply:
    return reply.parsed([ReadFile.tool_name()], files="")


def _speed(tokens: int, seconds: float) -> float | None:
    return round(tokens / seconds, 1) if seconds else None
