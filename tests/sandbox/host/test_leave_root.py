"""A root daemon's bubblewrap, on a host whose mounts come and go."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.needs("root", "bwrap", "unshare")

# A mount that is listed and then gone cannot be staged without a race. One that is listed and
# cannot be reached fails in the same place: this one's path is longer than any call accepts.
DAEMON = """
import asyncio, ctypes, os, sys
from readroom_daemon.sessions.runtimes import create_runtime
from readroom_daemon.core.settings import SandboxSettings
from readroom_sandbox.host.runtime import Spec
from readroom_sandbox.host.sandbox import running
def mount_and_enter(folder):
    assert not ctypes.CDLL(None).mount(b"tmpfs", os.fsencode(folder), b"tmpfs", 0, None)
    os.chdir(folder)
mount_and_enter(sys.argv[1])
for _ in range(20):
    os.mkdir("x" * 250)
    os.chdir("x" * 250)
mount_and_enter(".")
os.chdir("/")
async def main():
    runtime = create_runtime("test", SandboxSettings(runtime="bubblewrap"))
    async with running(runtime, Spec("builder", (), 256, 1)):
        print("added" if " /sys/0 " in open("/proc/self/mountinfo").read() else "started")
asyncio.run(main())
"""


def test_a_launch_depends_on_no_other_mount_and_adds_none_to_the_host(tmp_path):
    # Cut off from the real host first, then shared, as systemd leaves a host's mounts.
    apart = "unshare", "--mount", "unshare", "--mount", "--propagation", "shared"
    run = subprocess.run([*apart, sys.executable, "-c", DAEMON, tmp_path], capture_output=True)
    assert run.stdout == b"started\n", run.stderr
