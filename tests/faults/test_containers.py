"""A real session's container goes wrong, while another user's carries on."""

import asyncio

import pytest

from readroom_sandbox.protocol.wire import FRAME_HEADER
from tests.support.clock import LONG_SECONDS, skip_ahead
from tests.support.deployment import eventually

pytestmark = pytest.mark.needs("docker")

# A sandbox's processes are the init, the watchdog and the worker, in that order.
FIND_WORKER = """
import os, signal, struct, time
worker = sorted(int(name) for name in os.listdir('/proc') if name.isdigit())[2]
"""
FREEZE_IT = """
os.kill(worker, signal.SIGSTOP)
while 'T (stopped)' not in open(f'/proc/{worker}/status').read(): time.sleep(0.01)
"""
TAKE_ITS_PLACE = f"""
open('/proc/1/fd/0', 'rb', 0).read(1)
send, header = open('/proc/1/fd/1', 'wb', 0).write, struct.Struct({FRAME_HEADER.format!r}).pack
"""
# What happens once a call arrives, and the cause that its caller is given.
FAULTS = {
    "killed": ("send(header(99) + b'MARKER'); os.kill(worker, signal.SIGKILL)", "killed"),
    "out of memory": (
        "open(f'/proc/{worker}/oom_score_adj', 'wb', 0).write(b'1000'); b'MARKER' * 2**28",
        "out of memory",
    ),
    "malformed": ("send(header(6) + b'MARKER')", "malformed"),
    "oversized": ("send(header(2**31) + b'MARKER')", "more than"),
    # Several frames in each write, since the first one by itself would be a malformed reply.
    "endless": ("while send((header(6) + b'MARKER') * 10): pass", "more than"),
}
STALLS = {
    "hung": "pass",
    "trickling": "send(header(10**6))\nwhile send(b'MARKER'): time.sleep(0.01)",
}


def freeze_worker(container):
    assert container.exec_run(["python3", "-c", FIND_WORKER + FREEZE_IT]).exit_code == 0


async def two_sessions(deployment, action):
    """Alice's, whose container meets its next call with `action`, and bob's sound one."""
    deployment.grant("bob")
    doomed = await deployment.alice.open()
    (container,) = deployment.containers()
    other = await deployment.bob.open()
    freeze_worker(container)
    container.exec_run(["python3", "-c", FIND_WORKER + TAKE_ITS_PLACE + action], detach=True)
    return doomed, other


async def assert_only_one_was_lost(deployment, doomed, other):
    alice, bob = deployment.alice, deployment.bob
    await eventually(lambda: len(deployment.containers()) == 1)
    assert (await bob.tool(other, "list_files")).status == 200
    assert (await alice.tool(await alice.open(), "list_files")).status == 200
    (ended,) = await eventually(lambda: deployment.audit("session.ended"))
    assert (ended["session"], ended["reason"]) == (doomed, "sandbox_lost")


@pytest.mark.parametrize("fault", FAULTS)
async def test_a_container_that_goes_wrong_costs_its_own_session_and_no_more(deployment, fault):
    action, cause = FAULTS[fault]
    deployment.stock()
    await deployment.spawn(limits__tool_seconds=LONG_SECONDS, sandbox__memory_mb=128)
    doomed, other = await two_sessions(deployment, action)

    failed = await deployment.alice.tool(doomed, "list_files")

    assert failed.refusal == (503, "sandbox_unavailable")
    assert cause in failed.body["error"]["message"]
    await assert_only_one_was_lost(deployment, doomed, other)
    assert "MARKER" not in f"{failed.body}{deployment.audit()}{deployment.log.read_text()}"


@pytest.mark.parametrize("stall", STALLS)
async def test_a_container_that_stalls_costs_its_own_session_and_no_more(
    deployment, stall, monkeypatch, capfd
):
    deployment.stock()
    await deployment.start(limits__tool_seconds=LONG_SECONDS)
    doomed, other = await two_sessions(deployment, STALLS[stall])

    calling = asyncio.create_task(deployment.alice.tool(doomed, "list_files"))
    await eventually(lambda: any(each.worker._awaited for each in deployment.app.sessions))
    await skip_ahead(monkeypatch)
    failed = await calling

    assert failed.refusal == (503, "sandbox_unavailable")
    assert "did not answer" in failed.body["error"]["message"]
    await assert_only_one_was_lost(deployment, doomed, other)
    assert "MARKER" not in f"{failed.body}{deployment.audit()}{capfd.readouterr()}"


async def test_a_container_killed_between_calls_ends_its_own_session_only(shop):
    doomed = await shop.alice.open()
    (container,) = shop.containers()
    other = await shop.alice.open()
    container.kill()
    (ended,) = await eventually(lambda: shop.audit("session.ended"))
    assert (ended["session"], ended["reason"]) == (doomed, "sandbox_lost")
    assert (await shop.alice.tool(other, "list_files")).status == 200


async def test_no_container_outlives_a_killed_daemon_even_with_its_worker_stuck(deployment):
    deployment.stock()
    await deployment.spawn()
    await deployment.alice.open()
    await deployment.alice.open()
    freeze_worker(deployment.containers()[0])
    await deployment.kill()
    await eventually(lambda: not deployment.containers())
