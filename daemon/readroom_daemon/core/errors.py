"""Failures that Readroom explains to a person, sorted by who must act.

A message names the cause and the remedy. It may quote input, so logs take only the code.
"""

from typing import ClassVar, Literal

ErrorCode = Literal[
    "access_would_widen", "already_running", "audit_tampered", "audit_unavailable", "cannot_listen",
    "cloud_model", "code_rejected", "conversation_blocked", "conversation_not_found",
    "cross_origin", "daemon_unreachable", "daily_tokens_spent", "database_too_new",
    "database_unavailable", "empty_question", "exclude_unchecked", "exclude_unmatched",
    "git_missing", "git_too_old", "home_not_empty", "invalid_arguments", "invalid_backup",
    "invalid_edit", "invalid_file", "invalid_id_token", "invalid_invite_request", "invalid_name",
    "invalid_options", "invalid_path", "invalid_request", "invalid_settings", "invalid_time",
    "invalid_token", "invalid_token_request", "invalid_url", "invite_needs_operator",
    "model_changed", "model_failed", "model_missing", "model_not_allowed", "model_unfit",
    "no_database", "no_default_branch", "no_home", "not_found", "not_home_owner", "not_logged_in",
    "not_mirrored", "ollama_busy", "ollama_disconnected", "ollama_failed", "ollama_out_of_memory",
    "ollama_timeout", "ollama_unreachable", "origin_required", "own_account",
    "policy_being_written", "provider_misconfigured", "provider_refused", "provider_unreachable",
    "question_too_long", "queue_full", "ref_not_found", "repo_not_found", "repo_too_large",
    "request_stalled", "request_too_large", "role_required", "sandbox_unavailable", "session_ended",
    "session_not_found", "snapshot_failed", "snapshot_refused", "source_missing",
    "source_not_synced", "source_unreadable", "stale_attempt", "token_not_found",
    "too_many_failures", "too_many_questions", "too_many_requests", "too_many_sandboxes",
    "too_many_sessions", "tool_failed", "tool_not_found", "unauthenticated", "unknown_event",
    "unknown_host", "user_disabled", "user_exists", "user_not_found",
]  # fmt: skip


class ReadroomError(Exception):
    """A failure with a code for programs and logs, and a message for a person."""

    status: ClassVar[int] = 500

    def __init__(self, code: ErrorCode, message: str) -> None:
        super().__init__(message)
        self.code: ErrorCode = code
        self.message = message


class InvalidError(ReadroomError):
    """The caller must change the input."""

    status = 400


class UnauthenticatedError(ReadroomError):
    """The caller must sign in."""

    status = 401


class ForbiddenError(ReadroomError):
    """The caller needs another role or grant, and may know it."""

    status = 403


class NotFoundError(ReadroomError):
    """It does not exist, or the caller may not know that it does."""

    status = 404


class ConflictError(ReadroomError):
    """The request is sound, but not in the present state."""

    status = 409


class TooLargeError(ReadroomError):
    """The caller must send less."""

    status = 413


class FailedError(ReadroomError):
    """A tool could not do what was asked. The caller may ask for something else."""

    status = 422


class BusyError(ReadroomError):
    """The caller must wait."""

    status = 429

    def __init__(self, code: ErrorCode, message: str, retry_after: int) -> None:
        super().__init__(code, message)
        self.retry_after = retry_after


class UnavailableError(ReadroomError):
    """The operator must act, or a service must come back."""

    status = 503
