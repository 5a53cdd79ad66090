"""Keeps the engine supplied with a sandbox image, without pulling one. Everything here blocks."""

import json
import tarfile
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from docker import APIClient
from docker.errors import APIError, ImageNotFound

from readroom_sandbox.host import rootfs
from readroom_sandbox.host.cache import assembling
from readroom_sandbox.host.runtime import SandboxError

REPOSITORY = "readroom-sandbox"
# Another home on this engine may still run an older release, so its image is not removed at once.
KEEP_SECONDS = 7 * 24 * 3600
GUEST_VARIABLES = {"PATH", "PYTHONPATH", "PYTHONHOME", "PYTHONUTF8", "LD_LIBRARY_PATH"}


@dataclass(frozen=True)
class Image:
    """The image that sandboxes start from."""

    name: str
    unwanted: list[str]
    """Variables that the image sets and Python does not need."""


def provide_image(api: APIClient, prebuilt: str | None, cache: Path) -> Image:
    name = prebuilt or _assembled(api, cache)
    if (config := _config(api, name)) is None:
        raise SandboxError(
            f"Docker has no image {name!r}. Build or pull it, or unset sandbox.image."
        )
    if config.get("Volumes"):
        raise SandboxError(
            f"The image {name!r} declares a VOLUME, which sandboxes could write to. Build it "
            "without one, or unset sandbox.image."
        )
    variables = {entry.partition("=")[0] for entry in config.get("Env") or []}
    return Image(name, sorted(variables - GUEST_VARIABLES))


def _assembled(api: APIClient, cache: Path) -> str:
    name = f"{REPOSITORY}:{rootfs.fingerprint()}"
    try:
        if _config(api, name) is None:
            with assembling(cache):
                if _config(api, name) is None:
                    _remove_outdated(api)
                    _import(api, name)
    except OSError as error:
        if error.filename is None:  # The engine's errors are OSErrors too.
            raise
        raise SandboxError(
            f"Cannot assemble the sandbox image ({error}). Check that there is room in, and "
            "that this user can write to, TMPDIR and XDG_CACHE_HOME."
        ) from error
    return name


def _config(api: APIClient, image: str) -> dict[str, Any] | None:
    try:
        return api.inspect_image(image)["Config"] or {}
    except ImageNotFound:
        return None


def _import(api: APIClient, name: str) -> None:
    with tempfile.TemporaryDirectory(prefix="readroom-image-") as scratch:
        root, archive = Path(scratch, "root"), Path(scratch, "root.tar")
        environment = rootfs.assemble(root)
        with tarfile.open(archive, "w", format=tarfile.GNU_FORMAT) as tar:
            tar.add(root, arcname=".", filter=_owned_by_root)
        changes = [f"ENV {key}={json.dumps(value)}" for key, value in environment.items()]
        # Podman ignores a tag that is given apart from the name.
        api.import_image_from_file(str(archive), repository=name, changes=changes)


def _owned_by_root(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return member


def _remove_outdated(api: APIClient) -> None:
    for image in api.images(name=REPOSITORY):
        if image["Created"] < time.time() - KEEP_SECONDS:
            with suppress(APIError):  # It is in use.
                api.remove_image(image["Id"])
