"""The `[model]` section of the settings."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

DEFAULT_MODEL = "qwen3"
STAND_IN_MODEL = "readroom-smollm2:1.7b"
"""What `scripts/start` puts in the default's place while that cannot be pulled."""

ModelName = Annotated[str, Meta(pattern=r"^\S+$")]


class ModelSettings(Struct, frozen=True, forbid_unknown_fields=True):
    name: ModelName = DEFAULT_MODEL
    allowed: list[ModelName] = field(default_factory=list)
    """Further models that a session may choose."""
    context: Annotated[int, Meta(ge=2048)] | None = None
    """Tokens. Left out: the Modelfile's, or else 16,384, and never past the trained length."""
    parallel: Annotated[int, Meta(ge=1, le=256)] = 1
    thinking: Literal["off", "on", "low", "medium", "high"] = "off"
    keep_alive_seconds: Annotated[int, Meta(ge=-1)] = 1800
    """How long Ollama keeps an idle model in memory; -1 is for ever."""
    silence_seconds: Annotated[float, Meta(gt=0)] = 300
    """How long Ollama may send nothing before it counts as hung."""
