"""A client of a running daemon, on the standard library alone so that it starts quickly."""

import http.client
import json
import os
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

from readroom_daemon import lazy
from readroom_daemon.core.errors import InvalidError, ReadroomError, UnavailableError

DEFAULT_URL = "http://127.0.0.1:8750"
# The daemon sends a heartbeat well within this.
SILENCE_SECONDS = 120

Listener = Callable[[str, Any], None]


def _login_file() -> Path:
    return lazy.platformdirs.user_config_path("readroom") / "login.json"


@dataclass(frozen=True)
class Client:
    """Calls one daemon's API with one token."""

    url: str
    token: str = field(repr=False)

    @classmethod
    def from_environment(cls) -> Self:
        url, token = os.environ.get("READROOM_URL"), os.environ.get("READROOM_TOKEN", "").strip()
        if url and token:
            return cls(url.rstrip("/"), token)
        saved = saved_login()
        url = (url or (saved.url if saved else DEFAULT_URL)).rstrip("/")
        # A saved token goes only to the daemon that issued it.
        token = token or (saved.token if saved and saved.url == url else "")
        if not token:
            raise InvalidError(
                "not_logged_in",
                f"You are not logged in. Run `readroom login {url}`, or set READROOM_TOKEN.",
            )
        return cls(url, token)

    def save(self) -> None:
        _login_file().parent.mkdir(parents=True, exist_ok=True)
        with lazy.files.replacing(_login_file()) as file:
            file.write(json.dumps(vars(self)).encode())

    def call(self, method: str, path: str, body: object = None) -> Any:
        with self._response(method, path, body, "application/json") as response:
            return json.loads(response.read() or b"null")

    def follow(self, path: str, body: object, last: str, listener: Listener) -> Any:
        """Passes each event to `listener`, and returns the data of the one named `last`."""
        with closing(self._events(path, body)) as events:
            for name, data in events:
                if name == last:
                    return data
                listener(name, data)

    def _events(self, path: str, body: object) -> Generator[tuple[str, Any], None, None]:
        """Apart from `follow`, so that a fault in printing is not taken for the daemon's."""
        with self._response("POST", path, body, "text/event-stream") as response:
            name = ""
            for line in response:
                key, _, value = line.decode().partition(": ")
                if key == "event":
                    name = value.strip()
                elif key == "data" and name == "error":
                    raise _error(value)
                elif key == "data":
                    yield name, json.loads(value)
            raise ConnectionError("the reply broke off")

    @contextmanager
    def session(self, request: dict[str, Any], listener: Listener) -> Iterator[dict[str, Any]]:
        wanted = {key: value for key, value in request.items() if value is not None}
        session = self.follow("/sessions", wanted, "session", listener)
        try:
            yield session
        finally:
            with suppress(ReadroomError):  # It has ended already, or will once it is idle.
                self.call("DELETE", f"/sessions/{session['id']}?wait=false")

    @contextmanager
    def _response(
        self, method: str, path: str, body: object, accept: str
    ) -> Iterator[http.client.HTTPResponse]:
        if not (self.token.isascii() and self.token.isprintable()):
            raise InvalidError("invalid_token", "That is not a token. Copy it again.")
        headers = {
            "Authorization": f"Bearer {self.token}",
            "Accept": accept,
            "Content-Type": "application/json",
        }
        payload = None if body is None else json.dumps(body, ensure_ascii=False).encode()
        try:
            with closing(self._connection()) as connection:
                connection.request(method, f"/api/v1{path}", payload, headers)
                with connection.getresponse() as response:
                    if response.status >= 300:
                        raise _refusal(response)
                    yield response
        except (OSError, http.client.HTTPException, ValueError, LookupError, TypeError) as error:
            raise UnavailableError(
                "daemon_unreachable",
                f"No Readroom daemon answers at {self.url} ({error}). Check the URL, and that "
                "`readroom serve` is running there.",
            ) from None

    def _connection(self) -> http.client.HTTPConnection:
        parts = urlsplit(self.url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise InvalidError("invalid_url", f"The URL should look like {DEFAULT_URL}.")
        kind = (
            http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
        )
        return kind(parts.hostname, parts.port, timeout=SILENCE_SECONDS)


def _refusal(response: http.client.HTTPResponse) -> ReadroomError:
    try:
        return _error(response.read())
    except (ValueError, LookupError, TypeError):  # A proxy's page, or another program's.
        raise ValueError(f"the reply has status {response.status}") from None


def _error(body: bytes | str) -> ReadroomError:
    error = json.loads(body)["error"]
    return ReadroomError(error["code"], error["message"])


def saved_login() -> Client | None:
    try:
        return Client(**json.loads(_login_file().read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return None
