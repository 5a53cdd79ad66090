"""A real session's container goes wrong, while another user's carries on."""

import pytest

from readroom_sandbox.protocol import FRAME_HEADER
from tests.support.deployment import eventually

pytestmark = pytest.mark.needs("docker")

# A sandbox's processes are the init, the watchdog and the worker, in that order.
FIND_WORKER = """
import os, signal, struct, time
worker = sorted(int(name) for name in os.listdir('/proc') if name.isdigit())[2]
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
    "hung": ("pass", "did not answer"),
    "trickling": ("send(header(10**6))\nwhile send(b'MARKER'): time.sleep(0.01)", "did not answer"),
    "malformed": ("send(header(6) + b'MARKER')", "malformed"),
    "oversized": ("send(header(2**31) + b'MARKER')", "more than"),
    "endless": ("while send(header(6) + b'MARKER'): pass", "more than"),
}


def freeze_worker(container):
    program = f"{FIND_WORKER}os.kill(worker, signal.SIGSTOP)"
    assert container.exec_run(["python3", "-c", program]).exit_code == 0


@pytest.mark.parametrize("fault", FAULTS)
async def test_a_container_that_goes_wrong_costs_its_own_session_and_no_more(deployment, fault):
    action, cause = FAULTS[fault]
    seconds = 3 if cause == "did not answer" else 30
    deployment.stock()
    deployment.grant("bob")
    await deployment.spawn(limits__tool_seconds=seconds, sandbox__memory_mb=128)
    alice, bob = deployment.alice, deployment.bob
    doomed = await alice.open()
    (container,) = deployment.containers()
    other = await bob.open()
    freeze_worker(container)
    container.exec_run(["python3", "-c", FIND_WORKER + TAKE_ITS_PLACE + action], detach=True)

    failed = await alice.tool(doomed, "list_files")

    assert failed.refusal == (503, "sandbox_unavailable")
    assert cause in failed.body["error"]["message"]
    await eventually(lambda: container not in deployment.containers())
    assert (await bob.tool(other, "list_files")).status == 200
    assert (await alice.tool(await alice.open(), "list_files")).status == 200
    (ended,) = await eventually(lambda: deployment.audit("session.ended"))
    assert (ended["session"], ended["reason"]) == (doomed, "sandbox_lost")
    assert "MARKER" not in f"{failed.body}{deployment.audit()}{deployment.log.read_text()}"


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
