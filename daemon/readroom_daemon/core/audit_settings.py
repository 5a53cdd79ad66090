"""The `[audit]` section of the settings."""

from typing import Annotated, Literal

from msgspec import Meta

from readroom_policies.conversion import Table


class AuditSettings(Table, frozen=True):
    rotate_mb: Annotated[float, Meta(gt=0)] = 64
    retention_days: Annotated[int, Meta(ge=1, le=36_500)] | None = None
    stdout: bool = False
    questions: Literal["text", "digest"] = "text"
