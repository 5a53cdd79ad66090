"""The settings that confine one guest in a container."""

from typing import Any

from readroom_sandbox.host import seccomp
from readroom_sandbox.host.engine import Engine
from readroom_sandbox.host.runtime import MAX_PROCESSES, SCRATCH_BYTES, Mount, SandboxError, Spec

# A container's first process sets what the engine does not, and every other process inherits it.
CONFINER = """\
import ctypes, posix, struct, sys
def prctl(*values):
    if ctypes.CDLL(None).prctl(*map(ctypes.c_ulong, values), ctypes.c_ulong(0), ctypes.c_ulong(0)):
        sys.exit("the guest cannot confine itself")
SET_NO_NEW_PRIVS, SET_SECCOMP, MODE_FILTER = 38, 22, 2
prctl(SET_NO_NEW_PRIVS, 1, 0)
if steps := bytes.fromhex(sys.argv[1]):
    code = ctypes.create_string_buffer(steps)
    header = struct.pack("HP", len(steps) // 8, ctypes.addressof(code))
    program = ctypes.create_string_buffer(header)
    prctl(SET_SECCOMP, MODE_FILTER, ctypes.addressof(program))
posix.execv(sys.executable, sys.argv[2:])
"""


def config(
    engine: Engine,
    spec: Spec,
    *,
    labels: dict[str, str],
    oci_runtime: str | None,
    guest_sets_no_new_privileges: bool,
) -> dict[str, Any]:
    confines_itself = guest_sets_no_new_privileges or engine.podman
    return {
        "Image": engine.image.name,
        "Env": engine.image.unwanted,  # A name with no value unsets it.
        "Entrypoint": _confined(engine, spec) if confines_itself else spec.command,
        "Cmd": [],
        "User": engine.user,
        "WorkingDir": "/",
        "Hostname": "sandbox",
        "Labels": labels,
        "Healthcheck": {"Test": ["NONE"]},
        "StopSignal": "SIGKILL",  # Podman asks first, and waits, even when told to remove.
        "NetworkDisabled": True,
        "OpenStdin": True,
        "StdinOnce": True,  # The guest sees its input end when the daemon dies.
        "AttachStdin": True,
        "AttachStdout": True,
        "HostConfig": {
            "AutoRemove": True,
            "Init": not confines_itself,  # It would be unconfined. The watchdog does its job.
            "Runtime": oci_runtime,
            "NetworkMode": "none",
            "ReadonlyRootfs": True,
            "CapDrop": ["ALL"],
            "SecurityOpt": [] if guest_sets_no_new_privileges else ["no-new-privileges"],
            "UsernsMode": "host",  # Mounts belong to host ids, which remapping would shift.
            "LogConfig": {"Type": "none"},
            **_limits(engine, spec),
            **_mounts(engine, spec),
            **_scratch(engine, spec),
        },
    }


def _confined(engine: Engine, spec: Spec) -> list[str]:
    """Podman's filter of system calls, unlike Docker's, allows keyrings and new namespaces."""
    steps = seccomp.program() if engine.podman else b""
    return ["python3", "-S", "-c", CONFINER, steps.hex(), *spec.command]


def _limits(engine: Engine, spec: Spec) -> dict[str, Any]:
    limits = {
        "Memory": spec.memory_mb * 2**20,
        "MemorySwap": spec.memory_mb * 2**20,
        "PidsLimit": MAX_PROCESSES,
        "Ulimits": [{"Name": "core", "Soft": 0, "Hard": 0}],
    }
    if engine.limits_cpu:
        limits["NanoCpus"] = int(min(spec.cpus, engine.cpus) * 1e9)
    if engine.shares_cpu:
        limits["CpuShares"] = 128 if spec.role == "builder" else 1024
    return limits


def _mounts(engine: Engine, spec: Spec) -> dict[str, Any]:
    for mount in spec.mounts:
        if not mount.source.is_dir():  # Some engines would create it.
            raise SandboxError(f"Cannot mount {mount.source}: there is no such folder.")
    if engine.selinux:
        return {"Binds": [_relabelled(engine, mount) for mount in spec.mounts]}
    return {"Mounts": [_bind(engine, mount) for mount in spec.mounts]}


def _bind(engine: Engine, mount: Mount) -> dict[str, Any]:
    return {
        "Type": "bind",
        "Source": engine.paths.of(mount.source),
        "Target": mount.target,
        "ReadOnly": not mount.writable,
        "BindOptions": {"NonRecursive": True},  # Sub-mounts would stay writable.
    }


def _relabelled(engine: Engine, mount: Mount) -> str:
    """Only this form of mount can relabel. What is mounted is a snapshot, and never a source.

    `z` is the label that containers share. `Z` would lock the other sessions out of a snapshot.
    """
    if ":" in (source := engine.paths.of(mount.source)):
        raise SandboxError(
            f"With SELinux, the engine cannot mount {source}. Move the home to a path with no `:`."
        )
    return f"{source}:{mount.target}:{'rw' if mount.writable else 'ro'},z"


def _scratch(engine: Engine, spec: Spec) -> dict[str, Any]:
    """Only a builder has anywhere to write."""
    folders: dict[str, str] = {}
    if engine.podman:  # Podman would mount these writable, despite the read-only root.
        folders |= dict.fromkeys(("/run", "/tmp", "/var/tmp"), "ro")
    if engine.guest_is_root:  # A root guest would own /dev, and could write there.
        folders["/dev"] = "ro,dev,mode=755"
    if spec.role == "builder":
        folders |= dict.fromkeys(("/tmp", "/dev/shm"), f"size={SCRATCH_BYTES},mode=1777")
    return {"Tmpfs": folders, "IpcMode": "none"}
