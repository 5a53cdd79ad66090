"""The `[audit]` section of the settings."""

from typing import Annotated, Literal

from msgspec import Meta, Struct


class AuditSettings(Struct, frozen=True, forbid_unknown_fields=True):
    rotate_mb: Annotated[float, Meta(gt=0)] = 64
    retention_days: Annotated[int, Meta(ge=1, le=36_500)] | None = None
    stdout: bool = False
    questions: Literal["text", "digest"] = "text"
