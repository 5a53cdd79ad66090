"""The closed lists of reasons and outcomes. The audit log and the metrics can hold no others."""

from typing import Literal

from readroom_daemon.core.errors import ErrorCode
from readroom_sandbox.protocol.wire import RefusalCode

TokenRejection = Literal["token_unknown", "token_revoked", "token_expired", "user_disabled"]
"""Why a token, a cookie or an invite does not work."""

ScopeLapse = Literal["grant_removed", "grant_narrowed", "source_changed"]
"""Why a user may no longer see what a session or a saved conversation drew on."""

Withdrawal = Literal[
    "repo_removed", "source_missing", "commit_gone", "folder_changed", "snapshot_deleted"
]
"""Why nobody may use a snapshot any longer."""

EndReason = Literal[
    "closed",
    "idle",
    "displaced",
    "abandoned",
    "resumed_elsewhere",
    "conversation_deleted",
    "sandbox_lost",
    "shutdown",
    TokenRejection,
    ScopeLapse,
    Withdrawal,
]
"""Why a session ended."""

DenialReason = Literal[
    "no_grant",
    "no_such_repo",
    "no_such_ref",
    "no_such_session",
    "no_such_conversation",
    "not_owner",
    "role_required",
    ScopeLapse,
]
"""Why a request was denied. The caller is not told the difference between denied and missing."""

SignInFailure = Literal[TokenRejection, ErrorCode]
"""Why a sign-in failed."""

ToolOutcome = Literal["ok", "unknown_tool", "sandbox_lost", RefusalCode]
"""How a tool call ended."""

StopReason = Literal[
    "answered", "turn_cap", "call_cap", "byte_cap", "repeat_cap", "time_cap", "length"
]
"""Why the model stopped working on a question that has an answer."""

QuestionOutcome = Literal[StopReason, "cancelled", "failed", ErrorCode]
"""How a question ended."""

SyncFault = Literal[
    "bad_url",
    "credential_file",
    "host_key",
    "certificate",
    "redirected",
    "denied",
    "not_found",
    "timed_out",
    "unreachable",
    "disk",
    "program_missing",
    "failed",
]
"""Why a mirror could not be fetched."""

SyncOutcome = Literal["updated", "recovered", SyncFault]
"""What was new about a sync."""
