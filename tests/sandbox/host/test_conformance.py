"""What every runtime must guarantee, as a program inside a running sandbox finds it."""

import asyncio
import os
import secrets
import socket
import sys

import pytest

from readroom_sandbox.host.runtime import MAX_PROCESSES, Mount, SandboxError, Spec, guest_ids
from readroom_sandbox.host.sandbox import Sandbox
from tests.support.clock import LONG_SECONDS
from tests.support.deployment import eventually
from tests.support.guests import Program, found_by, guests_marked, reported
from tests.support.repos import write_files

FORK_TO_THE_LIMIT = f"""
import signal
found = 0
while found <= {MAX_PROCESSES} and not fails(lambda: os.fork() or (signal.pause(), os._exit(0))):
    found += 1
"""
# The real guest, with a role that stops dead before it reads a call.
HUNG_GUEST = """
import signal, types
from readroom_sandbox.guest.__main__ import main
def handlers():
    report("hanging")
    os.kill(os.getpid(), signal.SIGSTOP)
sys.modules["readroom_sandbox.guest.hung"] = types.SimpleNamespace(handlers=handlers)
main("hung")
"""
DOOMED_DAEMON = """
import asyncio, sys
from readroom_daemon.sessions.runtimes import create_runtime
from readroom_daemon.core.settings import SandboxSettings
from tests.support.guests import Program, reported
async def main():
    runtime = create_runtime("doomed", SandboxSettings(runtime=sys.argv[1]))
    channel = await runtime.launch(Program("worker", (), 256, 1, sys.stdin.read()))
    print(await reported(channel), flush=True)
    await asyncio.sleep(120)
asyncio.run(main())
"""


@pytest.fixture
def marker():
    return f"# {secrets.token_hex(8)}"


@pytest.fixture
def repo(tmp_path):
    folder = write_files(tmp_path / "repo", {"open.txt": "anyone could write this"})
    folder.chmod(0o777)
    (folder / "open.txt").chmod(0o666)
    return folder


@pytest.fixture
def inside(runtime, repo):
    """Runs a program in a session's sandbox, and returns its variable `found`."""
    return lambda source: found_by(runtime, source, (Mount(repo, "/repo"),))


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


async def test_it_is_not_root_and_cannot_gain_privileges(runtime, inside):
    # A rootless engine's id 0 is the ordinary user who runs it.
    own_id = 0 if "rootless" in await runtime.prepare() and os.getuid() else guest_ids()[0]
    assert await inside("""
status = dict(line.split(":", 1) for line in open("/proc/self/status"))
found = [os.getuid(), int(status["CapEff"], 16), int(status["CapBnd"], 16),
         int(status["NoNewPrivs"]), fails(lambda: os.setuid(1))]
""") == [own_id, 0, 0, 1, True]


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


async def test_it_can_map_an_index_far_larger_than_its_memory(inside, repo):
    with (repo / "index").open("wb") as index:
        index.truncate(2**32)
    (repo / "index").chmod(0o644)
    assert await inside("""
import mmap
index = mmap.mmap(os.open("/repo/index", os.O_RDONLY), 0, access=mmap.ACCESS_READ)
found = [len(index), index[-1]]
""") == [2**32, 0]


async def test_its_processes_are_limited_apart_from_any_other_sandbox(runtime, inside):
    crowded = Program("worker", (), 256, 1, f"{FORK_TO_THE_LIMIT}report(found); signal.pause()")
    channel = await runtime.launch(crowded)
    try:
        assert MAX_PROCESSES / 2 < await reported(channel) <= MAX_PROCESSES
        assert await inside("found = not fails(lambda: os.fork() or os._exit(0))")
    finally:
        await channel.remove()


async def test_it_cannot_use_keyrings_or_make_namespaces(inside):
    assert await inside("""
import ctypes
libc = ctypes.CDLL(None)
keyctl = {"x86_64": 250, "aarch64": 219}[os.uname().machine]
own_keyring, new_user_namespace = (0, -2, 1), 0x10000000
found = [libc.syscall(keyctl, *own_keyring), libc.unshare(new_user_namespace)]
""") == [-1, -1]


async def test_a_builder_writes_only_to_its_staging_folder_and_its_scratch(runtime, repo):
    source = """
places = ["/staging/new", "/tmp/new", "/dev/shm/new", "/new", "/opt/new", "/dev/new"]
found = [p for p in places if not fails(lambda: open(p, "w"))]
found.append(fails(lambda: open("/tmp/big", "wb").write(bytes(2**27))))
"""
    found = await found_by(runtime, source, (Mount(repo, "/staging", writable=True),), "builder")
    assert found == ["/staging/new", "/tmp/new", "/dev/shm/new", True]
    assert (repo / "new").stat().st_uid == guest_ids()[0]


async def test_it_is_not_root_on_the_host_and_removal_is_safe_to_repeat(runtime, marker):
    source = f"{marker}\nos.fork() and report(True)\nwhile True: time.sleep(0.1); report(1)"
    channel = await runtime.launch(Program("worker", (), 256, 1, source))
    try:
        assert await channel.receive()
        guests = guests_marked(marker)
    finally:
        await asyncio.gather(channel.remove(), channel.remove())
    assert [set(guest["Uid"]) for guest in guests] == [{str(guest_ids()[0])}] * 2
    assert not any("0" in guest["Gid"] + guest["Groups"] for guest in guests)
    assert not guests_marked(marker)
    await channel.remove()


async def test_one_that_floods_its_output_and_reads_nothing_is_still_removed(runtime, marker):
    source = f"{marker}\nwhile True: os.write(1, bytes(2**16))"
    channel = await runtime.launch(Program("worker", (), 256, 1, source))
    assert await channel.receive()
    with pytest.raises(TimeoutError):  # It never reads, so no wait is too short.
        await asyncio.wait_for(channel.send(bytes(2**24)), 0.3)
    await asyncio.wait_for(channel.remove(), LONG_SECONDS)
    assert not guests_marked(marker)


async def test_a_cancelled_launch_leaves_nothing(runtime, marker):
    await runtime.prepare()
    program = Program("worker", (), 256, 1, f"{marker}\ntime.sleep(60)")
    launching = asyncio.create_task(runtime.launch(program))
    await asyncio.sleep(0)
    launching.cancel()
    with pytest.raises(asyncio.CancelledError):
        await launching
    assert not guests_marked(marker)


async def test_a_missing_mount_is_an_error(runtime, tmp_path):
    with pytest.raises(SandboxError):
        await Sandbox.start(runtime, Spec("builder", (Mount(tmp_path / "gone", "/repo"),), 256, 1))


async def test_it_ends_with_a_killed_daemon_even_when_hung(runtime_name, marker, pytestconfig):
    pipe = asyncio.subprocess.PIPE
    command = sys.executable, "-c", DOOMED_DAEMON, runtime_name
    daemon = await asyncio.create_subprocess_exec(
        *command, stdin=pipe, stdout=pipe, cwd=pytestconfig.rootpath
    )
    try:
        daemon.stdin.write(f"{marker}{HUNG_GUEST}".encode())
        daemon.stdin.close()
        assert await daemon.stdout.readline() == b"hanging\n"
        await eventually(lambda: any(each["State"][0] == "T" for each in guests_marked(marker)))
    finally:
        daemon.kill()
        await daemon.wait()
    await eventually(lambda: not guests_marked(marker))
