"""The host against guests that misbehave."""

import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from readroom_sandbox.host.runtime import SandboxError
from readroom_sandbox.host.sandbox import Sandbox
from readroom_sandbox.protocol.evidence import KnownLines, RecognizeLines
from readroom_sandbox.protocol.wire import FRAME_HEADER, Refusal, RefusedError, Reply, frame
from tests.support.clock import LONG_SECONDS

CALL = RecognizeLines(["x"])


def reply(known):
    return frame(Reply(result=KnownLines([known])))


class ScriptedChannel:
    """Answers each call with the next list of chunks."""

    def __init__(self, *answers):
        self._answers = list(answers)
        self.output = asyncio.Queue()

    async def send(self, _):
        for chunk in self._answers.pop(0):
            self.output.put_nowait(chunk)

    async def receive(self):
        return await self.output.get()

    async def remove(self):
        pass


async def test_a_reply_may_arrive_a_byte_at_a_time():
    sandbox = Sandbox(ScriptedChannel([bytes([byte]) for byte in reply(True)]))
    assert await sandbox.call(CALL, LONG_SECONDS) == KnownLines([True])


async def test_a_refusal_leaves_the_sandbox_usable():
    refusal = frame(Reply(refusal=Refusal("not_found", "No.")))
    sandbox = Sandbox(ScriptedChannel([refusal], [reply(True)]))
    with pytest.raises(RefusedError):
        await sandbox.call(CALL, LONG_SECONDS)
    assert await sandbox.call(CALL, LONG_SECONDS) == KnownLines([True])


async def test_the_late_reply_to_a_cancelled_call_reaches_no_other_call():
    sandbox = Sandbox(ScriptedChannel([], [reply(False), reply(True)]))
    abandoned = asyncio.create_task(sandbox.call(CALL, LONG_SECONDS))
    await asyncio.sleep(0)
    abandoned.cancel()
    assert await sandbox.call(CALL, LONG_SECONDS) == KnownLines([True])


@pytest.mark.parametrize(
    ("chunks", "fault"),
    [
        ([], "did not answer"),
        ([b""], "stopped"),
        ([FRAME_HEADER.pack(2**31)], "more than it was asked"),
        ([FRAME_HEADER.pack(6) + b"secret"], "malformed"),
        ([frame(Reply())], "malformed"),
    ],
)
async def test_a_guest_that_breaks_the_protocol_is_given_up(chunks, fault):
    sandbox = Sandbox(ScriptedChannel(chunks))
    for _ in range(2):
        with pytest.raises(SandboxError, match=fault):
            await sandbox.call(CALL, LONG_SECONDS if chunks else 0.05)
    assert not sandbox.alive


async def test_a_guest_that_speaks_unasked_is_given_up():
    sandbox = Sandbox(ScriptedChannel([reply(True), reply(True)]))
    await sandbox.call(CALL, LONG_SECONDS)
    assert not sandbox.alive


@given(st.binary(max_size=40), st.booleans())
def test_no_output_raises_anything_but_a_sandbox_error(noise, framed):
    async def exchange():
        output = FRAME_HEADER.pack(len(noise)) + noise if framed else noise
        with pytest.raises(SandboxError):
            await Sandbox(ScriptedChannel([output, b""])).call(CALL, LONG_SECONDS)

    asyncio.run(exchange())
