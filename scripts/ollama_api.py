"""The calls that look after Ollama's models, sent with any login that `OLLAMA_HOST` holds."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx

from readroom_daemon.core.errors import UnavailableError
from readroom_daemon.llm.ollama.address import OllamaAddress
from readroom_daemon.llm.ollama.backend import CONNECT_SECONDS
from readroom_daemon.llm.ollama.library import ollama


class OllamaError(Exception):
    """Ollama could not do it. The text is its own."""


class OllamaApi:
    def __init__(self, address: OllamaAddress) -> None:
        self.address = address

    def answers(self) -> bool:
        """False if nothing is there. Whatever is there must let us in, and be Ollama."""
        with self._client() as client:
            try:
                client.ps()
            except (ConnectionError, httpx.HTTPError):
                return False
            except (ollama.ResponseError, ValueError) as error:
                is_refusal = getattr(error, "status_code", None) in (401, 403)
                raise UnavailableError(
                    "ollama_failed",
                    f"The server at {self.address.url} "
                    f"{'refused the request' if is_refusal else 'is not Ollama'}. "
                    "Check the address and any login in OLLAMA_HOST.",
                ) from None
        return True

    def template(self, model: str) -> str | None:
        """None if there is no such model."""
        try:
            with self._client() as client:
                return client.show(model).template or ""
        except OllamaError:
            return None

    def has_model(self, model: str) -> bool:
        return self.template(model) is not None

    def pull(self, model: str) -> Iterator[ollama.ProgressResponse]:
        with self._client() as client:
            yield from client.pull(model, stream=True)

    def upload(self, file: Path) -> str:
        """Returns the digest by which `create` knows the file."""
        with self._client() as client:
            return client.create_blob(file)

    def create(self, model: str, recipe: dict[str, Any]) -> None:
        with self._client() as client:
            client.create(model, **recipe)

    @contextmanager
    def _client(self) -> Iterator[ollama.Client]:
        try:
            with ollama.Client(
                str(self.address.url),
                auth=self.address.login,
                follow_redirects=False,
                trust_env=False,
                timeout=httpx.Timeout(None, connect=CONNECT_SECONDS),
            ) as client:
                yield client
        except ollama.ResponseError as error:
            raise OllamaError(error.error) from None
