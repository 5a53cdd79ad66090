"""Keeps the engine supplied with a sandbox image, without pulling one. Everything here blocks."""

import json
import tarfile
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from docker import APIClient
from docker.errors import APIError, ImageNotFound

from readroom_sandbox.host import rootfs
from readroom_sandbox.host.runtime import SandboxError

REPOSITORY = "readroom-sandbox"
# Another home on this engine may still run an older release, so its image is not removed at once.
KEEP_SECONDS = 7 * 24 * 3600


def provide_image(api: APIClient, prebuilt: str | None) -> str:
    if prebuilt is not None:
        if not _exists(api, prebuilt):
            raise SandboxError(
                f"Docker has no image {prebuilt!r}. Build or pull it, or unset sandbox.image."
            )
        return prebuilt
    tag = rootfs.fingerprint()
    if not _exists(api, f"{REPOSITORY}:{tag}"):
        _remove_outdated(api)
        _import(api, tag)
    return f"{REPOSITORY}:{tag}"


def _exists(api: APIClient, image: str) -> bool:
    try:
        api.inspect_image(image)
    except ImageNotFound:
        return False
    return True


def _import(api: APIClient, tag: str) -> None:
    with tempfile.TemporaryDirectory(prefix="readroom-image-") as scratch:
        root, archive = Path(scratch, "root"), Path(scratch, "root.tar")
        environment = rootfs.assemble(root)
        with tarfile.open(archive, "w", format=tarfile.GNU_FORMAT) as tar:
            tar.add(root, arcname=".", filter=_owned_by_root)
        changes = [f"ENV {name}={json.dumps(value)}" for name, value in environment.items()]
        api.import_image_from_file(str(archive), repository=REPOSITORY, tag=tag, changes=changes)


def _owned_by_root(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return member


def _remove_outdated(api: APIClient) -> None:
    for image in api.images(name=REPOSITORY):
        if image["Created"] < time.time() - KEEP_SECONDS:
            with suppress(APIError):  # It is in use.
                api.remove_image(image["Id"])
