"""The host's end of the wire. A guest that breaks the protocol in any way is removed."""

import asyncio
import functools
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, Self, cast

import msgspec

from readroom_sandbox.host.runtime import START_SECONDS, Channel, Runtime, SandboxError, Spec
from readroom_sandbox.protocol.wire import (
    FRAME_HEADER,
    MAX_REPLY_BYTES,
    Call,
    Ping,
    R,
    RefusedError,
    Reply,
    Result,
    frame,
)


class Sandbox:
    """A running sandbox, which answers one call at a time."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._calling = asyncio.Lock()
        # A cancelled call keeps its place here, so that its late reply reaches nobody else.
        self._awaited: deque[asyncio.Future[bytes | None]] = deque()
        self._fault: str | None = None
        self._listener = asyncio.create_task(self._listen())

    @classmethod
    async def start(cls, runtime: Runtime, spec: Spec) -> Self:
        """Returns once the guest answers."""
        try:
            return await cls._start_once(runtime, spec)
        except SandboxError:
            if not await runtime.diagnose():
                raise
        return await cls._start_once(runtime, spec)

    @classmethod
    async def _start_once(cls, runtime: Runtime, spec: Spec) -> Self:
        sandbox = cls(await runtime.launch(spec))
        try:
            await sandbox.call(Ping(), START_SECONDS)
        except BaseException:
            await sandbox.remove()
            raise
        return sandbox

    @property
    def alive(self) -> bool:
        return self._fault is None

    async def call(self, call: Call[R], seconds: float) -> R:
        """Raises `RefusedError` if the guest says no, and `SandboxError` if it is lost."""
        async with self._calling:
            body = await self._exchange(frame(call), seconds)
        try:
            reply = _decoder(call.result).decode(body)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            reply = Reply()
        if reply.refusal is not None:
            raise RefusedError(reply.refusal)
        if reply.result is None:
            raise self._fail("sent a malformed reply")
        return cast(R, reply.result)

    async def remove(self) -> None:
        """Safe to repeat, and runs to its end even if the caller is cancelled."""
        self._fail("was removed")
        self._listener.cancel()
        await asyncio.shield(self._channel.remove())

    async def _exchange(self, request: bytes, seconds: float) -> bytes:
        if self._fault is not None:
            raise self._fail(self._fault)
        reply: asyncio.Future[bytes | None] = asyncio.get_running_loop().create_future()
        self._awaited.append(reply)
        try:
            async with asyncio.timeout(seconds):
                await self._channel.send(request)
                body = await reply
        except TimeoutError:
            raise self._fail(f"did not answer within {seconds:g} seconds") from None
        except OSError:
            body = None
        if body is None:
            raise self._fail("stopped")
        return body

    async def _listen(self) -> None:
        buffer = bytearray()
        while self._fault is None and (output := await self._channel.receive()):
            buffer += output
            self._deliver(buffer)
        self._fail("stopped: it was killed, ran out of memory or lost its runtime")

    def _deliver(self, buffer: bytearray) -> None:
        while len(buffer) >= FRAME_HEADER.size:
            (size,) = FRAME_HEADER.unpack_from(buffer)
            end = FRAME_HEADER.size + size
            if size > MAX_REPLY_BYTES or not self._awaited:
                self._fail("sent more than it was asked for")
                return
            if len(buffer) < end:
                return
            self._settle(bytes(buffer[FRAME_HEADER.size : end]))
            del buffer[:end]

    def _settle(self, body: bytes | None) -> None:
        reply = self._awaited.popleft()
        if not reply.cancelled():
            reply.set_result(body)

    def _fail(self, fault: str) -> SandboxError:
        self._fault = self._fault or fault
        while self._awaited:
            self._settle(None)
        return SandboxError(f"The sandbox {self._fault}.")


@asynccontextmanager
async def running(runtime: Runtime, spec: Spec) -> AsyncIterator[Sandbox]:
    sandbox = await Sandbox.start(runtime, spec)
    try:
        yield sandbox
    finally:
        await sandbox.remove()


@functools.cache
def _decoder(result: type[Result]) -> "msgspec.msgpack.Decoder[Reply[Any]]":
    return msgspec.msgpack.Decoder(Reply[result])  # type: ignore[valid-type]
