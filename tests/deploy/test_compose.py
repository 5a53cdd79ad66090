"""What the Compose file promises. `scripts/check-stack` runs the whole stack."""

import json
import os
import re
import subprocess

import pytest
import yaml

from readroom_daemon.core.settings_file import load_settings
from tests.support.repos import write_files

FAKE_OLLAMA = """\
#!/bin/sh
case $1 in
  serve) exec sleep 60 ;;
  show) [ "$2" = present ] ;;
  pull) echo "pulling $2"; [ "$2" = absent ] ;;
esac
"""


@pytest.fixture
def stack(pytestconfig):
    """The file as Compose reads it when no variable is set."""
    text = (pytestconfig.rootpath / "docker-compose.yml").read_text()
    while "${" in text:
        text, count = re.subn(r"\$\{\w+:-([^${}]*)\}", r"\1", text)
        assert count, "a variable has no default"
    return yaml.safe_load(text)


def test_only_the_daemon_is_published_and_only_on_loopback(stack):
    ports = {name: each["ports"] for name, each in stack["services"].items() if "ports" in each}
    assert ports == {"readroom": ["127.0.0.1:8750:8750"]}


def test_the_ollama_that_sees_code_has_no_route_out(stack):
    (network,) = stack["services"]["ollama"]["networks"]
    assert stack["networks"][network]["internal"]
    members = {name for name, each in stack["services"].items() if network in each["networks"]}
    assert members == {"ollama", "readroom"}


def test_only_the_daemon_holds_the_data_and_the_socket(stack):
    for held in ("data:", "docker.sock"):
        holders = [name for name, s in stack["services"].items() if held in str(s["volumes"])]
        assert holders == ["readroom"]


def test_the_engines_socket_can_be_anywhere(pytestconfig):
    services = yaml.safe_load((pytestconfig.rootpath / "docker-compose.yml").read_text())[
        "services"
    ]
    (socket,) = [each for each in services["readroom"]["volumes"] if "docker.sock" in str(each)]
    assert socket["source"].startswith("${DOCKER_SOCKET:-")


def test_under_selinux_every_bind_is_readable_and_no_repo_is_relabelled(stack):
    daemon = stack["services"].pop("readroom")
    assert "label=disable" in daemon["security_opt"]
    assert not re.search(r"[:,]z\b|selinux", str(daemon["volumes"]), re.IGNORECASE)
    binds = [v for each in stack["services"].values() for v in each["volumes"] if v[0] in "./"]
    assert binds == ["./deploy/pull-model:/pull-model:ro,z"]


def test_each_service_forbids_new_privileges_without_asking_the_engine(stack, pytestconfig):
    dockerfile = (pytestconfig.rootpath / "Dockerfile").read_text()
    built_in = json.loads(re.search(r"(?m)^ENTRYPOINT (.+)", dockerfile)[1])
    for service in stack["services"].values():
        assert service.get("entrypoint", built_in)[:2] == ["setpriv", "--no-new-privs"]
        assert "no-new-privileges" not in str(service)


def test_the_image_is_built_on_a_debian_whose_git_reads_reftables(stack, pytestconfig):
    base = stack["services"]["readroom"]["build"]["args"]["BASE_IMAGE"]
    assert f"ARG BASE_IMAGE={base}\n" in (pytestconfig.rootpath / "Dockerfile").read_text()
    release = base.removeprefix("debian:").removesuffix("-slim")
    assert f" {release} " in (pytestconfig.rootpath / "scripts/check-stack").read_text()
    assert release not in ("bullseye", "bookworm")


def test_the_daemon_accepts_its_environment_and_uses_the_model_that_is_pulled(stack, tmp_path):
    given = stack["services"]["readroom"]["environment"]
    environment = {name: "" if value is None else str(value) for name, value in given.items()}
    settings = load_settings(tmp_path / "none", environment)
    assert settings.model.name == stack["services"]["pull"]["entrypoint"][-1]


@pytest.mark.parametrize(
    ("model", "pulled", "succeeds"),
    [("present", False, True), ("absent", True, True), ("misspelt", True, False)],
)
def test_a_model_is_pulled_only_if_it_is_missing(pytestconfig, tmp_path, model, pulled, succeeds):
    (write_files(tmp_path, {"ollama": FAKE_OLLAMA}) / "ollama").chmod(0o755)
    run = subprocess.run(
        ["sh", pytestconfig.rootpath / "deploy/pull-model", model],
        env={"PATH": f"{tmp_path}:{os.environ['PATH']}"},
        capture_output=True,
        text=True,
    )
    assert (f"pulling {model}" in run.stdout, run.returncode == 0) == (pulled, succeeds)
