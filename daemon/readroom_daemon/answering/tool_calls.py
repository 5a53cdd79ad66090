"""Runs one question's tool calls within its limits, and puts each outcome in the prompt."""

from collections.abc import Callable, Collection
from typing import Any

import msgspec
from msgspec.structs import replace

from readroom_daemon.answering.answer import AnswerEvent, ToolStep
from readroom_daemon.answering.prompt import Prompt
from readroom_daemon.answering.toolbox import Toolbox
from readroom_daemon.audit.reasons import StopReason
from readroom_daemon.core.settings import LimitSettings
from readroom_daemon.core.threads import off_loop
from readroom_daemon.llm.ollama.backend import Function
from readroom_daemon.llm.parsing import ParsedReply, is_quoted
from readroom_daemon.tools.arguments import RejectedCallError, validated
from readroom_daemon.tools.rendering import render
from readroom_daemon.tools.rows import Rendering, plain
from readroom_sandbox.protocol.evidence import GatherEvidence
from readroom_sandbox.protocol.wire import Call, RefusedError

REPEATS = 2
USEFUL_BYTES = 400
RESERVED_BYTES = 300  # For the request to answer.
SUMMARY_CHARS = 120


class Dispatcher:
    def __init__(
        self,
        toolbox: Toolbox,
        prompt: Prompt,
        limits: LimitSettings,
        emit: Callable[[AnswerEvent], None],
    ) -> None:
        self._toolbox = toolbox
        self._prompt = prompt
        self._limits = limits
        self._emit = emit
        self._seen: set[bytes] = set()
        self._calls = 0
        self._repeats = 0
        self._bytes = 0
        self.found_something = False

    @property
    def names(self) -> Collection[str]:
        return self._toolbox.tools.keys()

    @property
    def limit_reached(self) -> StopReason | None:
        if self._calls >= self._limits.calls:
            return "call_cap"
        if self._calls and self._room < USEFUL_BYTES:
            return "byte_cap"
        return "repeat_cap" if self._repeats >= REPEATS else None

    @property
    def _room(self) -> int:
        return min(self._prompt.room - RESERVED_BYTES, self._limits.result_bytes - self._bytes)

    async def gather(self, question: str, earlier: list[str], size: int) -> None:
        room = max(self._prompt.room * 2 // 3, USEFUL_BYTES)
        try:
            call = GatherEvidence(question, min(size, room), earlier)
            evidence = await self._rendered(call, room)
            self._emit(ToolStep("evidence", evidence.summary, evidence.spans))
        except RefusedError as error:
            evidence = plain("The search for passages failed.")
            self._emit(ToolStep("evidence", "failed", [], error.refusal.message))
        self._prompt.set_evidence(evidence)

    async def run(self, reading: ParsedReply, size: int) -> None:
        """`size` is the most that one result may take."""
        allowed = min(self._limits.calls_per_turn, self._limits.calls - self._calls)
        calls, surplus = reading.calls[:allowed], len(reading.calls) - allowed
        files = self._prompt.files
        self._prompt.add_calls(replace(reading, calls=calls))
        for waiting, function in zip(range(len(calls), 0, -1), calls, strict=True):
            self._calls += 1
            # One share is kept for later turns.
            share = min(size, max(self._room // (waiting + 1), USEFUL_BYTES))
            result = await self._outcome(function, files, share)
            self._bytes += result.size
            self._prompt.add_result(function.name, result)
        if surplus > 0:
            note = f"Only the first {allowed} of {len(reading.calls)} calls were run."
            self._prompt.add_request(note)
            self._emit(ToolStep(reading.calls[allowed].name[:SUMMARY_CHARS], "not run", [], note))

    async def _outcome(self, function: Function, files: str, size: int) -> Rendering:
        name, asked = function.name[:SUMMARY_CHARS], _described(function)
        try:
            call = await self._admit(function, files)
            result = await self._rendered(call, size)
        except (RejectedCallError, RefusedError) as error:
            problem = error.refusal.message if isinstance(error, RefusedError) else str(error)
            self._emit(ToolStep(name, asked, [], problem))
            return plain(f"Error: {problem}").within(size)
        self._emit(ToolStep(name, ": ".join(filter(None, (asked, result.summary))), result.spans))
        return result

    async def _rendered(self, call: Call[Any], size: int) -> Rendering:
        result = await self._toolbox.run(call)
        self.found_something |= bool(result.spans() or result.names())
        return render(result, getattr(call, "offset", 0)).within(size)

    async def _admit(self, function: Function, files: str) -> Call[Any]:
        try:
            if await off_loop(is_quoted, function, files):
                raise RejectedCallError("This call is copied from a file, so it was not run.")
            call = validated(function, self._toolbox.tools)
        except RejectedCallError:
            self._is_repeat(function)
            await self._toolbox.note_rejected(function.name, function.arguments)
            raise
        if self._is_repeat(call):
            raise RejectedCallError("You already made this call. Answer from its result above.")
        return call

    def _is_repeat(self, call: Function | Call[Any]) -> bool:
        key = msgspec.json.encode(call, order="sorted")
        repeated = key in self._seen
        self._seen.add(key)
        self._repeats += repeated
        return repeated


def _described(function: Function) -> str:
    arguments = function.arguments if isinstance(function.arguments, dict) else {}
    text = " ".join(f"{key}={value}" for key, value in arguments.items())
    return text if len(text) <= SUMMARY_CHARS else f"{text[:SUMMARY_CHARS]}…"
