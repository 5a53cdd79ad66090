"""Sandboxes as Docker containers. The SDK blocks, so it is only ever called from threads."""

import asyncio
import os
import secrets
import socket
import struct
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import docker
from docker.errors import APIError, DockerException, ImageNotFound, NotFound

from readroom_sandbox.host import container
from readroom_sandbox.host.engine import Engine, check_limits_kept, connect
from readroom_sandbox.host.image import provide_image
from readroom_sandbox.host.runtime import Channel, SandboxError, Spec, undone_if_cancelled
from readroom_sandbox.host.trial import TRIAL, TrialSpec, require_success

INSTANCE_LABEL = "readroom.instance"
COPY_LABEL = "readroom.copy"
ROLE_LABEL = "readroom.role"
STREAM_HEADER = struct.Struct(">4xI")

T = TypeVar("T")


class DockerRuntime:
    """The `Runtime` that starts each sandbox as a container, on Docker or Podman."""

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
        self._engine: Engine | None = None
        self._guests_set_no_new_privileges = False
        self._connecting = asyncio.Lock()
        self._open: set[str] = set()
        # Threads of its own, so that a stalled engine cannot starve the rest of the daemon.
        self._threads = ThreadPoolExecutor(8, thread_name_prefix="docker")

    async def prepare(self) -> str:
        engine = await self._connected()
        await self._in_thread(engine.api.ping)
        return engine.description

    async def launch(self, spec: Spec) -> Channel:
        return await self._launch(spec, self._guests_set_no_new_privileges)

    async def diagnose(self) -> bool:
        await self._connected()
        if not self._guests_set_no_new_privileges:
            with suppress(SandboxError):
                await require_success(await self._launch(TRIAL, guest_sets_no_new_privileges=False))
                return False
        # Where AppArmor confines the engine itself, as in the snap, it cannot set that flag.
        await require_success(await self._launch(TRIAL, guest_sets_no_new_privileges=True))
        self._guests_set_no_new_privileges = True
        return True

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

    async def _connected(self) -> Engine:
        async with self._connecting:
            if self._engine is None:
                self._engine = await self._in_thread(
                    lambda: connect(self._prebuilt, self._oci_runtime, self._cache)
                )
            return self._engine

    async def _launch(self, spec: Spec, guest_sets_no_new_privileges: bool) -> Channel:
        engine = await self._connected()
        config = container.config(
            engine,
            spec,
            labels={INSTANCE_LABEL: self._instance, COPY_LABEL: self._copy, ROLE_LABEL: spec.role},
            oci_runtime=self._oci_runtime,
            guest_sets_no_new_privileges=guest_sets_no_new_privileges,
        )
        name = f"readroom-{spec.role}-{secrets.token_hex(6)}"
        self._open.add(name)
        # A real guest's errors may quote a file, so only a trial's are ever read.
        errors = isinstance(spec, TrialSpec)
        return await undone_if_cancelled(self._attach(engine.api, name, config, errors))

    async def _attach(
        self, api: docker.APIClient, name: str, config: dict[str, Any], errors: bool
    ) -> Channel:
        try:
            attached = await self._in_thread(lambda: self._start(api, name, config, errors))
        except SandboxError:
            await self._remove(api, name)
            raise
        reader, writer = await asyncio.open_connection(sock=attached)
        return _Attachment(reader, writer, lambda: self._remove(api, name))

    def _start(
        self, api: docker.APIClient, name: str, config: dict[str, Any], errors: bool
    ) -> socket.socket:
        try:
            api.create_container_from_config(config, name)
        except ImageNotFound:  # Someone pruned it.
            config["Image"] = provide_image(api, self._prebuilt, self._cache).name
            api.create_container_from_config(config, name)
        check_limits_kept(api, name)
        # Attach first, or early output is lost.
        wanted = {"stdin": 1, "stdout": 1, "stderr": int(errors), "stream": 1}
        stream: Any = api.attach_socket(name, wanted)
        try:
            api.start(name)
            return socket.socket(fileno=os.dup(stream.fileno()))
        finally:
            stream._response.close()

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
    """The `Channel` to one container, over the engine's attach socket."""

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


def _remove_container(api: docker.APIClient, name: str) -> None:
    with suppress(NotFound):
        try:
            api.remove_container(name, force=True, v=True)
        except APIError as error:
            if error.status_code != 409:
                raise
            api.wait(name, timeout=30, condition="removed")  # Its own removal has begun.
