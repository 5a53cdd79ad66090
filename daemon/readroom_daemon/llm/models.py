"""The models that questions may use, as the host lately described them, and how fast each reads."""

import time
from collections import deque

from msgspec import Struct

from readroom_daemon.core.errors import UnavailableError
from readroom_daemon.llm.backend import Model, ModelBackend

BYTES_PER_TOKEN = 3  # Low for prose, about right for code.
LEAST_EVIDENCE = 2_200  # Under 1,000 tokens, even of dense code.
MOST_EVIDENCE = 12_000
READING_SECONDS = 2
DESCRIPTION_SECONDS = 60


class ReadingSpeed:
    """How fast a model has lately read prompts, which decides how much evidence it is given."""

    def __init__(self) -> None:
        self._bytes_a_second: deque[float] = deque(maxlen=8)

    @property
    def evidence_bytes(self) -> int:
        """A prompt that was in the host's cache looks fast, so the slowest sample counts."""
        affordable = int(min(self._bytes_a_second, default=0) * READING_SECONDS)
        return min(max(affordable, LEAST_EVIDENCE), MOST_EVIDENCE)

    def note(self, size: int, seconds: float) -> None:
        if seconds > 0 and size > LEAST_EVIDENCE // 2:  # A short prompt is mostly overhead.
            self._bytes_a_second.append(size / seconds)


class Health(Struct, frozen=True):
    """Whether the host is up and has the default model."""

    ready: bool
    problem: str | None = None


class Models:
    """A cache over a backend, so that a question need not look its model up first."""

    def __init__(self, backend: ModelBackend, default: str) -> None:
        self.default = default
        self._backend = backend
        self._known: dict[str, tuple[Model, ReadingSpeed]] = {}
        self._checked: dict[str, float] = {}

    async def get(self, name: str) -> tuple[Model, ReadingSpeed]:
        """Asks again from time to time, as an operator can put another model under a name."""
        known, now = self._known.get(name), time.monotonic()
        if known and now < self._checked[name] + DESCRIPTION_SECONDS:
            return known
        found = await self._backend.inspect(name)
        if not known or known[0].fingerprint != found.fingerprint:
            known = found, ReadingSpeed()
        self._known[name], self._checked[name] = known, now
        return known

    def forget(self, name: str) -> None:
        self._known.pop(name, None)

    async def health(self) -> Health:
        """The model itself is not run."""
        try:
            await self._backend.inspect(self.default)
        except UnavailableError as error:
            return Health(ready=False, problem=error.message)
        return Health(ready=True)


def prompt_bytes(model: Model) -> int:
    """About how long a prompt the model can take."""
    return (model.context_tokens - model.reply_tokens) * BYTES_PER_TOKEN
