"""The wheel and what goes with it. `scripts/check-install` installs it for real."""

import ast
import json
import os
import subprocess
import sys
import zipfile
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from readroom_sandbox.host.rootfs import GUEST_DISTRIBUTIONS
from tests.support.repos import write_files

PACKAGES = ("daemon/readroom_daemon", "sandbox/readroom_sandbox", "policies/readroom_policies")
READROOM = Path(sys.executable).with_name("readroom")


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory, pytestconfig):
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder]
    subprocess.run(build, cwd=pytestconfig.rootpath, check=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "site")
    return folder / "site"


def installed_with(distribution, extras=()):
    """The names of all that installing it brings."""
    names = set()
    for needed in map(Requirement, distribution.requires or []):
        if not needed.marker or any(needed.marker.evaluate({"extra": e}) for e in ("", *extras)):
            names.add(canonicalize_name(needed.name))
            names |= installed_with(metadata.distribution(needed.name), needed.extras)
    return names


def imported_by(source):
    for node in ast.walk(ast.parse(source.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


def test_the_wheel_holds_every_file_of_the_packages(unpacked, pytestconfig):
    sources = {
        path.relative_to((pytestconfig.rootpath / package).parent)
        for package in PACKAGES
        for path in (pytestconfig.rootpath / package).rglob("[!.]*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert {".py", ".sql"} <= {path.suffix for path in sources}
    assert [path for path in sources if not (unpacked / path).exists()] == []


def test_the_wheel_brings_all_that_the_daemon_and_its_guests_need(unpacked):
    brought = installed_with(metadata.Distribution.at(next(unpacked.glob("*.dist-info"))))
    modules = {name for source in unpacked.rglob("*.py") for name in imported_by(source)}
    outside = {m for m in modules - sys.stdlib_module_names if not (unpacked / m).exists()}
    owners = metadata.packages_distributions()
    lacking = [m for m in outside if not brought & set(map(canonicalize_name, owners.get(m, [])))]
    assert (lacking, set(map(canonicalize_name, GUEST_DISTRIBUTIONS)) - brought) == ([], set())


async def test_the_wheel_answers_outside_the_checkout(unpacked, deployment, monkeypatch):
    monkeypatch.chdir(deployment.folder)
    monkeypatch.setenv("PYTHONPATH", str(unpacked))
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    deployment.stock()
    await deployment.spawn()
    asked = await deployment.cli("ask", "--json", "shop", "COOKIE_NAME?", user=deployment.alice)
    assert json.loads(asked.stdout)["citations"][0]["path"] == "web/app.py"
    assert list(unpacked.glob("readroom_daemon/server/__pycache__/listening.*")), (
        "it ran other code"
    )


def test_version_names_the_installed_release():
    printed = subprocess.check_output([READROOM, "--version"], text=True)
    assert printed == f"readroom {metadata.version('readroom')}\n"


@pytest.mark.needs("bash")
def test_bash_completes_a_command():
    script = """
eval "$(readroom completion bash)"
COMP_WORDS=(readroom token cr) COMP_CWORD=2
_readroom_completion readroom
echo "${COMPREPLY[@]}"
"""
    environment = os.environ | {"PATH": f"{READROOM.parent}:{os.environ['PATH']}"}
    assert subprocess.check_output(["bash", "-c", script], env=environment) == b"create\n"


@pytest.mark.needs("systemd-analyze")
def test_systemd_accepts_the_unit(tmp_path, pytestconfig):
    unit = (pytestconfig.rootpath / "deploy/readroom.service").read_text()
    here = unit.replace("/opt/readroom/bin/readroom", str(READROOM))
    write_files(tmp_path, {"readroom.service": here})
    verify = ["systemd-analyze", "verify", "--recursive-errors=no", tmp_path / "readroom.service"]
    checked = subprocess.run(verify, capture_output=True, text=True)
    assert (checked.returncode, checked.stderr) == (0, "")
