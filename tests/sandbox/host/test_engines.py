"""Other kinds of engine, imitated by a proxy in front of the real one."""

import os
import secrets
from contextlib import closing
from dataclasses import replace
from pathlib import PurePosixPath

import pytest

from readroom_daemon.admin.sandbox_check import check_runtime
from readroom_daemon.core.errors import UnavailableError
from readroom_daemon.core.home import Home
from readroom_daemon.core.settings import SandboxSettings
from readroom_daemon.sessions.runtimes import create_runtime
from readroom_sandbox.host import container
from readroom_sandbox.host.engine import connect
from readroom_sandbox.host.engine_paths import EnginePaths
from readroom_sandbox.host.runtime import Mount, SandboxError, Spec
from readroom_sandbox.host.sandbox import running
from tests.support.engine_proxy import RefusalError, fail_at_start
from tests.support.guests import found_by

pytestmark = pytest.mark.needs("docker")

DOCKER = SandboxSettings(runtime="docker")
BUILDER = Spec("builder", (), 256, 1)
EVERY_PROCESS_HAS_NO_NEW_PRIVS = """
processes = [name for name in os.listdir("/proc") if name.isdigit()]
found = all("NoNewPrivs:\\t1" in open(f"/proc/{name}/status").read() for name in processes)
"""


@pytest.fixture
async def runtime(engine):
    made = create_runtime(f"test-{secrets.token_hex(4)}", DOCKER)
    yield made
    await made.close()


@pytest.fixture
def check(engine, tmp_path):
    """Builds and searches a snapshot."""
    return lambda: check_runtime(Home(tmp_path), DOCKER)


@pytest.fixture
def rootless(engine, tmp_path):
    engine.info = {"SecurityOptions": ["name=rootless"]}
    connected = connect(None, None, tmp_path)
    with closing(connected.api):
        yield connected


def settings_for(engine, spec):
    return container.config(
        engine, spec, labels={}, oci_runtime=None, guest_sets_no_new_privileges=False
    )


@pytest.mark.needs("root")
@pytest.mark.parametrize("info", [{"SecurityOptions": ["name=rootless"]}, {"Rootless": True}])
async def test_a_root_daemons_builder_writes_its_staging_on_a_rootless_engine(engine, check, info):
    engine.info = info
    assert "rootless" in await check()
    assert {config["User"] for config in engine.created} == {"65534:65534"}


def test_beside_a_rootless_engine_a_guest_is_its_root_and_cannot_write_dev(rootless, monkeypatch):
    monkeypatch.setattr(os, "getuid", lambda: 1000)
    config = settings_for(replace(rootless, paths=EnginePaths()), BUILDER)
    assert (config["User"], config["HostConfig"]["CapDrop"]) == ("0:0", ["ALL"])
    assert "ro" in config["HostConfig"]["Tmpfs"]["/dev"].split(",")


def test_inside_a_rootless_engine_a_guest_has_the_daemons_ids(rootless, monkeypatch):
    monkeypatch.setattr(os, "getuid", lambda: 1000)
    monkeypatch.setattr(os, "getgid", lambda: 100)
    inside = replace(rootless, paths=EnginePaths({PurePosixPath("/data"): "/volume"}))
    assert settings_for(inside, BUILDER)["User"] == "1000:100"


async def test_a_missing_cpu_controller_is_told_and_not_fatal(engine, check):
    engine.info = {"CpuCfsQuota": False, "CpuCfsPeriod": False, "CPUShares": False}
    assert "sandbox.cpus not applied" in await check()
    asked = {key for config in engine.created for key in config["HostConfig"]}
    assert asked & {"NanoCpus", "CpuShares", "Memory", "PidsLimit"} == {"Memory", "PidsLimit"}


@pytest.mark.parametrize(("lacking", "named"), [("MemoryLimit", "memory"), ("PidsLimit", "pids")])
async def test_a_missing_memory_or_pids_controller_is_refused(engine, runtime, lacking, named):
    engine.info = {lacking: False}
    with pytest.raises(SandboxError, match=f"no {named} controller.*bubblewrap"):
        await runtime.prepare()


@pytest.mark.parametrize(("dropped", "named"), [("Memory", "memory"), ("PidsLimit", "pids")])
async def test_a_limit_that_the_engine_drops_in_silence_is_noticed(engine, check, dropped, named):
    engine.on_create = lambda config: config["HostConfig"].update({dropped: 0, "MemorySwap": 0})
    with pytest.raises(UnavailableError, match=f"no {named} controller"):
        await check()


async def test_with_selinux_snapshots_get_the_label_that_containers_share(engine, check):
    engine.info = {"SecurityOptions": ["name=selinux"]}
    assert "SELinux" in await check()
    hosts = [config["HostConfig"] for config in engine.created]
    binds = [bind.partition(":")[2] for host in hosts for bind in host["Binds"]]
    assert binds == ["/staging:rw,z", "/repo:ro,z", "/index:ro,z"]
    assert not any(host.get("Mounts") for host in hosts)


@pytest.mark.parametrize(("name", "cause"), [("gone", "no such folder"), ("a:b", "with no `:`")])
async def test_with_selinux_a_folder_that_cannot_be_mounted_is_named(
    engine, runtime, tmp_path, name, cause
):
    engine.info = {"SecurityOptions": ["name=selinux"]}
    (tmp_path / "a:b").mkdir()
    with pytest.raises(SandboxError, match=cause):
        await runtime.launch(Spec("worker", (Mount(tmp_path / name, "/repo"),), 256, 1))
    assert not (tmp_path / "gone").exists()


def refuse(_):
    raise RefusalError("no-new-privileges is not supported")


def die(config):
    fail_at_start(config, "exec /sbin/docker-init: operation not permitted")


@pytest.mark.parametrize("fail", [refuse, die])
async def test_where_the_engine_cannot_forbid_new_privileges_the_guest_does(engine, runtime, fail):
    engine.on_create = lambda config: config["HostConfig"]["SecurityOpt"] and fail(config)
    async with running(runtime, BUILDER) as sandbox:
        assert sandbox.alive
    before = len(engine.created)
    assert await found_by(runtime, EVERY_PROCESS_HAS_NO_NEW_PRIVS)
    assert len(engine.created) == before + 1


async def test_a_sound_engine_forbids_new_privileges_itself_and_needs_no_trial(engine, check):
    await check()
    options = [config["HostConfig"]["SecurityOpt"] for config in engine.created]
    assert options == [["no-new-privileges"]] * 2


async def test_when_no_sandbox_starts_the_error_says_what_one_printed(engine, check):
    engine.on_create = lambda config: fail_at_start(config, "libfoo.so: cannot open")
    with pytest.raises(UnavailableError, match=r"cannot start: libfoo\.so: cannot open"):
        await check()


async def test_what_a_guest_with_files_printed_is_never_shown(engine, check):
    engine.on_create = lambda c: c["HostConfig"]["Mounts"] and fail_at_start(c, "a line of a file")
    with pytest.raises(UnavailableError, match="The sandbox stopped"):
        await check()


async def test_on_podman_the_guest_refuses_itself_what_the_engine_allows(engine, runtime):
    engine.info = {"BuildahVersion": "1.28.2"}
    engine.on_create = lambda c: c["HostConfig"]["SecurityOpt"].append("seccomp=unconfined")
    source = """
import ctypes, threading
libc, new_user_namespace = ctypes.CDLL(None), 0x10000000
keyctl, clone = {"x86_64": (250, 56), "aarch64": (219, 220)}[os.uname().machine]
found = [libc.syscall(keyctl, 0, -2, 1), libc.unshare(new_user_namespace),
         libc.syscall(clone, new_user_namespace, 0, 0, 0, 0), fails(lambda: open("/tmp/new", "w"))]
threading.Thread().start()
"""
    assert await found_by(runtime, source) == [-1, -1, -1, True]
