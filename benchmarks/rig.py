"""What the end-to-end benchmarks share: a real daemon on a passing home, and a stopwatch."""

import http.client
import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

import docker
from aiohttp.test_utils import unused_port

from readroom_daemon.accounts.editor import AccountEditor
from readroom_daemon.admin.installation import initialize, opened
from readroom_daemon.admin.policy_editor import PolicyEditor
from readroom_daemon.audit.actions import Actor
from readroom_daemon.core.home import Home
from readroom_policies.schema import Repo

READROOM = str(Path(sys.executable).with_name("readroom"))


def milliseconds(action: Callable[[], object], repeats: int = 1) -> float:
    """The median."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        action()
        times.append((time.perf_counter() - started) * 1000)
    return statistics.median(times)


def read_questions(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def git(directory: Path, *arguments: str, stdin: str = "") -> str:
    identity = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid")
    command = ["git", f"--git-dir={directory}", *identity, "-c", "gc.auto=0", *arguments]
    return subprocess.check_output(
        command, input=stdin, text=True, stderr=subprocess.DEVNULL
    ).strip()


class Api:
    """One user's kept-alive connection."""

    def __init__(self, port: int, token: str) -> None:
        self.token = token
        self._connection = http.client.HTTPConnection("127.0.0.1", port)

    def call(self, method: str, path: str, body: object = None) -> Any:
        payload = None if body is None else json.dumps(body).encode()
        headers = {"Authorization": f"Bearer {self.token}"}
        self._connection.request(method, urljoin("/api/v1/", path), payload, headers)
        response = self._connection.getresponse()
        reply = json.loads(response.read() or b"null")
        if response.status >= 300:
            raise RuntimeError(f"{method} {path}: {reply}")
        return reply

    def open(self, repo: str) -> str:
        return str(self.call("POST", "sessions", {"repo": repo})["id"])

    def close(self, session: str) -> None:
        self.call("DELETE", f"sessions/{session}")

    @contextmanager
    def session(self, repo: str) -> Iterator[str]:
        session = self.open(repo)
        yield session
        self.close(session)

    def tool(self, session: str, tool: str, **arguments: object) -> Any:
        return self.call("POST", f"sessions/{session}/tools/{tool}", arguments)

    def ask(self, session: str, question: str) -> Any:
        return self.call("POST", f"sessions/{session}/questions", {"question": question})


@dataclass
class Peak:
    """Private memory, in MiB."""

    daemon: float = 0
    sandboxes: float = 0


@dataclass
class Rig:
    home: Home
    accounts: AccountEditor
    policy: PolicyEditor
    port: int
    pid: int = 0

    def add_repo(self, name: str, corpus: Path) -> Path:
        """Commits a corpus to a bare repository, leaving the corpus as it is."""
        bare = self.home.root.parent / f"{name}.git"
        git(bare, "init", "--bare")
        git(bare, f"--work-tree={corpus}", "add", "--all", "--force")
        git(bare, f"--work-tree={corpus}", "commit", "--quiet", "--message", "Import")
        self.policy.add_repo(name, Repo(source=str(bare)))
        return bare

    def add_user(self, name: str, *repos: str) -> Api:
        self.accounts.add_user(name, "member")
        for repo in repos:
            self.policy.grant(name, repo, (), (), history=False)
        return Api(self.port, self.accounts.create_token(name).token)

    def environment(self, **settings: object) -> dict[str, str]:
        settings = {"home": self.home.root, "server__listen": f"127.0.0.1:{self.port}", **settings}
        return os.environ | {f"READROOM_{name.upper()}": str(v) for name, v in settings.items()}

    @contextmanager
    def serving(self, ollama: str | None = None, **settings: object) -> Iterator[None]:
        environment = self.environment(**settings) | ({"OLLAMA_HOST": ollama} if ollama else {})
        with (
            (self.home.root.parent / "daemon.log").open("w") as log,
            subprocess.Popen([READROOM, "serve"], env=environment, stderr=log) as daemon,
        ):
            self.pid = daemon.pid
            try:
                while not _accepts(self.port):
                    if daemon.poll() is not None:
                        raise RuntimeError(Path(log.name).read_text())
                    time.sleep(0.05)
                yield
            finally:
                daemon.terminate()

    def records(self, event: str) -> list[dict[str, Any]]:
        files = sorted(self.home.audit.glob("*.jsonl"))
        records = (json.loads(line) for file in files for line in file.read_bytes().splitlines())
        return [record for record in records if record["event"] == event]

    def containers(self) -> list[dict[str, Any]]:
        mine = {"label": f"readroom.instance={self.home.instance.read_text()}"}
        with closing(docker.from_env()) as engine:
            return list(engine.api.containers(all=True, filters=mine))

    @contextmanager
    def watching_memory(self, every_seconds: float = 0.2) -> Iterator[Peak]:
        peak, done = Peak(), threading.Event()

        def watch() -> None:
            finished = False
            while not finished:
                finished = done.wait(every_seconds)
                peak.daemon = max(peak.daemon, private_mebibytes(self.pid))
                peak.sandboxes = max(peak.sandboxes, self.sandbox_mebibytes())

        (watcher := threading.Thread(target=watch)).start()
        try:
            yield peak
        finally:
            done.set()
            watcher.join()

    def sandbox_mebibytes(self) -> float:
        """The private memory of every process in this daemon's containers."""
        ids = [container["Id"] for container in self.containers()]
        total = 0.0
        for process in Path("/proc").glob("[0-9]*"):
            try:
                if any(each in (process / "cgroup").read_text() for each in ids):
                    total += private_mebibytes(int(process.name))
            except OSError:  # It has just exited.
                continue
        return total


def private_mebibytes(pid: int) -> float:
    lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith("Pss_Anon")) / 1024


@contextmanager
def rigged() -> Iterator[Rig]:
    with ExitStack() as stack:
        home = Home(Path(stack.enter_context(tempfile.TemporaryDirectory())) / "home")
        initialize(home)
        installation = stack.enter_context(opened(home))
        accounts = installation.account_editor(Actor(), print)
        policy = installation.policy_editor(Actor(), print)
        yield Rig(home, accounts, policy, unused_port())


def _accepts(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
