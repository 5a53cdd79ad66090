"""An empty sandbox, started to learn why others fail.

It is given no file and no call, so what it prints is safe to show.
"""

import asyncio

from readroom_sandbox.host.runtime import START_SECONDS, Channel, SandboxError, Spec

SUCCESS = "The guest has loaded."


class TrialSpec(Spec):
    """A sandbox that only imports the guest's code and prints `SUCCESS`."""

    @property
    def command(self) -> list[str]:
        program = f"from readroom_sandbox.guest import builder, worker; print({SUCCESS!r})"
        return ["python3", "-c", program]


TRIAL = TrialSpec("builder", mounts=(), memory_mb=256, cpus=1)


async def require_success(trial: Channel) -> None:
    """Reads all of a trial's output. If it failed, raises with the last line that it printed."""
    printed = b""
    try:
        async with asyncio.timeout(START_SECONDS):
            while output := await trial.receive():
                printed += output
    except TimeoutError:
        raise SandboxError(f"A sandbox did not start within {START_SECONDS} seconds.") from None
    finally:
        await trial.remove()
    lines = printed.decode(errors="replace").strip().splitlines()
    if SUCCESS not in lines:
        raise SandboxError(f"A sandbox cannot start: {lines[-1] if lines else 'it was killed.'}")
