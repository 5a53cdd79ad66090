"""A question's passage through the limits, the audit log and the agent."""

import asyncio
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from readroom_daemon.access.daily_tokens import DailyTokens
from readroom_daemon.access.file_source import FilePolicySource
from readroom_daemon.access.quota import Quota
from readroom_daemon.answering.agent import Agent, Question
from readroom_daemon.answering.answer import Answer, AnswerEvent, Cost, Usage
from readroom_daemon.audit.events import QuestionAsked, QuestionEnded
from readroom_daemon.audit.log import AuditLog
from readroom_daemon.audit.questions.loggable import loggable
from readroom_daemon.audit.reasons import QuestionOutcome
from readroom_daemon.conversations.attachments import Attachment
from readroom_daemon.conversations.conversation import Conversation
from readroom_daemon.conversations.saved import Conversations
from readroom_daemon.core.errors import InvalidError, ReadroomError, TooLargeError
from readroom_daemon.core.sandbox_errors import explaining_sandbox_faults
from readroom_daemon.core.settings import Settings
from readroom_daemon.sessions.notices import Notices
from readroom_daemon.sessions.session import Session
from readroom_daemon.sessions.sessions import Sessions
from readroom_daemon.store.tokens import Caller
from readroom_daemon.tools.runner import Tools
from readroom_sandbox.protocol.evidence import RecognizeLines

Emit = Callable[[AnswerEvent], None]


@dataclass(frozen=True)
class Questions:
    sessions: Sessions
    tools: Tools
    agent: Agent
    policy: FilePolicySource
    conversations: Conversations
    notices: Notices
    ledger: DailyTokens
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
        history: Conversation | None = None,
        attachments: Sequence[Attachment] = (),
    ) -> Answer:
        """A client that keeps its own `history` neither sees nor adds to the session's."""
        session = await self.sessions.get(caller, session_id)
        self._check_size(text)
        limits = (await self.policy.current()).limits(caller.principal)
        with self._quota.claim(limits.queued_questions, caller.name):
            # A session's questions take turns, so that each follow-up sees the answer before it.
            async with session.asking if history is None else asyncio.Lock():
                self.ledger.require_allowance(caller.name, limits.daily_tokens)
                # A copy, so that an answer that is never released is not remembered either.
                conversation = history or _copy(session.conversation)
                notices = await self.notices.about(session, just_resolved=history is not None)
                question = Question(caller.name, text, session.model, [*attachments], notices)
                answer = await self._answer(session, question, emit, conversation)
                if history is None:
                    await self.sessions.review(session)  # Its user may just have been removed.
                    await self.conversations.save(session, conversation)
                    session.conversation = conversation
        session.require_open()
        return answer

    async def _answer(
        self, session: Session, question: Question, emit: Emit, conversation: Conversation
    ) -> Answer:
        asked = await self._as_logged(session, question)
        toolbox = self.tools.toolbox(session, "agent")
        cost, started = Cost(Usage()), time.monotonic()
        outcome: QuestionOutcome = "failed"
        try:
            await self.audit.record(asked)
            with explaining_sandbox_faults():
                async with session.working():
                    answer = await self.agent.answer(question, conversation, toolbox, cost, emit)
            outcome = answer.stop_reason
            return answer
        except (ReadroomError, asyncio.CancelledError) as error:
            outcome = error.code if isinstance(error, ReadroomError) else "cancelled"
            raise
        finally:
            await asyncio.shield(self._settle(session, outcome, cost, time.monotonic() - started))

    async def _as_logged(self, session: Session, question: Question) -> QuestionAsked:
        async def recognize(texts: list[str]) -> list[bool]:
            call = RecognizeLines(texts)
            return (await session.sandbox.call(call, self.settings.limits.tool_seconds)).known

        with explaining_sandbox_faults():
            async with session.working():
                as_text = self.settings.audit.questions == "text"
                logged = await loggable(question.text, recognize) if as_text else None
        return QuestionAsked(
            **session.identity,
            question=logged,
            digest=self.audit.digest(question.text),
            model=session.model,
            attachments=[self.audit.digest(each.text) for each in question.attachments],
        )

    async def _settle(
        self, session: Session, outcome: QuestionOutcome, cost: Cost, seconds: float
    ) -> None:
        ended = QuestionEnded(
            **session.identity,
            outcome=outcome,
            turns=cost.turns,
            prompt_tokens=cost.usage.prompt_tokens,
            output_tokens=cost.usage.output_tokens,
            seconds=round(seconds, 3),
            model_seconds=round(cost.model_seconds, 3),
            queue_seconds=round(cost.queue_seconds, 3),
        )
        await asyncio.gather(self.audit.record(ended), self.ledger.charge(session.user, cost.usage))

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


def _copy(conversation: Conversation) -> Conversation:
    return Conversation(list(conversation.exchanges), list(conversation.shown))
