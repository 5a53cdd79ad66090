"""Translates the daemon's paths for the engine, when the daemon itself runs in a container."""

import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, Self

from docker import APIClient
from docker.errors import NotFound

from readroom_sandbox.host.runtime import SandboxError

MOUNT_TABLE = Path("/proc/self/mountinfo")


@dataclass(frozen=True)
class EnginePaths:
    """Maps a folder as the daemon sees it to the path that the engine must mount."""

    mounts: dict[PurePosixPath, str] | None = None
    """Where each of the daemon's mounts comes from, if it is in one of the engine's containers."""

    @classmethod
    def discover(cls, api: APIClient, mount_table: Path = MOUNT_TABLE) -> Self:
        table = mount_table.read_bytes() if mount_table.exists() else b""
        # The engine mounts this file from a folder that bears the container's id.
        if not (own := re.search(rb"/([0-9a-f]{64})/(?:userdata/)?hostname /etc/hostname ", table)):
            return cls()
        try:
            container = api.inspect_container(own[1].decode())
        except NotFound:  # The engine runs in this container too.
            return cls()
        mounts = container["Mounts"]
        return cls({PurePosixPath(m["Destination"]): _source(m, container) for m in mounts})

    def of(self, path: Path) -> str:
        """The engine's path for exactly this folder, and not for the whole volume that holds it."""
        if self.mounts is None:
            return str(path)
        folder = PurePosixPath(path.resolve())
        nearest = next((each for each in folder.parents if each in self.mounts), None)
        if nearest is None or not self.mounts[nearest]:
            raise SandboxError(
                f"The daemon is in a container, and the Docker engine cannot reach {path} there. "
                "Put READROOM_HOME on a volume, as docker-compose.yml does."
            )
        return str(self.mounts[nearest] / folder.relative_to(nearest))


def _source(mount: dict[str, Any], container: dict[str, Any]) -> str:
    """Empty for a tmpfs, which has no place on the host."""
    for asked in container["HostConfig"].get("Mounts") or []:
        subpath = (asked.get("VolumeOptions") or {}).get("Subpath")
        if subpath and asked["Target"] == mount["Destination"]:
            return f"{mount['Source']}/{subpath}"
    return str(mount.get("Source", ""))
