"""A whole Readroom for one test: a home, real sandboxes and real HTTP."""

import asyncio
import functools
import gc
import json
import os
import signal
import subprocess
import sys
import warnings
from contextlib import AsyncExitStack, closing
from dataclasses import dataclass

import aiohttp
import docker
import pytest

from readroom_daemon.admin.installation import initialize, opened, record_runtime
from readroom_daemon.app import running_app
from readroom_daemon.audit.actions import Actor
from readroom_daemon.core.home import Home
from readroom_daemon.core.settings import SandboxSettings
from readroom_daemon.server.listening import listening
from readroom_daemon.sessions.runtimes import choose_runtime
from readroom_policies.schema import Repo
from tests.support.clock import LONG_SECONDS
from tests.support.repos import SHOP, commit

READROOM = (sys.executable, "-m", "readroom_daemon")


@functools.cache
def usual_runtime():
    """Docker if it answers, else bubblewrap, else None."""
    # The Docker SDK leaves its socket to the collector when it cannot connect.
    with warnings.catch_warnings(action="ignore", category=ResourceWarning):
        chosen = choose_runtime(SandboxSettings())
        gc.collect()
    return chosen


async def eventually(condition, seconds=LONG_SECONDS):
    async with asyncio.timeout(seconds):
        while not (outcome := await asyncio.to_thread(condition)):  # noqa: ASYNC110 - nothing to wait on
            await asyncio.sleep(0.05)
    return outcome


@dataclass
class Response:
    status: int
    headers: object
    body: object

    @property
    def refusal(self):
        return self.status, self.body["error"]["code"]


class User:
    def __init__(self, deployment, name, token):
        self.name, self.token, self._deployment = name, token.token, deployment
        self.token_id = token.id

    def send(self, method, path, body=None, headers=(), **options):
        path = path if path.startswith("/") else f"/api/v1/{path}"
        headers = {"Authorization": f"Bearer {self.token}", **dict(headers)}
        url = self._deployment.url + path
        return self._deployment.http.request(method, url, json=body, headers=headers, **options)

    async def request(self, method, path, body=None, **options):
        async with self.send(method, path, body, **options) as response:
            return Response(
                response.status, response.headers, await response.json(content_type=None)
            )

    async def events(self, path, body):
        async with self.send("POST", path, body, {"Accept": "text/event-stream"}) as response:
            assert response.content_type == "text/event-stream", await response.text()
            async for line in response.content:
                if line.startswith(b"event: "):
                    data = await response.content.readline()
                    yield line[7:].strip().decode(), json.loads(data[6:])

    async def open(self, repo="shop", **request):
        """Returns the session's id."""
        response = await self.request("POST", "sessions", {"repo": repo, **request})
        assert response.status == 201, response.body
        return response.body["id"]

    async def tool(self, session, tool, /, **arguments):
        return await self.request("POST", f"sessions/{session}/tools/{tool}", arguments)

    async def ask(self, session, question):
        return await self.request("POST", f"sessions/{session}/questions", {"question": question})


class Deployment:
    def __init__(self, folder, monkeypatch, ollama_url):
        self.folder, self._monkeypatch = folder, monkeypatch
        self.home = Home(folder / "home")
        self.log = folder / "daemon.log"
        self.users = {}
        self._stack, self._running = AsyncExitStack(), AsyncExitStack()
        monkeypatch.setenv("READROOM_HOME", str(self.home.root))
        monkeypatch.setenv("XDG_CONFIG_HOME", str(folder / "config"))
        monkeypatch.setenv("OLLAMA_HOST", ollama_url)
        self.configure(server__listen="127.0.0.1:0", sandbox__spares=0)

    async def __aenter__(self):
        initialize(self.home)
        record_runtime(self.home, usual_runtime())
        self.installation = self._stack.enter_context(opened(self.home))
        self.warnings = []
        self.store = self.installation.store
        self.act_as(Actor(os_user="test"))
        self.http = await self._stack.enter_async_context(aiohttp.ClientSession())
        return self

    async def __aexit__(self, *_):
        async with self._stack:
            await self.stop()

    def __getattr__(self, name):
        """`deployment.alice` is that user."""
        try:
            return self.__dict__["users"][name]
        except KeyError:
            raise AttributeError(name) from None

    @functools.cached_property
    def docker(self):
        """Only a test that inspects containers needs the engine."""
        if usual_runtime() != "docker":
            pytest.skip("no Docker engine answers")
        return self._stack.enter_context(closing(docker.from_env()))

    def act_as(self, actor):
        self.accounts = self.installation.account_editor(actor, self.warnings.append)
        self.policy = self.installation.policy_editor(actor, self.warnings.append)

    def configure(self, **settings):
        """Takes `limits__turns=2`, for the next daemon."""
        for name, value in settings.items():
            self._monkeypatch.setenv(f"READROOM_{name.upper()}", str(value))

    def add_user(self, name, role="member"):
        self.accounts.add_user(name, role)
        self.users[name] = User(self, name, self.accounts.create_token(name))
        return self.users[name]

    def add_repo(self, name, files):
        commit(self.folder / name, files)
        self.policy.add_repo(name, Repo(source=str(self.folder / name)))
        return self.folder / name

    def grant(self, user, repo="shop", paths=(), exclude=(), history=False):
        self.policy.grant(user, repo, paths, exclude, history)

    def extend_policy(self, text):
        self.home.policy.write_text(f"{self.home.policy.read_text()}\n{text}\n")

    def stock(self, files=SHOP):
        self.source = self.add_repo("shop", files)
        self.add_user("alice")
        self.add_user("bob")
        self.grant("alice")

    async def start(self, **settings):
        """Serves in this process."""
        self.configure(**settings)
        installation = self._running.enter_context(opened(self.home))
        self.app = await self._running.enter_async_context(running_app(installation))
        port = await self._running.enter_async_context(listening(self.app))
        self.url = f"http://127.0.0.1:{port}"

    async def spawn(self, **settings):
        """Serves with `readroom serve`, whose output goes to `self.log`."""
        self.configure(**settings)
        with self.log.open("wb") as log:
            self.process = await asyncio.create_subprocess_exec(
                *READROOM, "serve", stdout=log, stderr=log
            )
        self._running.push_async_callback(self.kill, signal.SIGTERM)
        self.url = f"http://127.0.0.1:{await eventually(self._logged_port, 120)}"

    async def kill(self, how=signal.SIGKILL):
        if self.process.returncode is None:
            self.process.send_signal(how)
        return await self.process.wait()

    async def stop(self):
        await self._running.aclose()

    async def cli(self, *arguments, user=None, stdin=None):
        login = {"READROOM_URL": self.url, "READROOM_TOKEN": user.token} if user else {}
        return await asyncio.to_thread(
            subprocess.run,
            [*READROOM, *map(str, arguments)],
            env=os.environ | login,
            input=stdin or "",
            capture_output=True,
            timeout=120,
            text=True,
        )

    def containers(self):
        mine = {"label": f"readroom.instance={self.home.instance.read_text()}"}
        return self.docker.containers.list(all=True, filters=mine, ignore_removed=True)

    def audit(self, event=None):
        files = sorted(self.home.audit.glob("*.jsonl"))
        # The daemon may be half way through a last line.
        lines = [line for file in files for line in file.read_bytes().split(b"\n")[:-1]]
        records = [json.loads(line) for line in lines]
        return [record for record in records if event in (None, record["event"])]

    def _logged_port(self):
        text = self.log.read_text()
        assert self.process.returncode is None, text
        lines = [line for line in text.splitlines(True) if "daemon.listening" in line]
        return lines and lines[0].endswith("\n") and json.loads(lines[0])["port"]
