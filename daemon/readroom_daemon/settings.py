"""`readroom.toml` and its environment forms. `docs/settings.md` explains each setting."""

from typing import Annotated

from msgspec import Meta, Struct

Positive = Annotated[int, Meta(ge=1)]
Seconds = Annotated[float, Meta(gt=0)]


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class LimitSettings(Section, frozen=True):
    turns: Positive = 6
    calls_per_turn: Positive = 4
    calls: Positive = 12
    result_bytes: Positive = 64_000
    question_seconds: Seconds = 600
    question_chars: Positive = 16_000
    queue: Positive = 256
    request_bytes: Positive = 2**20
    tool_seconds: Seconds = 30
    sandboxes: Positive = 128
    idle_seconds: Seconds = 900
    file_bytes: Positive = 100 * 2**20
    repo_files: Positive = 1_000_000
