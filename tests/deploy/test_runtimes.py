"""Choosing a runtime, and whole questions through each, as root and as an ordinary user."""

import json
import os
import shutil
import sys
import tomllib
from pathlib import Path
from shlex import quote

import pytest

from readroom_daemon.admin.sandbox_check import with_working_runtime
from readroom_daemon.core.errors import InvalidError, UnavailableError
from readroom_daemon.core.home import Home
from readroom_daemon.core.settings import SandboxSettings
from readroom_daemon.core.settings_file import load_settings
from tests.support import deployment as support
from tests.support.engine_proxy import fail_at_start
from tests.support.repos import SHOP, write_files

QUESTION = "What is the value of COOKIE_NAME?"
RUNTIMES = [
    pytest.param("docker", marks=pytest.mark.needs("docker")),
    pytest.param("bubblewrap", marks=pytest.mark.needs("bwrap")),
]
ORDINARY = 54321


@pytest.fixture
def fresh(deployment, monkeypatch):
    """Commands act on a home that does not exist yet. Returns its settings file."""
    monkeypatch.setenv("READROOM_HOME", str(deployment.folder / "fresh"))
    return deployment.folder / "fresh/readroom.toml"


@pytest.fixture
def no_engine(deployment, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{deployment.folder}/none")


def recorded(settings):
    return tomllib.loads(settings.read_text()).get("sandbox", {}).get("runtime")


def spoil(engine, fault):
    """Returns what the user should be told."""
    if fault == "no limits":
        engine.info = {"MemoryLimit": False}
        return "no memory controller"
    engine.on_create = lambda config: fail_at_start(config, "exec format error")
    return "exec format error"


def as_ordinary_user(needed, groups):
    """A command prefix. The user gets a private view in which it can reach the needed folders."""
    closed = {up for path in needed for up in path.parents if not up.stat().st_mode & 0o001}
    outermost = [folder for folder in closed if not closed & set(folder.parents)]
    # Not bubblewrap's `--bind / /`, which fails if the engine unmounts something meanwhile.
    steps = [f"exec {3 + index}<{quote(str(folder))}" for index, folder in enumerate(needed)]
    steps += [f"mount -t tmpfs -o mode=755 view {quote(str(up))}" for up in outermost]
    for index, folder in enumerate(needed):
        place = quote(str(folder))
        steps += [f"mkdir -p {place}", f"mount -c --bind /proc/self/fd/{3 + index} {place}"]
    script = "; ".join(["set -e", "umask 022", *steps, 'cd /; exec "$@"'])
    ids = f"--reuid={ORDINARY}", f"--regid={ORDINARY}", f"--groups={','.join(map(str, groups))}"
    return "unshare", "--mount", "sh", "-c", script, "sh", "setpriv", *ids


@pytest.mark.needs("docker")
async def test_init_chooses_docker_if_it_works(deployment, fresh):
    assert "run in docker" in (await deployment.cli("init")).stderr
    assert recorded(fresh) == "docker"


@pytest.mark.needs("bwrap")
async def test_init_falls_back_to_bubblewrap_once_it_is_there(
    deployment, fresh, no_engine, monkeypatch
):
    with monkeypatch.context() as without_programs:
        without_programs.setenv("PATH", str(deployment.folder))
        assert "install the bubblewrap package" in (await deployment.cli("init")).stderr
    assert recorded(fresh) is None
    assert "run in bubblewrap" in (await deployment.cli("init")).stderr
    assert recorded(fresh) == "bubblewrap"
    assert fresh.read_text().startswith("# Readroom's settings")


@pytest.mark.needs("docker", "bwrap")
@pytest.mark.parametrize("fault", ["no limits", "no start"])
async def test_init_passes_over_an_engine_that_answers_and_cannot_work(
    deployment, fresh, engine, fault
):
    cause = spoil(engine, fault)
    told = (await deployment.cli("init")).stderr
    assert cause in told
    assert "run in bubblewrap" in told
    assert recorded(fresh) == "bubblewrap"
    assert [path.name for path in fresh.parent.iterdir() if path.is_dir()] == []


@pytest.mark.needs("docker", "bwrap")
@pytest.mark.parametrize("fault", ["no limits", "no start"])
async def test_a_single_run_moves_on_from_an_engine_that_cannot_work(
    deployment, fresh, engine, fault
):
    cause, shop = spoil(engine, fault), write_files(deployment.folder / "shop", SHOP)
    asked = await deployment.cli("ask", "--json", "--path", shop, QUESTION)
    assert cause in asked.stderr
    assert json.loads(asked.stdout)["citations"][0]["path"] == "web/app.py"


@pytest.mark.needs("docker")
def test_a_single_run_starts_no_sandbox_but_its_own(engine, tmp_path):
    assert with_working_runtime(Home(tmp_path), SandboxSettings(), str, print) == "docker"
    assert engine.created == []


@pytest.mark.needs("docker")
def test_a_single_run_stays_with_a_runtime_that_works(tmp_path):
    tried = []

    def work(runtime):
        tried.append(runtime)
        raise UnavailableError("sandbox_unavailable", "This one ran out of memory.")

    with pytest.raises(UnavailableError, match="out of memory"):
        with_working_runtime(Home(tmp_path), SandboxSettings(), work, print)
    assert tried == ["docker"]


async def test_a_home_that_chose_docker_never_switches(deployment, no_engine):
    deployment.home.settings.write_text('[sandbox]\nruntime = "docker"\n')
    told = (await deployment.cli("init")).stderr
    assert "No Docker engine answers" in told
    assert ("bubblewrap" in told, recorded(deployment.home.settings)) == (False, "docker")
    served = await deployment.cli("serve")
    assert (served.returncode, "No Docker engine answers" in served.stderr) == (1, True)


def test_bubblewrap_does_not_ignore_an_oci_runtime(tmp_path):
    chosen = {"READROOM_SANDBOX__RUNTIME": "bubblewrap", "READROOM_SANDBOX__OCI_RUNTIME": "runsc"}
    with pytest.raises(InvalidError, match='must be "docker"'):
        load_settings(tmp_path / "none", chosen)


@pytest.mark.needs("bwrap")
async def test_a_bubblewrap_that_cannot_work_is_explained(deployment, monkeypatch):
    broken = write_files(deployment.folder / "bin", {"bwrap": "#!/bin/sh\necho denied >&2; exit 1"})
    (broken / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", f"{broken}:{os.environ['PATH']}")
    deployment.configure(sandbox__runtime="bubblewrap")
    assert "user namespaces. (denied)" in (await deployment.cli("serve")).stderr


@pytest.mark.parametrize("runtime", RUNTIMES)
async def test_a_daemon_answers_with_a_source(deployment, runtime):
    deployment.stock()
    await deployment.start(sandbox__runtime=runtime)
    answer = await deployment.alice.ask(await deployment.alice.open(), QUESTION)
    assert answer.body["citations"][0]["path"] == "web/app.py"


@pytest.mark.needs("root", "bwrap", "setpriv", "unshare")
@pytest.mark.parametrize("runtime", RUNTIMES)
async def test_an_ordinary_user_gets_an_answer_from_the_runtime_open_to_them(
    deployment, runtime, monkeypatch, pytestconfig
):
    own = deployment.folder / "own"
    write_files(own / "shop", SHOP)
    for path in (own, *own.rglob("*")):
        shutil.chown(path, ORDINARY, ORDINARY)
    for name in ("READROOM_HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "HOME"):
        monkeypatch.setenv(name, str(own / name))
    groups = [ORDINARY]
    if runtime == "docker":
        socket = os.environ.get("DOCKER_HOST", "/var/run/docker.sock").removeprefix("unix://")
        groups.append(os.stat(socket).st_gid)
    else:
        monkeypatch.setenv("DOCKER_HOST", f"unix://{own}/none")
    needed = [Path(sys.base_prefix), Path(sys.prefix), pytestconfig.rootpath, own]
    monkeypatch.setattr(support, "READROOM", (*as_ordinary_user(needed, groups), *support.READROOM))
    asked = await deployment.cli("ask", "--json", "--path", own / "shop", QUESTION)
    assert f"run in {runtime}" in asked.stderr
    assert asked.returncode == 0, asked.stderr
    assert json.loads(asked.stdout)["citations"][0]["path"] == "web/app.py"
    assert {path.lstat().st_uid for path in own.rglob("app.py")} == {ORDINARY}
