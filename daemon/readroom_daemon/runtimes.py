"""Picks the way that sandboxes are started."""

from readroom_daemon.settings import SandboxSettings
from readroom_sandbox.host.docker import DockerRuntime
from readroom_sandbox.host.runtime import Runtime


def create_runtime(instance: str, settings: SandboxSettings) -> Runtime:
    return DockerRuntime(instance, settings.image, settings.oci_runtime)
