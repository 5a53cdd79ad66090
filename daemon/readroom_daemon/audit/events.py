"""The closed vocabulary of audit events. `docs/audit.md` explains each field."""

from typing import Literal

from msgspec import Struct

from readroom_daemon.audit.reasons import (
    DenialReason,
    EndReason,
    QuestionOutcome,
    SignInFailure,
    SyncOutcome,
    ToolOutcome,
)
from readroom_sandbox.protocol.wire import Span

SignInMethod = Literal["token", "invite", "oidc"]
Credential = Literal["bearer", "browser", "invite", "oidc"]
ToolCaller = Literal["user", "agent"]


class Digest(Struct, frozen=True):
    """Stands in for free text that could quote a file."""

    hmac: str
    length: int


class Event(Struct, frozen=True, kw_only=True, omit_defaults=True, tag_field="event"):
    user: str | None


class SessionEvent(Event, frozen=True, kw_only=True):
    session: str
    repo: str
    commit: str


class DaemonStarted(Event, frozen=True, kw_only=True, tag="daemon.started"):
    version: str


class DaemonStopped(Event, frozen=True, kw_only=True, tag="daemon.stopped"):
    pass


class SignInSucceeded(Event, frozen=True, kw_only=True, tag="signin.succeeded"):
    method: SignInMethod
    address: str | None
    token_id: str
    groups: list[str] = []


class SignInFailed(Event, frozen=True, kw_only=True, tag="signin.failed"):
    reason: SignInFailure
    address: str | None
    credential: Credential | None = None


class SignedOut(Event, frozen=True, kw_only=True, tag="signin.ended"):
    token_id: str


class AccessDenied(Event, frozen=True, kw_only=True, tag="access.denied"):
    reason: DenialReason
    repo: str | None = None
    session: str | None = None
    requested: Digest | None = None


class SessionStarted(SessionEvent, frozen=True, kw_only=True, tag="session.started"):
    pass


class SessionEnded(SessionEvent, frozen=True, kw_only=True, tag="session.ended"):
    reason: EndReason


class QuestionAsked(SessionEvent, frozen=True, kw_only=True, tag="question.asked"):
    question: str | None
    digest: Digest
    model: str
    attachments: list[Digest] = []


class ToolCalled(SessionEvent, frozen=True, kw_only=True, tag="tool.called"):
    tool: str
    caller: ToolCaller
    arguments: Digest
    outcome: ToolOutcome
    released: list[Span] = []
    listed: list[str] = []


class QuestionEnded(SessionEvent, frozen=True, kw_only=True, tag="question.ended"):
    outcome: QuestionOutcome
    turns: int
    prompt_tokens: int
    output_tokens: int
    seconds: float
    model_seconds: float
    queue_seconds: float


class ConversationRead(Event, frozen=True, kw_only=True, tag="conversation.read"):
    conversation: str
    repo: str
    commit: str


class ConversationDeleted(Event, frozen=True, kw_only=True, tag="conversation.deleted"):
    conversation: str


class RepoSynced(Event, frozen=True, kw_only=True, tag="repo.synced"):
    repo: str
    outcome: SyncOutcome


class PolicyLoaded(Event, frozen=True, kw_only=True, tag="policy.loaded"):
    sha256: str


class PolicyRejected(Event, frozen=True, kw_only=True, tag="policy.rejected"):
    line: int | None


class AdminActed(Event, frozen=True, kw_only=True, tag="admin.acted"):
    command: str
    os_user: str | None = None
    subject: str | None = None
    repo: str | None = None
    details: dict[str, str | bool | list[str]] = {}
