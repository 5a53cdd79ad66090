"""The command line that confines one guest with bubblewrap."""

import os
import shlex
import shutil
import sys
from dataclasses import replace
from pathlib import Path

from readroom_sandbox.host import leave_root
from readroom_sandbox.host.cache import RootFilesystem
from readroom_sandbox.host.runtime import (
    MAX_PROCESSES,
    SCRATCH_BYTES,
    Mount,
    SandboxError,
    Spec,
    guest_ids,
)

# With --as-pid-1 the guest's watchdog is the init process: nothing inside can stop or outlive it.
ISOLATION = shlex.split(
    "--unshare-all --unshare-user --disable-userns --cap-drop ALL "
    "--hostname sandbox --chdir / --clearenv --as-pid-1 --die-with-parent"
)
BUILDER_NICENESS = 10

# RLIMIT_DATA, unlike RLIMIT_AS, leaves out mapped files, and an index can run to gigabytes.
# RLIMIT_NPROC counts this sandbox's processes alone only if it is set inside its user namespace.
LIMITER = """\
import posix, resource as r, sys
for kind, most in (r.RLIMIT_DATA, {memory}), (r.RLIMIT_NPROC, {processes}), (r.RLIMIT_CORE, 0):
    ceiling = r.getrlimit(kind)[1]
    r.setrlimit(kind, [most if ceiling == r.RLIM_INFINITY else min(most, ceiling)] * 2)
posix.nice({niceness})
posix.execv(sys.executable, sys.argv[1:])
"""


def command(tree: RootFilesystem, spec: Spec, options: list[str]) -> list[str]:
    mounts = [*(Mount(part, f"/{part.name}") for part in tree.root.iterdir()), *spec.mounts]
    prefix: list[str] = []
    if os.getuid() == 0:
        prefix, mounts = _leaving_root(mounts)
    words = [*prefix, program(), *ISOLATION, *options]
    for name, value in tree.environment.items():
        words += ["--setenv", name, value]
    for mount in mounts:
        words += _bind(mount)
    words += ["--proc", "/proc", "--dev", "/dev", *_scratch(spec)]
    words += ["--remount-ro", "/dev", "--remount-ro", "/"]
    return [*words, "--", *_limited(spec)]


def program() -> str:
    if (found := shutil.which("bwrap")) is None:
        raise SandboxError("`bwrap` is not on PATH. To use it, install the bubblewrap package.")
    return found


def _leaving_root(mounts: list[Mount]) -> tuple[list[str], list[Mount]]:
    """Process limits do not apply to root, so a root daemon starts bubblewrap as another user."""
    handed = [
        replace(mount, source=Path(leave_root.handed_over(index)))
        for index, mount in enumerate(mounts)
    ]
    arguments = map(str, (*guest_ids(), *(mount.source for mount in mounts)))
    return [sys.executable, "-I", "-S", leave_root.__file__, *arguments, "--"], handed


def _limited(spec: Spec) -> list[str]:
    limiter = LIMITER.format(
        memory=spec.memory_mb * 2**20,
        processes=MAX_PROCESSES,
        niceness=BUILDER_NICENESS if spec.role == "builder" else 0,
    )
    return ["python3", "-S", "-c", limiter, *spec.command]


def _bind(mount: Mount) -> list[str]:
    return ["--bind" if mount.writable else "--ro-bind", str(mount.source), mount.target]


def _scratch(spec: Spec) -> list[str]:
    """Only a builder has anywhere to write."""
    places = ("/tmp", "/dev/shm") if spec.role == "builder" else ()
    return [word for place in places for word in ("--size", str(SCRATCH_BYTES), "--tmpfs", place)]
