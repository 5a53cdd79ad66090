"""The loop that answers one question: gather evidence, take turns with the model, check citations.

It reaches the repo only through a `Toolbox` and the model only through a `Model`, so it knows
nothing of grants, sandboxes or Ollama. It changes none of its inputs.
"""

import asyncio
import hmac
import secrets
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import Any, Protocol

import msgspec
from msgspec.structs import replace

from readroom_daemon.answering.answer import Answer, Cost, Emit, Question, ToolStep, Usage
from readroom_daemon.answering.budget import USEFUL_BYTES, CallBudget
from readroom_daemon.answering.citations.check import cite
from readroom_daemon.answering.prompt import Prompt
from readroom_daemon.answering.text_stream import TextStream
from readroom_daemon.conversations.conversation import Conversation, Exchange
from readroom_daemon.core.errors import ReadroomError, UnavailableError
from readroom_daemon.core.reasons import StopReason
from readroom_daemon.core.settings import LimitSettings
from readroom_daemon.core.spans import merged
from readroom_daemon.core.threads import off_loop
from readroom_daemon.llm.backend import GarbledCallError, Model, PromptTooLongError
from readroom_daemon.llm.messages import Function, ToolSchema
from readroom_daemon.llm.models import BYTES_PER_TOKEN, Models, ReadingSpeed, prompt_bytes
from readroom_daemon.llm.parsing import ParsedReply, ReplyFault, is_quoted
from readroom_daemon.llm.queue import FairQueue
from readroom_daemon.llm.reply import ModelReply
from readroom_daemon.tools.arguments import RejectedCallError, schema, validated
from readroom_daemon.tools.registry import Tool
from readroom_daemon.tools.rendering import render_evidence
from readroom_daemon.tools.rows import Rendering, plain
from readroom_sandbox.protocol.evidence import GatherEvidence
from readroom_sandbox.protocol.wire import Call, R, RefusedError, Span

NO_SOURCES = "Nothing relevant was found in the repository, so no source backs this answer."
ANSWER_NOW = "Call no more tools. Answer my question from what you found, and say what is missing."
RETRIES = {
    ReplyFault.EMPTY: 2,
    ReplyFault.GARBLED: 2,
    ReplyFault.THINKING_ONLY: 1,
    ReplyFault.BROKEN_OFF: 1,
}
SEARCHING_SHARE = 0.7  # Of a question's time. The rest is kept for the answer.
LIMITS: dict[StopReason, str] = {
    "turn_cap": "it used all its turns",
    "call_cap": "it used all its tool calls",
    "byte_cap": "it had read all that it may",
    "repeat_cap": "it kept repeating a tool call",
    "time_cap": "it ran out of time",
    "length": "it reached the longest reply allowed",
}
RECENT_EXCHANGES = 2
RECENT_CHARS = 1_000
MARKER_CHARS = 10
SUMMARY_CHARS = 120

Charge = Callable[[Cost], None]


class Toolbox(Protocol):
    """The loop's only way to a repo."""

    @property
    def tools(self) -> Mapping[str, Tool]:
        """The tools that the model may call in this session."""

    async def run(self, call: Call[R]) -> R:
        """Authorizes, runs and audits a call. Only `RefusedError` leaves the question alive."""

    async def note_rejected(self, tool: str, arguments: object) -> None:
        """Audits a call that was not run, because its tool or its arguments were wrong."""


class Agent:
    """Answers questions with the team's models, which it shares through one queue."""

    def __init__(self, models: Models, queue: FairQueue, limits: LimitSettings) -> None:
        self._models = models
        self._queue = queue
        self._limits = limits
        self._marker_key = secrets.token_bytes()

    async def answer(
        self, question: Question, toolbox: Toolbox, emit: Emit, charge: Charge
    ) -> tuple[Answer, Conversation]:
        """Returns the answer, and the conversation with this exchange added.

        Cancel the task to stop. `charge` gets each cost as it arises, so none is lost then.
        """
        self._queue.check_room()
        model, speed = await self._models.get(question.model)
        schemas = [schema(tool.call) for tool in toolbox.tools.values() if model.calls_tools]
        prompt = Prompt(question, self._marker(question.user), schemas, prompt_bytes(model))
        loop = _Loop(model, speed, prompt, toolbox, self._limits, emit, charge)
        await loop.gather_evidence(question)
        try:
            async with self._slot(question.user, emit, charge):
                text, stop_reason = await loop.run()
        except UnavailableError:
            self._models.forget(question.model)  # It may have been replaced.
            raise
        return await loop.conclude(question, text, stop_reason)

    def _marker(self, user: str) -> str:
        """Ends the cached prefix that users share, so timing reveals nobody else's prompt."""
        return hmac.digest(self._marker_key, user.encode(), "sha256").hex()[:MARKER_CHARS]

    @asynccontextmanager
    async def _slot(self, user: str, emit: Emit, charge: Charge) -> AsyncIterator[None]:
        started = time.monotonic()
        async with AsyncExitStack() as stack:
            try:
                await stack.enter_async_context(self._queue.slot(user, emit))
            finally:
                charge(Cost(queue_seconds=time.monotonic() - started))
            yield


@dataclass
class _Loop:
    """The state of one question."""

    model: Model
    speed: ReadingSpeed
    prompt: Prompt
    toolbox: Toolbox
    limits: LimitSettings
    emit: Emit
    charge: Charge

    def __post_init__(self) -> None:
        self._stream = TextStream(self.emit, self.toolbox.tools)
        self._budget = CallBudget(self.limits)
        self._cost = Cost()
        self._faults: list[ReplyFault] = []
        self._found_something = False
        self._shown: list[Span] = []
        """The lines in every prompt that the model has replied to."""

    async def gather_evidence(self, question: Question) -> None:
        room = max(self.prompt.room * 2 // 3, USEFUL_BYTES)
        size = min(self.speed.evidence_bytes, room)
        try:
            result = await self._run_tool(GatherEvidence(question.text, size, _recent(question)))
            evidence = render_evidence(result).within(room)
            self.emit(ToolStep("evidence", evidence.summary, evidence.spans))
        except RefusedError as error:
            evidence = plain("The search for passages failed.")
            self.emit(ToolStep("evidence", "failed", [], error.refusal.message))
        self.prompt.set_evidence(evidence)

    async def run(self) -> tuple[str, StopReason]:
        seconds = self.limits.question_seconds
        try:
            async with asyncio.timeout(seconds) as deadline:
                return await self._take_turns(time.monotonic() + seconds * SEARCHING_SHARE)
        except TimeoutError:
            if not deadline.expired():
                raise
            return _unfinished(self._stream.sent, "time_cap")
        except UnavailableError:
            self._stream.settle("")
            raise

    async def conclude(
        self, question: Question, text: str, stop_reason: StopReason
    ) -> tuple[Answer, Conversation]:
        shown = merged([*question.conversation.shown, *self._shown])
        citations = await off_loop(cite, text, shown, merged(self._shown))
        if not (self._found_something or any(each.verified for each in citations)):
            text = f"{text}\n\n{NO_SOURCES}"
        self._stream.settle(text)
        answer = Answer(
            answer=text,
            citations=citations,
            stop_reason=stop_reason,
            turns=self._cost.turns,
            usage=self._cost.usage,
            notices=[*question.notices, *self.prompt.cuts],
        )
        attachments = self.prompt.attachments if question.attachments else []
        exchange = Exchange(question.text, text, citations, attachments)
        return answer, Conversation([*question.conversation.exchanges, exchange], shown)

    async def _take_turns(self, search_until: float) -> tuple[str, StopReason]:
        await self.model.prepare()
        while True:
            limit = self._limit_reached(search_until)
            if limit and self._cost.turns:
                self.prompt.add_request(ANSWER_NOW)
            reply, is_cut = await self._ask_model(with_tools=not limit and len(self._faults) < 2)
            if reply.text and not reply.calls:
                if is_cut:
                    return _unfinished(reply.text, "length")
                return reply.text, limit or "answered"
            self._stream.settle("")
            if reply.fault or not self.prompt.schemas:
                self._prepare_retry(reply.fault or ReplyFault.GARBLED)
            elif limit:
                return _unfinished("", limit)
            else:
                await self._run_calls(reply)

    def _limit_reached(self, search_until: float) -> StopReason | None:
        if self._cost.turns + 1 >= self.limits.turns:
            return "turn_cap"
        if time.monotonic() > search_until:
            return "time_cap"
        return self._budget.limit_reached(self.prompt.room)

    async def _ask_model(self, *, with_tools: bool) -> tuple[ParsedReply, bool]:
        """Also says whether the reply was cut for its length."""
        while True:
            try:
                reply = await self._stream_reply(self.prompt.schemas if with_tools else [])
                break
            except GarbledCallError:
                return ParsedReply(fault=ReplyFault.GARBLED), False
            except PromptTooLongError:
                self._stream.settle("")
                self.prompt.shrink()
        if not (reply.totals or reply.is_cut):
            return ParsedReply(fault=ReplyFault.BROKEN_OFF), False
        files = self.prompt.files
        if reply.totals and self._cost.turns == 1:
            self.speed.note(len(files.encode()), reply.totals.reading_seconds)
        return await off_loop(reply.parsed, self.toolbox.tools, files), reply.is_cut

    async def _stream_reply(self, tools: list[ToolSchema]) -> ModelReply:
        """A reply that is stopped half way still costs a turn, and its prompt counts as shown."""
        messages, reply = self.prompt.messages(), ModelReply()
        started, is_refused = time.monotonic(), False
        try:
            parts = self.model.chat(messages, tools, retry=bool(self._faults))
            await reply.read(parts, self._stream.feed)
        except (PromptTooLongError, ReadroomError):
            is_refused = not reply.parts
            raise
        finally:
            cost = Cost(model_seconds=time.monotonic() - started)
            if not is_refused:
                cost += Cost(_usage(reply, (messages, tools), self.model), turns=1)
            self._cost += cost
            self.charge(cost)
            if reply.parts:
                self._shown += self.prompt.spans
        return reply

    def _prepare_retry(self, fault: ReplyFault) -> None:
        self._faults.append(fault)
        if self._faults.count(fault) > RETRIES[fault] or self._cost.turns >= self.limits.turns:
            raise UnavailableError(
                "model_failed",
                f"The model {fault.value}, and did not reach an answer. "
                "Reword the question, or choose another model.",
            )
        if fault is not ReplyFault.BROKEN_OFF:
            offered = self.prompt.schemas and len(self._faults) < 2
            tools = f", or call one of: {', '.join(self.toolbox.tools)}" if offered else ""
            self.prompt.add_request(f"That reply was unusable. Answer in plain text{tools}.")

    async def _run_calls(self, reply: ParsedReply) -> None:
        allowed, files = self._budget.calls_this_turn, self.prompt.files
        calls, longest = reply.calls[:allowed], 2 * self.speed.evidence_bytes
        ids = self.prompt.add_calls(replace(reply, calls=calls))
        for done, (call_id, function) in enumerate(zip(ids, calls, strict=True)):
            share = self._budget.share(self.prompt.room, waiting=len(calls) - done)
            result = await self._result_of(function, files, min(share, longest))
            self._budget.count_result(result.size)
            self.prompt.add_result(call_id, result)
        if len(reply.calls) > allowed:
            note = f"Only the first {allowed} of {len(reply.calls)} calls were run."
            self.prompt.add_request(note)
            self.emit(ToolStep(reply.calls[allowed].name[:SUMMARY_CHARS], "not run", [], note))

    async def _result_of(self, function: Function, files: str, size: int) -> Rendering:
        """A call that fails has an error for its result, so that the model can try another."""
        name, asked = function.name[:SUMMARY_CHARS], _described(function)
        try:
            call = await self._checked(function, files)
            result = await self._run_tool(call)
        except (RejectedCallError, RefusedError) as error:
            problem = error.refusal.message if isinstance(error, RefusedError) else str(error)
            self.emit(ToolStep(name, asked, [], problem))
            return plain(f"Error: {problem}").within(size)
        text = self.toolbox.tools[name].render(result, getattr(call, "offset", 0)).within(size)
        self.emit(ToolStep(name, ": ".join(filter(None, (asked, text.summary))), text.spans))
        return text

    async def _checked(self, function: Function, files: str) -> Call[Any]:
        try:
            if await off_loop(is_quoted, function, files):
                raise RejectedCallError("This call is copied from a file, so it was not run.")
            call = validated(function, self.toolbox.tools)
        except RejectedCallError:
            self._budget.count_if_repeated(function)
            await self.toolbox.note_rejected(function.name, function.arguments)
            raise
        if self._budget.count_if_repeated(call):
            raise RejectedCallError("You already made this call. Answer from its result above.")
        return call

    async def _run_tool(self, call: Call[R]) -> R:
        result = await self.toolbox.run(call)
        self._found_something |= result.found_something()
        return result


def _recent(question: Question) -> list[str]:
    """Earlier questions and answers in turn. What is attached stands as the last such question."""
    conversation = question.conversation
    pairs = [(each.question, each.answer) for each in conversation.exchanges[-RECENT_EXCHANGES:]]
    if attached := question.attachments or conversation.attachments:
        pairs.append(("\n".join(each.text for each in attached), ""))
    return [text[:RECENT_CHARS] for pair in pairs for text in pair]


def _usage(reply: ModelReply, request: object, model: Model) -> Usage:
    """For a reply that broke off it is an estimate, which takes each part for one token."""
    if reply.totals:
        return Usage(reply.totals.prompt_tokens, reply.totals.output_tokens)
    sent = len(msgspec.json.encode(request))
    return Usage(sent // BYTES_PER_TOKEN, min(reply.parts, model.reply_tokens))


def _described(function: Function) -> str:
    arguments = function.arguments if isinstance(function.arguments, dict) else {}
    text = " ".join(f"{key}={value}" for key, value in arguments.items())
    return text if len(text) <= SUMMARY_CHARS else f"{text[:SUMMARY_CHARS]}…"


def _unfinished(text: str, limit: StopReason) -> tuple[str, StopReason]:
    if text:
        return f"{text}\n\n[The answer is cut short: {LIMITS[limit]}.]", limit
    return f"The model gave no answer: {LIMITS[limit]}. Try a narrower question.", limit
