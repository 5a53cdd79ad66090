"""Connects to a Docker or Podman engine, and finds out what it can do. Everything here blocks."""

import os
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import docker
from docker.errors import DockerException

from readroom_sandbox.host.engine_paths import EnginePaths
from readroom_sandbox.host.image import Image, provide_image
from readroom_sandbox.host.runtime import SandboxError, guest_ids

PING_SECONDS = 5
# As the engine reports each, and as a container's settings name it.
REQUIRED_LIMITS = {"memory": ("MemoryLimit", "Memory"), "pids": ("PidsLimit", "PidsLimit")}


@dataclass(frozen=True)
class Engine:
    """A connection to Docker or Podman, and the facts that a container's settings depend on."""

    api: docker.APIClient
    image: Image
    paths: EnginePaths
    version: str
    podman: bool
    rootless: bool
    selinux: bool
    cpus: int
    limits_cpu: bool
    shares_cpu: bool

    @property
    def guest_is_root(self) -> bool:
        """Whether guests must run as the container's root in order to read their mounts.

        A rootless engine maps that root to the daemon's own user. A daemon that runs as root, or in
        one of the engine's containers, already has the same ids as its guests.
        """
        return self.rootless and os.getuid() != 0 and self.paths.mounts is None

    @property
    def user(self) -> str:
        return "0:0" if self.guest_is_root else "{}:{}".format(*guest_ids())

    @property
    def description(self) -> str:
        traits = {
            "rootless": self.rootless,
            "SELinux": self.selinux,
            "sandbox.cpus not applied (the engine has no cpu controller)": not self.limits_cpu,
        }
        noted = [trait for trait, holds in traits.items() if holds]
        kind = "Podman" if self.podman else "Docker"
        return ", ".join([f"{kind} {self.version}", *noted, f"image {self.image.name}"])


def engine_answers() -> bool:
    try:
        with closing(docker.from_env(timeout=PING_SECONDS)) as engine:
            return bool(engine.ping())
    except (DockerException, OSError):
        return False


def connect(prebuilt: str | None, oci_runtime: str | None, cache: Path) -> Engine:
    api = docker.from_env().api
    try:
        info = api.info()
        _check(api, info, oci_runtime)
        options = info["SecurityOptions"] or []
        return Engine(
            api=api,
            paths=EnginePaths.discover(api),
            image=provide_image(api, prebuilt, cache),
            version=info["ServerVersion"],
            podman="BuildahVersion" in info,
            rootless="name=rootless" in options or bool(info.get("Rootless")),
            selinux="name=selinux" in options,
            cpus=info["NCPU"],
            limits_cpu=bool(info.get("CpuCfsQuota")),
            shares_cpu=bool(info.get("CPUShares")),
        )
    except BaseException:
        api.close()
        raise


def check_limits_kept(api: docker.APIClient, container: str) -> None:
    """An engine drops a limit that it cannot apply. Podman does so though it reports having it."""
    kept = api.inspect_container(container)["HostConfig"]
    _require([name for name, (_, key) in REQUIRED_LIMITS.items() if (kept.get(key) or 0) <= 0])


def _check(api: docker.APIClient, info: dict[str, Any], oci_runtime: str | None) -> None:
    if api.base_url.startswith(("https:", "http+docker://ssh")):
        raise SandboxError(
            "Sandboxes mount this machine's folders, so the Docker engine must be local. "
            "Point DOCKER_HOST at its socket."
        )
    _require([name for name, (key, _) in REQUIRED_LIMITS.items() if not info.get(key)])
    # Containerd shims, which have dotted names, need no entry in the engine's list.
    if oci_runtime and "." not in oci_runtime and oci_runtime not in info["Runtimes"]:
        raise SandboxError(
            f"Docker has no runtime {oci_runtime!r}, only {', '.join(sorted(info['Runtimes']))}. "
            "Register it with the engine, or change sandbox.oci_runtime."
        )


def _require(missing: list[str]) -> None:
    """Refuses an engine with no memory or process limit, where one sandbox could stop the host."""
    if missing:
        raise SandboxError(
            f"The engine has no {' or '.join(missing)} controller, so it cannot limit a sandbox. "
            "Enable that cgroup controller (a rootless engine needs cgroup v2 and systemd), or "
            "set sandbox.runtime to bubblewrap."
        )
