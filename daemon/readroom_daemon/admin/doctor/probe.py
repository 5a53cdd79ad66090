"""Puts a known question to the configured model, for `readroom doctor`."""

import secrets
from contextlib import aclosing, suppress

from msgspec import Struct

from readroom_daemon.answering.answer import Cost, Usage
from readroom_daemon.answering.prompt import SYSTEM
from readroom_daemon.core.settings import ModelSettings
from readroom_daemon.llm.ollama.backend import (
    CannotRenderError,
    GarbledCallError,
    Message,
    OllamaClient,
    PromptTooLongError,
)
from readroom_daemon.llm.ollama.listening import exposed_addresses
from readroom_daemon.llm.ollama.profile import Model, Models
from readroom_daemon.llm.ollama.template import PromptPart
from readroom_daemon.llm.parsing import ParsedReply, parse_reply
from readroom_daemon.llm.reply import Turn
from readroom_daemon.tools.arguments import schema
from readroom_sandbox.protocol.tools import ReadFile

KNOWN_ANSWER = "8419"
KNOWN_QUESTION = (
    f'[server.py:1-3]\nHOST = "localhost"\nPORT = {KNOWN_ANSWER}\nWORKERS = 4\n\n'
    "Question: Which port does the server use?"
)
TOOL_QUESTION = "Use the read_file tool to read server.py."


class ProbeReport(Struct, frozen=True):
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
    async with aclosing(OllamaClient(ollama_host, model.silence_seconds)) as client:
        known = await Models(client, model).inspect(model.name)
        await known.prepare()
        still_lost = await _still_lost(known)
        turn = await _ask(client, known, KNOWN_QUESTION, with_tool=False)
        calls_tools = known.calls_tools and await _calls_tool(client, known)
    totals = turn.totals
    return ProbeReport(
        model=model.name,
        url=str(client.address.url),
        answers_correctly=KNOWN_ANSWER in _read(turn).text,
        supports_tools=known.calls_tools,
        calls_tools=calls_tools,
        has_template=bool(known.description.template),
        lost_by_template=known.layout.lost,
        still_lost=still_lost,
        always_thinks=known.always_thinks,
        read_speed=_speed(totals.prompt_eval_count, totals.prompt_eval_duration)
        if totals
        else None,
        write_speed=_speed(totals.eval_count, totals.eval_duration) if totals else None,
        context=known.context,
        trained_context=known.description.trained_context,
        exposed_on=exposed_addresses(client.address.url.host, client.address.port),
    )


async def _still_lost(model: Model) -> set[PromptPart] | None:
    if model.description.template:
        with suppress(CannotRenderError):
            return await model.parts_still_lost()
    return None


async def _calls_tool(client: OllamaClient, model: Model) -> bool:
    turn = await _ask(client, model, TOOL_QUESTION, with_tool=True)
    return any(call.name == ReadFile.tool_name() for call in _read(turn).calls)


async def _ask(client: OllamaClient, model: Model, question: str, *, with_tool: bool) -> Turn:
    # A random start keeps Ollama's cache from flattering the speed.
    messages = [Message("system", f"{secrets.token_hex(4)} {SYSTEM}"), Message("user", question)]
    request = model.request(messages, [schema(ReadFile)] if with_tool else [])
    turn = Turn(request, lambda _: None, starts_in_thinking=model.starts_in_thinking)
    with suppress(GarbledCallError, PromptTooLongError):
        await turn.run(client, Cost(Usage()))
    return turn


def _read(turn: Turn) -> ParsedReply:
    return parse_reply(turn.content, turn.thinking, turn.calls, [ReadFile.tool_name()], files="")


def _speed(tokens: int, nanoseconds: int) -> float | None:
    return round(tokens / nanoseconds * 1e9, 1) if nanoseconds else None
