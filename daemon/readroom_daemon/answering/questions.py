"""What happens around every question: its limits, its audit records, and saving its answer."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field

from readroom_daemon.access.authorizer import Authorizer
from readroom_daemon.access.daily_tokens import DailyTokens
from readroom_daemon.access.quota import Quota
from readroom_daemon.answering.answer import Answer, Cost, Emit, Question
from readroom_daemon.answering.loop import Agent
from readroom_daemon.audit.events import QuestionAsked, QuestionEnded
from readroom_daemon.audit.log import AuditLog
from readroom_daemon.audit.questions.loggable import loggable
from readroom_daemon.conversations.attachments import Attachment
from readroom_daemon.conversations.conversation import Conversation
from readroom_daemon.conversations.saved import Conversations
from readroom_daemon.core.caller import Caller
from readroom_daemon.core.errors import InvalidError, ReadroomError, TooLargeError
from readroom_daemon.core.reasons import QuestionOutcome
from readroom_daemon.core.sandbox_errors import explaining_sandbox_faults
from readroom_daemon.core.settings import Settings
from readroom_daemon.sessions.session import Session
from readroom_daemon.sessions.sessions import Sessions
from readroom_daemon.tools.runner import SessionToolbox, ToolRunner
from readroom_sandbox.protocol.evidence import RecognizeLines


@dataclass(frozen=True, kw_only=True)
class Questions:
    """The use case of asking. Every interface's questions come through here."""

    sessions: Sessions
    tools: ToolRunner
    agent: Agent
    authorizer: Authorizer
    conversations: Conversations
    daily_tokens: DailyTokens
    audit: AuditLog
    settings: Settings
    _quota: Quota = field(
        default_factory=lambda: Quota(
            "too_many_questions",
            "You have reached your limit of {limit} unanswered questions. Wait for an answer.",
        )
    )

    async def ask(
        self,
        caller: Caller,
        session_id: str,
        text: str,
        emit: Emit,
        attachments: Sequence[Attachment] = (),
        earlier: Conversation | None = None,
    ) -> Answer:
        """A client that sends its `earlier` exchanges neither sees nor adds to the session's."""
        session = await self.sessions.get(caller, session_id)
        self._check_size(text)
        limits = await self.authorizer.limits(caller)
        with self._quota.claim(limits.queued_questions, caller.name):
            # A session's questions take turns, so that each follow-up sees the answer before it.
            async with session.asking if earlier is None else nullcontext():
                await self.daily_tokens.require_allowance(caller.name, limits.daily_tokens)
                question = Question(
                    user=caller.name,
                    text=text,
                    model=session.model,
                    conversation=earlier or session.conversation,
                    attachments=list(attachments),
                    notices=await self.sessions.notices(session, just_resolved=earlier is not None),
                )
                answer, conversation = await self._answer(session, question, emit)
                if earlier is None:
                    await self._remember(session, conversation)
        session.require_open()
        return answer

    async def _answer(
        self, session: Session, question: Question, emit: Emit
    ) -> tuple[Answer, Conversation]:
        asked = await self._as_logged(session, question)
        toolbox, started = SessionToolbox(self.tools, session), time.monotonic()
        costs: list[Cost] = []
        outcome: QuestionOutcome = "failed"
        try:
            await self.audit.record(asked)
            with explaining_sandbox_faults():
                async with session.working():
                    answered = await self.agent.answer(question, toolbox, emit, costs.append)
            outcome = answered[0].stop_reason
            return answered
        except (ReadroomError, asyncio.CancelledError) as error:
            outcome = error.code if isinstance(error, ReadroomError) else "cancelled"
            raise
        finally:
            seconds = time.monotonic() - started
            await asyncio.shield(self._record_end(session, outcome, sum(costs, Cost()), seconds))

    async def _remember(self, session: Session, conversation: Conversation) -> None:
        await self.sessions.review(session)  # Its user may just have been removed.
        session.require_open()
        if session.conversation_id:
            await self.conversations.save(
                session.conversation_id, session.user, session.scope, conversation
            )
        session.conversation = conversation

    async def _as_logged(self, session: Session, question: Question) -> QuestionAsked:
        async def recognize(texts: list[str]) -> list[bool]:
            call = RecognizeLines(texts)
            return (await session.worker.call(call, self.settings.limits.tool_seconds)).known

        with explaining_sandbox_faults():
            async with session.working():
                as_text = self.settings.audit.questions == "text"
                logged = await loggable(question.text, recognize) if as_text else None
        return QuestionAsked(
            **session.audit_fields,
            question=logged,
            digest=self.audit.digest(question.text),
            model=session.model,
            attachments=[self.audit.digest(each.text) for each in question.attachments],
        )

    async def _record_end(
        self, session: Session, outcome: QuestionOutcome, cost: Cost, seconds: float
    ) -> None:
        ended = QuestionEnded(
            **session.audit_fields,
            outcome=outcome,
            turns=cost.turns,
            prompt_tokens=cost.usage.prompt_tokens,
            output_tokens=cost.usage.output_tokens,
            seconds=round(seconds, 3),
            model_seconds=round(cost.model_seconds, 3),
            queue_seconds=round(cost.queue_seconds, 3),
        )
        tokens = cost.usage.prompt_tokens + cost.usage.output_tokens
        await asyncio.gather(
            self.audit.record(ended), self.daily_tokens.charge(session.user, tokens)
        )

    def _check_size(self, text: str) -> None:
        limit = self.settings.limits.question_chars
        if not text.strip():
            raise InvalidError("empty_question", "The question is empty.")
        if len(text) > limit:
            raise TooLargeError(
                "question_too_long",
                f"The question has {len(text):,} characters, and the limit is {limit:,}. Name "
                "files rather than pasting them, or send the text as an attachment.",
            )
