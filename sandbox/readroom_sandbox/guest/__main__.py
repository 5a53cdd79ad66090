"""A sandbox's program: `python -m readroom_sandbox.guest ROLE`.

ROLE names the module of this package whose `handlers()` answer the host's calls.
"""

import os
import select
import sys
from typing import NoReturn

from readroom_sandbox.guest import lazy


def watch(worker_alive: int) -> NoReturn:
    """Exits, taking the sandbox along, when the worker dies or the host hangs up.

    This is a process of its own so that it acts even when the worker is stuck or stopped.
    """
    hangups = select.poll()
    for descriptor in (sys.stdin.fileno(), worker_alive):
        hangups.register(descriptor, select.POLLHUP)
    hangups.poll()
    os._exit(0)


def main(role: str) -> None:
    worker_alive, worker_end = os.pipe()
    if os.fork():
        os.close(worker_end)
        watch(worker_alive)
    os.umask(0o022)
    # NumPy would reserve memory and start a thread for each of the host's cores.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    # msgspec would load this if it could, which is a sixth of a session's start and no use here.
    sys.modules["typing_extensions"] = None  # type: ignore[assignment]
    serving = lazy.guest_module("serving")
    del sys.modules["typing_extensions"]
    serving.serve(lazy.guest_module(role).handlers())


if __name__ == "__main__":
    main(sys.argv[1])
