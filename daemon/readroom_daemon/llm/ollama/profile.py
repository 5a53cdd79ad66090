"""How to ask one of Ollama's models: its context, its thinking, and what its template loses."""

from abc import ABC, abstractmethod
from typing import Literal

from msgspec import Struct

from readroom_daemon.core.errors import UnavailableError
from readroom_daemon.core.settings import ModelSettings
from readroom_daemon.llm.messages import Message, ToolSchema
from readroom_daemon.llm.ollama.failures import cloud_model
from readroom_daemon.llm.ollama.template import (
    SAMPLE_OPENING,
    Layout,
    PromptPart,
    learn_layout,
    lost_parts,
)
from readroom_daemon.llm.parsing import opens_thinking

DEFAULT_CONTEXT = 16_384

Thinking = bool | Literal["low", "medium", "high"]


class CannotRenderError(Exception):
    """This Ollama does not show the prompts that it renders."""


class Description(Struct, frozen=True):
    """What Ollama says about a model."""

    capabilities: list[str]
    family: str
    finetune: str
    trained_context: int | None
    preset_context: int | None
    """The context that its Modelfile asks for."""
    has_template: bool
    has_parser: bool
    """Ollama reads its replies with a parser made for its family."""
    is_remote: bool
    details: object
    """All else, which serves only to notice that the model has been replaced."""


class Profile(ABC):
    """What is known about a model from its description, and from sample prompts once rendered."""

    def __init__(self, description: Description, settings: ModelSettings) -> None:
        self.description = description
        self._settings = settings
        self._thinks = "thinking" in description.capabilities
        self.calls_tools = "tools" in description.capabilities
        wanted = settings.context or description.preset_context or DEFAULT_CONTEXT
        # It never changes, since Ollama would reload the model and lose its cache.
        self.context_tokens = min(wanted, description.trained_context or wanted)
        self.layout = Layout()
        self.always_thinks = "thinking" in description.finetune.lower()
        self.starts_in_thinking = False
        """Its replies begin with reasoning that has no opening tag, and Ollama leaves it in."""
        self._prepared = not description.has_template

    @abstractmethod
    async def render(
        self, messages: list[Message], tools: list[ToolSchema], think: Thinking
    ) -> str:
        """The prompt as the model would get it. This loads the model, but does not run it."""

    @property
    def fingerprint(self) -> object:
        return self.description

    @property
    def reply_tokens(self) -> int:
        thinks = self.always_thinks or self.thinking()
        return min(self.context_tokens // 4, 4096 if thinks else 2048)

    def thinking(self, *, retry: bool = False) -> Thinking:
        """What to tell Ollama about thinking."""
        wanted = "off" if retry else self._settings.thinking
        if self.description.family != "gptoss":
            # Saying no to a model that thinks anyway only stops Ollama from setting it apart.
            return self._thinks and (self.always_thinks or wanted != "off")
        # This family takes only levels, and cannot stop thinking.
        return "low" if wanted == "off" else "medium" if wanted == "on" else wanted

    async def prepare(self) -> None:
        """Learns, once, what the model's template does."""
        if self._prepared:
            return
        has_parser = self.description.has_parser
        try:
            await self._learn_thinking()
            self.layout = await learn_layout(
                self._render_as_usual, with_tools=self.calls_tools, has_parser=has_parser
            )
        except CannotRenderError:
            # With nothing to go by, take the forms that are safe for any template.
            self.always_thinks |= self._thinks
            lost = () if has_parser else (PromptPart.SCHEMAS, PromptPart.COMMENTED_CALLS)
            self.layout = Layout(frozenset(lost))
        self._prepared = True

    async def parts_still_lost(self) -> set[PromptPart]:
        """What its prompts lack in spite of `prepare`. Raises `CannotRenderError`."""
        return await lost_parts(self._render_as_usual, self.layout, with_tools=self.calls_tools)

    async def _render_as_usual(self, messages: list[Message], tools: list[ToolSchema]) -> str:
        return await self.render(messages, tools, self.thinking())

    async def _learn_thinking(self) -> None:
        told_not_to = await self.render(SAMPLE_OPENING, [], think=False)
        opened = opens_thinking(told_not_to)
        self.starts_in_thinking = opened and not self._thinks
        self.always_thinks |= opened
        if self._thinks and not self.always_thinks:
            self.always_thinks = await self.render(SAMPLE_OPENING, [], think=True) == told_not_to


def require_fit(name: str, description: Description) -> None:
    """Refuses a model that runs in the cloud, or cannot chat."""
    if description.is_remote:
        raise cloud_model(name)
    if "embedding" in description.capabilities and "completion" not in description.capabilities:
        raise UnavailableError(
            "model_unfit", f"{name} only makes embeddings. Set model.name to a chat model."
        )
