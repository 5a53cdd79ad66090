"""What each model can do, as Ollama lately described it, and how much to give it to read."""

import re
import time
from collections import deque
from typing import Any, Literal

from readroom_daemon.agent.client import (
    ChatRequest,
    Description,
    Message,
    OllamaClient,
    Options,
    missing_model,
)
from readroom_daemon.agent.settings import ModelSettings
from readroom_daemon.errors import UnavailableError

DEFAULT_CONTEXT = 16_384
BYTES_PER_TOKEN = 3  # Low for prose, about right for code.
LEAST_EVIDENCE = 2_200  # Under 1,000 tokens, even of dense code.
MOST_EVIDENCE = 12_000
READING_SECONDS = 2
RETRY_TEMPERATURE = 0.7
DESCRIPTION_SECONDS = 60


class Model:
    def __init__(self, reference: str, description: Description, settings: ModelSettings) -> None:
        self.description = description
        self._reference = reference
        self._settings = settings
        self._thinks = "thinking" in description.capabilities
        self._speeds: deque[float] = deque(maxlen=8)
        self.calls_tools = "tools" in description.capabilities
        preset = re.search(r"^num_ctx\s+([1-9]\d{0,8})", description.parameters, re.MULTILINE)
        wanted = settings.context or (int(preset[1]) if preset else DEFAULT_CONTEXT)
        # It never changes, since Ollama would reload the model and lose its cache.
        self.context = min(wanted, description.trained_context or wanted)
        self.reply_tokens = min(self.context // 4, 4096 if self._thinking(retry=False) else 2048)

    @property
    def prompt_bytes(self) -> int:
        return (self.context - self.reply_tokens) * BYTES_PER_TOKEN

    @property
    def evidence_bytes(self) -> int:
        """What it reads in a moment. A cache hit looks fast, so the slowest sample counts."""
        affordable = int(min(self._speeds, default=0) * READING_SECONDS)
        return min(max(affordable, LEAST_EVIDENCE), MOST_EVIDENCE)

    def note_reading(self, size: int, seconds: float) -> None:
        if seconds > 0 and size > LEAST_EVIDENCE // 2:  # A short prompt is mostly overhead.
            self._speeds.append(size / seconds)

    def request(
        self, messages: list[Message], tools: list[dict[str, Any]], *, retry: bool = False
    ) -> ChatRequest:
        """A retry thinks as little as it can, and samples, so that it need not fail alike."""
        return ChatRequest(
            model=self._reference,
            messages=messages,
            tools=tools,
            options=Options(self.context, self.reply_tokens, RETRY_TEMPERATURE if retry else None),
            think=self._thinking(retry=retry),
            keep_alive=self._settings.keep_alive_seconds,
        )

    def _thinking(self, *, retry: bool) -> bool | Literal["low", "medium", "high"]:
        wanted = "off" if retry else self._settings.thinking
        if self.description.family != "gptoss":
            return self._thinks and wanted != "off"
        # This family takes only levels, and cannot stop thinking.
        return "low" if wanted == "off" else "medium" if wanted == "on" else wanted


class Models:
    def __init__(self, client: OllamaClient, settings: ModelSettings) -> None:
        self._client = client
        self._settings = settings
        self._known: dict[str, Model] = {}
        self._checked: dict[str, float] = {}

    async def get(self, name: str) -> Model:
        """Asks again from time to time, as `ollama pull` can put another model under a name."""
        known, now = self._known.get(name), time.monotonic()
        if known and now < self._checked[name] + DESCRIPTION_SECONDS:
            return known
        found = await self.inspect(name)
        self._checked[name] = now
        # An unchanged model keeps its measured speed.
        self._known[name] = known if known and known.description == found.description else found
        return self._known[name]

    def forget(self, name: str) -> None:
        self._known.pop(name, None)

    async def inspect(self, name: str) -> Model:
        host = self._client.url.host
        if name.lower().endswith((":cloud", "-cloud")) or f".{host}".endswith(".ollama.com"):
            raise _cloud_model(name)
        # Under `:local`, Ollama itself refuses the name should it become an alias of a cloud
        # model later. The plain name then tells such an alias from a model that is missing.
        for reference in (f"{name.removesuffix(':local')}:local", name):
            if description := await self._client.describe(reference):
                _check(name, description)
                return Model(reference, description, self._settings)
        raise missing_model(name)


def _check(name: str, description: Description) -> None:
    if description.remote_host:
        raise _cloud_model(name)
    if "embedding" in description.capabilities and "completion" not in description.capabilities:
        raise UnavailableError(
            "model_unfit", f"{name} only makes embeddings. Set model.name to a chat model."
        )


def _cloud_model(name: str) -> UnavailableError:
    return UnavailableError(
        "cloud_model",
        f"{name} is hosted in the cloud, so code would leave your machines. "
        "Set model.name to a model that your own Ollama runs.",
    )
