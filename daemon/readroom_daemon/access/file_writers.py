"""Reads a file only while no process has it open for writing, as `script > file` does."""

import fcntl
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

Writers = Literal["none", "some", "unknown"]

# Their clients refuse a lease for reasons of their own.
NETWORK_FILE_SYSTEMS = {"nfs", "nfs4", "cifs", "smb3"}


@contextmanager
def holding_off_writers(descriptor: int) -> Iterator[Writers]:
    """Says whether the file has writers. If it has none, any new one waits for the block's end.

    Linux grants a read lease only on a file that nobody, in any container, has open for writing.
    Only the file's owner may ask.
    """
    writers = _take_lease(descriptor)
    try:
        yield writers
    finally:
        if writers == "none":
            with suppress(OSError):  # The kernel takes back a lease that is held too long.
                fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)


def _take_lease(descriptor: int) -> Writers:
    try:
        # A new writer is announced by a signal, and the usual one would kill this process.
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
    except BlockingIOError:
        return "unknown" if _is_on_a_network(os.fstat(descriptor).st_dev) else "some"
    except OSError:
        return "unknown"
    return "none"


def _is_on_a_network(device: int) -> bool:
    number = f"{os.major(device)}:{os.minor(device)}"
    mounts = Path("/proc/self/mountinfo").read_text(errors="replace").splitlines()
    kinds = (line.partition(" - ")[2].split()[0] for line in mounts if line.split()[2] == number)
    return not NETWORK_FILE_SYSTEMS.isdisjoint(kinds)
