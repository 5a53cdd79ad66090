"""What every runtime must guarantee, as a program inside a running sandbox finds it."""

import asyncio
import json
import os
import secrets
import socket
from dataclasses import dataclass

import pytest

from readroom_daemon.runtimes import create_runtime
from readroom_daemon.settings import SandboxSettings
from readroom_sandbox.host.runtime import MAX_PROCESSES, Mount, Spec
from tests.support.repos import write_files

PRELUDE = """
import json, os, socket, sys
def fails(action):
    try:
        action()
    except (OSError, MemoryError):
        return True
    return False
"""


@dataclass(frozen=True)
class Program(Spec):
    source: str

    @property
    def command(self):
        return ["python3", "-c", f"{PRELUDE}{self.source}\nprint(json.dumps(found), flush=True)"]


@pytest.fixture(params=[pytest.param("docker", marks=pytest.mark.needs("docker"))])
async def inside(request, tmp_path):
    """Runs a program in a session's sandbox, and returns its variable `found`."""
    repo = write_files(tmp_path / "repo", {"open.txt": "anyone could write this"})
    repo.chmod(0o777)
    (repo / "open.txt").chmod(0o666)
    runtime = create_runtime(f"test-{secrets.token_hex(4)}", SandboxSettings(runtime=request.param))

    async def run(source):
        channel = await runtime.launch(Program("worker", (Mount(repo, "/repo"),), 256, 1, source))
        try:
            async with asyncio.timeout(60):
                return json.loads(await channel.receive() or "null")
        finally:
            await channel.remove()

    yield run
    await runtime.close()


async def test_it_can_read_its_mount_and_write_nowhere(inside):
    assert await inside("""
places = ["/repo/open.txt", "/repo/new", "/new", "/tmp/new", "/dev/new", "/dev/shm/new", "/etc/new"]
found = [open("/repo/open.txt").read(), [p for p in places if not fails(lambda: open(p, "w"))]]
""") == ["anyone could write this", []]


async def test_it_has_no_network(inside):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        assert await inside(f"""
names = [line.split(":")[0].strip() for line in open("/proc/net/dev") if ":" in line]
routes = open("/proc/net/route").readlines()[1:]
found = ["eth0" in names, routes, fails(lambda: socket.socket().connect({listener.getsockname()}))]
""") == [False, [], True]


async def test_it_is_not_root_and_cannot_gain_privileges(inside):
    assert await inside("""
status = dict(line.split(":", 1) for line in open("/proc/self/status"))
found = [os.getuid() != 0, int(status["CapEff"], 16), int(status["CapBnd"], 16),
         int(status["NoNewPrivs"]), fails(lambda: os.setuid(0))]
""") == [True, 0, 0, 1, True]


async def test_it_sees_nothing_of_the_host(inside, monkeypatch, tmp_path):
    monkeypatch.setenv("HOST_ONLY", "1")
    hidden = [str(tmp_path), os.getcwd() + "/pyproject.toml", "/bin/sh", "/var/run/docker.sock"]
    assert await inside(f"""
processes = [name for name in os.listdir("/proc") if name.isdigit()]
found = ["HOST_ONLY" in os.environ, [p for p in {hidden} if os.path.exists(p)], len(processes) < 4]
""") == [False, [], True]


async def test_its_memory_is_limited(inside):
    assert await inside("found = not fails(lambda: b'x' * 2**26)")
    assert not await inside("found = not fails(lambda: b'x' * 2**30)")


async def test_its_processes_are_limited(inside):
    started = await inside(f"""
import time
found = 0
while found <= {MAX_PROCESSES} and not fails(lambda: os.fork() or (time.sleep(60), os._exit(0))):
    found += 1
""")
    assert 0 < started <= MAX_PROCESSES
