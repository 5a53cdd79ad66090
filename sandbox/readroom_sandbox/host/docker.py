"""Sandboxes as Docker containers. The SDK blocks, so it is only ever called from threads."""

import asyncio
import os
import secrets
import socket
import struct
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import docker
from docker.errors import APIError, DockerException, ImageNotFound, NotFound

from readroom_sandbox.host.engine_paths import EnginePaths
from readroom_sandbox.host.image import Image, provide_image
from readroom_sandbox.host.runtime import (
    MAX_PROCESSES,
    SCRATCH_BYTES,
    Channel,
    Mount,
    SandboxError,
    Spec,
    guest_ids,
    undone_if_cancelled,
)

INSTANCE_LABEL = "readroom.instance"
COPY_LABEL = "readroom.copy"
STREAM_HEADER = struct.Struct(">4xI")
PING_SECONDS = 5

T = TypeVar("T")


@dataclass(frozen=True)
class _Engine:
    api: docker.APIClient
    image: Image
    paths: EnginePaths
    user: str
    cpus: int
    description: str


def engine_answers() -> bool:
    try:
        with closing(docker.from_env(timeout=PING_SECONDS)) as engine:
            return bool(engine.ping())
    except (DockerException, OSError):
        return False


class DockerRuntime:
    def __init__(
        self,
        instance: str,
        cache: Path,
        image: str | None = None,
        oci_runtime: str | None = None,
        copy: str = "",
    ) -> None:
        """`copy` tells apart daemons whose homes were copied from one, and so share an instance."""
        self._instance = instance
        self._copy = copy
        self._cache = cache
        self._prebuilt = image
        self._oci_runtime = oci_runtime
        self._engine: _Engine | None = None
        self._connecting = asyncio.Lock()
        self._open: set[str] = set()
        # Threads of its own, so that a stalled engine cannot starve the rest of the daemon.
        self._threads = ThreadPoolExecutor(8, thread_name_prefix="docker")

    async def prepare(self) -> str:
        engine = await self._connected()
        await self._in_thread(engine.api.ping)
        return engine.description

    async def launch(self, spec: Spec) -> Channel:
        engine = await self._connected()
        name = f"readroom-{spec.role}-{secrets.token_hex(6)}"
        self._open.add(name)
        return await undone_if_cancelled(self._attach(engine, name, spec))

    async def sweep(self) -> None:
        api = (await self._connected()).api
        mine = {"label": f"{INSTANCE_LABEL}={self._instance}"}
        containers = await self._in_thread(lambda: api.containers(all=True, filters=mine))
        own = (c for c in containers if c["Labels"].get(COPY_LABEL, self._copy) == self._copy)
        names = {name.lstrip("/") for each in own for name in each["Names"] or []}
        await asyncio.gather(*(self._remove(api, name) for name in names - self._open))

    async def close(self) -> None:
        await asyncio.to_thread(self._threads.shutdown)
        if self._engine is not None:
            self._engine.api.close()

    async def _connected(self) -> _Engine:
        async with self._connecting:
            if self._engine is None:
                self._engine = await self._in_thread(self._connect)
            return self._engine

    def _connect(self) -> _Engine:
        api = docker.from_env().api
        try:
            info = api.info()
            _check_engine(api, info, self._oci_runtime)
            paths = EnginePaths.discover(api)
            # Under a rootless engine, the container's root is the daemon's own unprivileged user.
            ids = (0, 0) if "name=rootless" in info["SecurityOptions"] else guest_ids()
            image = provide_image(api, self._prebuilt, self._cache)
        except BaseException:
            api.close()
            raise
        description = f"Docker {info['ServerVersion']}, image {image.name}"
        return _Engine(api, image, paths, "{}:{}".format(*ids), info["NCPU"], description)

    async def _attach(self, engine: _Engine, name: str, spec: Spec) -> Channel:
        try:
            attached = await self._in_thread(lambda: self._start(engine, name, spec))
        except SandboxError:
            await self._remove(engine.api, name)
            raise
        reader, writer = await asyncio.open_connection(sock=attached)
        return _Attachment(reader, writer, lambda: self._remove(engine.api, name))

    def _start(self, engine: _Engine, name: str, spec: Spec) -> socket.socket:
        config = self._config(engine, spec)
        try:
            engine.api.create_container_from_config(config, name)
        except ImageNotFound:  # Someone pruned it.
            config["Image"] = provide_image(engine.api, self._prebuilt, self._cache).name
            engine.api.create_container_from_config(config, name)
        # Attach first, or early output is lost. Errors are never read: they may quote a file.
        stream: Any = engine.api.attach_socket(name, {"stdin": 1, "stdout": 1, "stream": 1})
        try:
            engine.api.start(name)
            return socket.socket(fileno=os.dup(stream.fileno()))
        finally:
            stream._response.close()

    def _config(self, engine: _Engine, spec: Spec) -> dict[str, Any]:
        return {
            "Image": engine.image.name,
            "Env": engine.image.unwanted,  # A name with no value unsets it.
            "Entrypoint": spec.command,
            "Cmd": [],
            "User": engine.user,
            "WorkingDir": "/",
            "Hostname": "sandbox",
            "Labels": {
                INSTANCE_LABEL: self._instance,
                COPY_LABEL: self._copy,
                "readroom.role": spec.role,
            },
            "Healthcheck": {"Test": ["NONE"]},
            "NetworkDisabled": True,
            "OpenStdin": True,
            "StdinOnce": True,  # The guest sees its input end when the daemon dies.
            "AttachStdin": True,
            "AttachStdout": True,
            "HostConfig": {
                "AutoRemove": True,
                "Init": True,
                "Runtime": self._oci_runtime,
                "NetworkMode": "none",
                "ReadonlyRootfs": True,
                "CapDrop": ["ALL"],
                "SecurityOpt": ["no-new-privileges"],
                "UsernsMode": "host",  # Mounts belong to host ids, which remapping would shift.
                "LogConfig": {"Type": "none"},
                "Memory": spec.memory_mb * 2**20,
                "MemorySwap": spec.memory_mb * 2**20,
                "NanoCpus": int(min(spec.cpus, engine.cpus) * 1e9),
                "CpuShares": 128 if spec.role == "builder" else 1024,
                "PidsLimit": MAX_PROCESSES,
                "Ulimits": [{"Name": "core", "Soft": 0, "Hard": 0}],
                "Mounts": [_bind(mount, engine.paths) for mount in spec.mounts],
                **_scratch(spec),
            },
        }

    async def _remove(self, api: docker.APIClient, name: str) -> None:
        # If the engine is away, the guest has ended with its input and a later sweep collects it.
        with suppress(SandboxError):
            await self._in_thread(lambda: _remove_container(api, name))
        self._open.discard(name)

    async def _in_thread(self, work: Callable[[], T]) -> T:
        try:
            return await asyncio.get_running_loop().run_in_executor(self._threads, work)
        except APIError as error:
            raise SandboxError(f"Docker refused: {error.explanation}") from error
        except (DockerException, OSError) as error:
            raise SandboxError(
                "No Docker engine answers. Start Docker, check DOCKER_HOST, and check that this "
                f"user may use its socket. ({error})"
            ) from error


class _Attachment:
    def __init__(
        self,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
        remove: Callable[[], Awaitable[None]],
    ) -> None:
        self._reader = reader
        self._writer = writer
        self._remove = remove

    async def send(self, data: bytes) -> None:
        self._writer.write(data)
        await self._writer.drain()

    async def receive(self) -> bytes:
        try:
            (size,) = STREAM_HEADER.unpack(await self._reader.readexactly(STREAM_HEADER.size))
            return await self._reader.readexactly(size) or await self.receive()
        except (asyncio.IncompleteReadError, OSError):
            return b""

    async def remove(self) -> None:
        self._writer.transport.abort()
        await self._remove()


def _check_engine(api: docker.APIClient, info: dict[str, Any], oci_runtime: str | None) -> None:
    if api.base_url.startswith(("https:", "http+docker://ssh")):
        raise SandboxError(
            "Sandboxes mount this machine's folders, so the Docker engine must be local. "
            "Point DOCKER_HOST at its socket."
        )
    # The engine would only warn, and run the container unlimited.
    if not all(info.get(limit) for limit in ("MemoryLimit", "PidsLimit", "CpuCfsQuota")):
        raise SandboxError(
            "This Docker engine cannot limit memory, CPU and processes. Enable those cgroup "
            "controllers; a rootless engine needs cgroup v2."
        )
    # Containerd shims, which have dotted names, need no entry in the engine's list.
    if oci_runtime and "." not in oci_runtime and oci_runtime not in info["Runtimes"]:
        raise SandboxError(
            f"Docker has no runtime {oci_runtime!r}, only {', '.join(sorted(info['Runtimes']))}. "
            "Register it with the engine, or change sandbox.oci_runtime."
        )


def _bind(mount: Mount, paths: EnginePaths) -> dict[str, Any]:
    return {
        "Type": "bind",
        "Source": paths.of(mount.source),
        "Target": mount.target,
        "ReadOnly": not mount.writable,
        "BindOptions": {"NonRecursive": True},  # Sub-mounts would stay writable.
    }


def _scratch(spec: Spec) -> dict[str, Any]:
    """Only a builder has anywhere to write."""
    if spec.role == "builder":
        return {"Tmpfs": {"/tmp": f"size={SCRATCH_BYTES},mode=1777"}, "ShmSize": SCRATCH_BYTES}
    return {"IpcMode": "none"}


def _remove_container(api: docker.APIClient, name: str) -> None:
    with suppress(NotFound):
        try:
            api.remove_container(name, force=True, v=True)
        except APIError as error:
            if error.status_code != 409:
                raise
            api.wait(name, timeout=30, condition="removed")  # Its own removal has begun.
