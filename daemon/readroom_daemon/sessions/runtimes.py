"""Picks the way that sandboxes are started."""

import shutil
from pathlib import Path

import platformdirs

from readroom_daemon.core.settings import RuntimeName, SandboxSettings
from readroom_sandbox.host.bubblewrap import BubblewrapRuntime
from readroom_sandbox.host.docker import DockerRuntime
from readroom_sandbox.host.engine import engine_answers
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


def allowed_runtimes(settings: SandboxSettings) -> list[RuntimeName]:
    """Those that the settings leave open, the one with the stronger limits first."""
    if settings.runtime is not None:
        return [settings.runtime]
    return ["docker"] if settings.needs_docker else ["docker", "bubblewrap"]


def choose_runtime(settings: SandboxSettings) -> RuntimeName | None:
    """The likeliest to work, found without starting a sandbox. `sandbox_check` makes sure."""
    first, *others = allowed_runtimes(settings)
    if not others or engine_answers():
        return first
    return "bubblewrap" if shutil.which("bwrap") else None


def _cache() -> Path:
    return platformdirs.user_cache_path("readroom").resolve() / "rootfs"
