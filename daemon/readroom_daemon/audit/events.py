"""The closed vocabulary of audit events. `docs/reference/audit-events.md` is made from it."""

from typing import Literal

from msgspec import Struct

from readroom_daemon.core.reasons import (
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
    """One record of the audit log, without the time and the hashes that the log adds."""

    user: str | None
    """Who acted. Null for the daemon, a command on its host, or an unknown caller."""


class SessionEvent(Event, frozen=True, kw_only=True):
    """An event within a session."""

    session: str
    """The session's id."""
    repo: str
    """The repo's name."""
    commit: str
    """The commit that the session reads. For a plain folder, a digest of its content."""


class DaemonStarted(Event, frozen=True, kw_only=True, tag="daemon.started"):
    """The daemon started."""

    version: str
    """Readroom's version."""


class DaemonStopped(Event, frozen=True, kw_only=True, tag="daemon.stopped"):
    """The daemon shut down cleanly."""


class SignInSucceeded(Event, frozen=True, kw_only=True, tag="signin.succeeded"):
    """A browser was given a cookie. A request with a good bearer token is not a sign-in."""

    method: SignInMethod
    """How the user signed in."""
    address: str | None
    """The client's address, if known."""
    token_id: str
    """The cookie's id in `readroom token list`."""
    groups: list[str] = []
    """The groups that the identity provider listed."""


class SignInFailed(Event, frozen=True, kw_only=True, tag="signin.failed"):
    """A credential was refused. An address's failures past its limit are not recorded."""

    reason: SignInFailure
    """Why it was refused."""
    address: str | None
    """The client's address, if known."""
    credential: Credential | None = None
    """What was presented. `browser` is a cookie, and `oidc` a provider's reply."""


class SignedOut(Event, frozen=True, kw_only=True, tag="signin.ended"):
    """A user signed out."""

    token_id: str
    """The id of the cookie that they gave up."""


class AccessDenied(Event, frozen=True, kw_only=True, tag="access.denied"):
    """A request was denied. The caller may only have been told that the thing does not exist."""

    reason: DenialReason
    """The real reason."""
    repo: str | None = None
    """The repo, if it exists."""
    session: str | None = None
    """The session, if it exists."""
    requested: Digest | None = None
    """A digest of a name that matches nothing."""


class SessionStarted(SessionEvent, frozen=True, kw_only=True, tag="session.started"):
    """A sandbox is ready for the user."""


class SessionEnded(SessionEvent, frozen=True, kw_only=True, tag="session.ended"):
    """A session ended."""

    reason: EndReason
    """Why it ended."""


class QuestionAsked(SessionEvent, frozen=True, kw_only=True, tag="question.asked"):
    """A user asked a question."""

    question: str | None
    """Up to 1,000 characters, with secrets masked and pasted code left out. Null if
    `audit.questions` is `digest`."""
    digest: Digest
    """A digest of the whole question."""
    model: str
    """The model that was asked."""
    attachments: list[Digest] = []
    """A digest of each attachment's text."""


class ToolCalled(SessionEvent, frozen=True, kw_only=True, tag="tool.called"):
    """A tool was called, by the user or for a question."""

    tool: str
    """The tool's name. Evidence that is given to the model is `evidence`, the web app also calls
    `highlight` and `markdown`, and a name that is no tool's is `unknown`."""
    caller: ToolCaller
    """Whether the user called it directly, or Readroom did while answering."""
    arguments: Digest
    """A digest. Arguments are never logged as text."""
    outcome: ToolOutcome
    """How the call ended."""
    released: list[Span] = []
    """The lines whose text was shown, each as `path`, `start_line` and `end_line`. For `history`
    each also has its `commit`, and lines 0 to 0 mean that the commit itself was listed for that
    path."""
    listed: list[str] = []
    """The paths that were named without their text."""


class QuestionEnded(SessionEvent, frozen=True, kw_only=True, tag="question.ended"):
    """A question was answered, failed or was cancelled."""

    outcome: QuestionOutcome
    """The answer's `stop_reason`, or why there was no answer."""
    turns: int
    """How many turns the model took."""
    prompt_tokens: int
    """Tokens that the model read."""
    output_tokens: int
    """Tokens that the model wrote."""
    seconds: float
    """The time taken in all."""
    model_seconds: float
    """The part of it spent at the model."""
    queue_seconds: float
    """The part of it spent waiting for the model."""


class ConversationRead(Event, frozen=True, kw_only=True, tag="conversation.read"):
    """A user opened a saved conversation."""

    conversation: str
    """Its id."""
    repo: str
    """The repo that it is about."""
    commit: str
    """The commit that it is about."""


class ConversationDeleted(Event, frozen=True, kw_only=True, tag="conversation.deleted"):
    """A user deleted a saved conversation."""

    conversation: str
    """Its id."""


class RepoSynced(Event, frozen=True, kw_only=True, tag="repo.synced"):
    """A sync changed a mirror, failed for a new cause, or worked again after failing."""

    repo: str
    """The repo whose mirror was fetched."""
    outcome: SyncOutcome
    """What happened, or the cause of the failure."""


class PolicyLoaded(Event, frozen=True, kw_only=True, tag="policy.loaded"):
    """A policy came into force."""

    sha256: str
    """The hash of that `policy.toml`."""


class PolicyRejected(Event, frozen=True, kw_only=True, tag="policy.rejected"):
    """An edit was refused, and the last good policy stays in force."""

    line: int | None
    """The line at fault, if known."""


class AdminActed(Event, frozen=True, kw_only=True, tag="admin.acted"):
    """Someone changed users, tokens, repos or grants, by a command or through the API."""

    command: str
    """What was done, such as `user add`, `token revoke` or `grant`."""
    os_user: str | None = None
    """The account that ran the command on the daemon's host."""
    subject: str | None = None
    """The user or group acted on."""
    repo: str | None = None
    """The repo acted on."""
    details: dict[str, str | bool | list[str]] = {}
    """The command's other values, such as a role, a token's id or path rules."""
