"""The turns of one question, from the first prompt to the text of the answer."""

import asyncio
import time

from readroom_daemon.answering.answer import Cost
from readroom_daemon.answering.prompt import Prompt
from readroom_daemon.answering.text_stream import TextStream
from readroom_daemon.answering.tool_calls import Dispatcher
from readroom_daemon.audit.reasons import StopReason
from readroom_daemon.core.errors import UnavailableError
from readroom_daemon.core.settings import LimitSettings
from readroom_daemon.core.threads import off_loop
from readroom_daemon.llm.ollama.backend import GarbledCallError, OllamaClient, PromptTooLongError
from readroom_daemon.llm.ollama.profile import Model
from readroom_daemon.llm.parsing import ParsedReply, ReplyFault, parse_reply
from readroom_daemon.llm.reply import Turn
from readroom_sandbox.protocol.wire import Span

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


class Loop:
    def __init__(
        self,
        client: OllamaClient,
        model: Model,
        prompt: Prompt,
        dispatcher: Dispatcher,
        stream: TextStream,
        limits: LimitSettings,
        cost: Cost,
    ) -> None:
        self._client = client
        self._model = model
        self._prompt = prompt
        self._dispatcher = dispatcher
        self._stream = stream
        self._limits = limits
        self._tally = cost
        self._slips: list[ReplyFault] = []
        self.shown: list[Span] = []
        """The lines in every prompt that the model has replied to."""

    async def run(self) -> tuple[str, StopReason]:
        seconds = self._limits.question_seconds
        try:
            async with asyncio.timeout(seconds) as deadline:
                return await self._take_turns(time.monotonic() + seconds * SEARCHING_SHARE)
        except TimeoutError:
            if not deadline.expired():
                raise
            return _unfinished(self._stream.sent, "time_cap")

    async def _take_turns(self, search_until: float) -> tuple[str, StopReason]:
        await self._model.prepare()
        while True:
            limit = self._limit_reached(search_until)
            if limit and self._tally.turns:
                self._prompt.add_request(ANSWER_NOW)
            reading, cut = await self._ask(with_tools=not limit and len(self._slips) < 2)
            if reading.text and not reading.calls:
                if cut:
                    return _unfinished(reading.text, "length")
                return reading.text, limit or "answered"
            self._stream.settle("")
            if reading.fault or not self._prompt.schemas:
                self._prepare_retry(reading.fault or ReplyFault.GARBLED)
            elif limit:
                return _unfinished("", limit)
            else:
                await self._dispatcher.run(reading, 2 * self._model.evidence_bytes)

    def _limit_reached(self, search_until: float) -> StopReason | None:
        if self._tally.turns + 1 >= self._limits.turns:
            return "turn_cap"
        return "time_cap" if time.monotonic() > search_until else self._dispatcher.limit_reached

    async def _ask(self, *, with_tools: bool) -> tuple[ParsedReply, bool]:
        """Also says whether the reply was cut for its length."""
        try:
            turn = await self._fitting_turn(with_tools=with_tools)
        except GarbledCallError:
            return ParsedReply(fault=ReplyFault.GARBLED), False
        if not (turn.totals or turn.cut):
            return ParsedReply(fault=ReplyFault.BROKEN_OFF), False
        names, files = self._dispatcher.names, self._prompt.files
        if turn.totals and self._tally.turns == 1:
            self._model.note_reading(len(files.encode()), turn.totals.prompt_eval_duration / 1e9)
        reading = await off_loop(parse_reply, turn.content, turn.thinking, turn.calls, names, files)
        return reading, turn.cut

    async def _fitting_turn(self, *, with_tools: bool) -> Turn:
        tools = self._prompt.schemas if with_tools else []
        while True:
            request = self._model.request(self._prompt.messages(), tools, retry=bool(self._slips))
            turn = Turn(
                request, self._stream.feed, starts_in_thinking=self._model.starts_in_thinking
            )
            try:
                await turn.run(self._client, self._tally)
            except PromptTooLongError:
                self._stream.settle("")
                self._prompt.shrink()
            else:
                return turn
            finally:
                if turn.began:
                    self.shown += self._prompt.spans

    def _prepare_retry(self, fault: ReplyFault) -> None:
        self._slips.append(fault)
        if self._slips.count(fault) > RETRIES[fault] or self._tally.turns >= self._limits.turns:
            raise UnavailableError(
                "model_failed",
                f"The model {fault.value}, and did not reach an answer. "
                "Reword the question, or choose another model.",
            )
        if fault is not ReplyFault.BROKEN_OFF:
            offered = self._prompt.schemas and len(self._slips) < 2
            tools = f", or call one of: {', '.join(self._dispatcher.names)}" if offered else ""
            self._prompt.add_request(f"That reply was unusable. Answer in plain text{tools}.")


def _unfinished(text: str, limit: StopReason) -> tuple[str, StopReason]:
    if text:
        return f"{text}\n\n[The answer is cut short: {LIMITS[limit]}.]", limit
    return f"The model gave no answer: {LIMITS[limit]}. Try a narrower question.", limit
