"""Picks the way that sandboxes are started."""

import shutil
from pathlib import Path

import platformdirs

from readroom_daemon.settings import RuntimeName, SandboxSettings
from readroom_sandbox.host.bubblewrap import BubblewrapRuntime
from readroom_sandbox.host.docker import DockerRuntime, engine_answers
from readroom_sandbox.host.runtime import Runtime

NO_RUNTIME = (
    "No Docker engine answers and bubblewrap is not installed, and nothing runs without a "
    "sandbox. Start Docker or, on Linux, install the bubblewrap package."
)


def create_runtime(instance: str, settings: SandboxSettings, copy: str = "") -> Runtime:
    """Never falls back: what confines a daemon's guests must not depend on the day."""
    if settings.runtime == "bubblewrap":
        return BubblewrapRuntime(_cache())
    return DockerRuntime(instance, _cache(), settings.image, settings.oci_runtime, copy)


def choose_runtime(settings: SandboxSettings) -> RuntimeName | None:
    """What the settings ask for, else Docker if it answers, else bubblewrap if it is there."""
    if settings.runtime is not None:
        return settings.runtime
    if settings.needs_docker or engine_answers():
        return "docker"
    return "bubblewrap" if shutil.which("bwrap") else None


def _cache() -> Path:
    return platformdirs.user_cache_path("readroom").resolve() / "rootfs"
