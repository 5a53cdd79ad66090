"""Runs a test's own program in a sandbox, and finds sandboxes' processes from outside."""

import asyncio
import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from readroom_sandbox.host.runtime import Spec

PRELUDE = """
import json, os, socket, sys, time
def fails(action):
    try:
        action()
    except (OSError, MemoryError):
        return True
    return False
def report(found):
    os.write(1, json.dumps(found).encode())
"""


@dataclass(frozen=True)
class Program(Spec):
    source: str

    @property
    def command(self):
        return ["python3", "-c", PRELUDE + self.source]


async def reported(channel):
    async with asyncio.timeout(60):
        return json.loads(await channel.receive() or "null")


async def found_by(runtime, source, mounts=(), role="worker"):
    """Returns the program's variable `found`."""
    channel = await runtime.launch(Program(role, mounts, 256, 1, f"{source}\nreport(found)"))
    try:
        return await reported(channel)
    finally:
        await channel.remove()


def guests_marked(marker):
    """The status of each live Python process whose program holds `marker`."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            command = (process / "cmdline").read_bytes()
            if command.startswith(b"python3\0") and marker.encode() in command:
                lines = (process / "status").read_text().splitlines()
                found.append({line.split(":")[0]: line.split()[1:] for line in lines})
    return found
