"""What each model can do, as Ollama lately described it, and how much to give it to read."""

import re
import time
from collections import deque
from typing import Literal

from msgspec.structs import replace

from readroom_daemon.core.errors import UnavailableError
from readroom_daemon.core.settings import ModelSettings
from readroom_daemon.llm.ollama.backend import (
    CannotRenderError,
    ChatRequest,
    Description,
    Message,
    OllamaClient,
    Options,
    missing_model,
)
from readroom_daemon.llm.ollama.template import (
    SAMPLE_OPENING,
    Layout,
    PromptPart,
    Schemas,
    learn_layout,
    lost_parts,
)
from readroom_daemon.llm.parsing import opens_thinking

DEFAULT_CONTEXT = 16_384
BYTES_PER_TOKEN = 3  # Low for prose, about right for code.
LEAST_EVIDENCE = 2_200  # Under 1,000 tokens, even of dense code.
MOST_EVIDENCE = 12_000
READING_SECONDS = 2
RETRY_TEMPERATURE = 0.7
DESCRIPTION_SECONDS = 60


class Model:
    def __init__(
        self,
        client: OllamaClient,
        reference: str,
        description: Description,
        settings: ModelSettings,
    ) -> None:
        self.description = description
        self._client = client
        self._reference = reference
        self._settings = settings
        self._thinks = "thinking" in description.capabilities
        self._speeds: deque[float] = deque(maxlen=8)
        self.calls_tools = "tools" in description.capabilities
        preset = re.search(r"^num_ctx\s+([1-9]\d{0,8})", description.parameters, re.MULTILINE)
        wanted = settings.context or (int(preset[1]) if preset else DEFAULT_CONTEXT)
        # It never changes, since Ollama would reload the model and lose its cache.
        self.context = min(wanted, description.trained_context or wanted)
        self.layout = Layout()
        self.always_thinks = "thinking" in str(description.finetune).lower()
        self.starts_in_thinking = False
        """Its replies begin with reasoning that has no opening tag, and Ollama leaves it in."""
        self._prepared = not description.template

    @property
    def reply_tokens(self) -> int:
        thinks = self.always_thinks or self._thinking(retry=False)
        return min(self.context // 4, 4096 if thinks else 2048)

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

    async def prepare(self) -> None:
        """Learns, once, what its template does. Ollama loads the model for this, so hold a slot."""
        if self._prepared:
            return
        has_parser = self.description.has_parser
        try:
            await self._learn_thinking()
            self.layout = await learn_layout(
                self._render, with_tools=self.calls_tools, has_parser=has_parser
            )
        except CannotRenderError:
            # With nothing to go by, take the forms that are safe for any template.
            self.always_thinks |= self._thinks
            lost = () if has_parser else (PromptPart.SCHEMAS, PromptPart.COMMENTED_CALLS)
            self.layout = Layout(frozenset(lost))
        self._prepared = True

    async def parts_still_lost(self) -> set[PromptPart]:
        """What its prompts lack in spite of `prepare`. Raises `CannotRenderError`."""
        return await lost_parts(self._render, self.layout, with_tools=self.calls_tools)

    def request(
        self, messages: list[Message], tools: Schemas, *, retry: bool = False
    ) -> ChatRequest:
        """A retry thinks as little as it can, and samples, so that it need not fail alike."""
        return self._request(*self.layout.arrange(messages, tools), retry=retry)

    def _request(self, messages: list[Message], tools: Schemas, *, retry: bool) -> ChatRequest:
        return ChatRequest(
            model=self._reference,
            messages=messages,
            tools=tools,
            options=Options(self.context, self.reply_tokens, RETRY_TEMPERATURE if retry else None),
            think=self._thinking(retry=retry),
            keep_alive=self._settings.keep_alive_seconds,
        )

    async def _render(self, messages: list[Message], tools: Schemas) -> str:
        return await self._client.render(self._request(messages, tools, retry=False))

    async def _learn_thinking(self) -> None:
        request = self._request(SAMPLE_OPENING, [], retry=False)
        told_not_to = await self._client.render(replace(request, think=False))
        opened = opens_thinking(told_not_to)
        self.starts_in_thinking = opened and not self._thinks
        self.always_thinks |= opened
        if self._thinks and not self.always_thinks:
            told_to = await self._client.render(replace(request, think=True))
            self.always_thinks = told_to == told_not_to

    def _thinking(self, *, retry: bool) -> bool | Literal["low", "medium", "high"]:
        wanted = "off" if retry else self._settings.thinking
        if self.description.family != "gptoss":
            # Saying no to a model that thinks anyway only stops Ollama from setting it apart.
            return self._thinks and (self.always_thinks or wanted != "off")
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
        host = self._client.address.url.host
        if name.lower().endswith((":cloud", "-cloud")) or f".{host}".endswith(".ollama.com"):
            raise _cloud_model(name)
        # Under `:local`, Ollama itself refuses the name should it become an alias of a cloud
        # model later. The plain name then tells such an alias from a model that is missing.
        for reference in (f"{name.removesuffix(':local')}:local", name):
            if description := await self._client.describe(reference):
                _check(name, description)
                return Model(self._client, reference, description, self._settings)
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
