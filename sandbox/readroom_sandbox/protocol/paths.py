"""What both sides of the wall know of paths: how to read one, and which a snapshot can hold."""

import posixpath

from readroom_sandbox.protocol.wire import REPO_MOUNT

MAX_DEPTH = 100
MAX_PATH_BYTES = 2048
MAX_NAME_BYTES = 255


def clean_path(path: str) -> str | None:
    """The path from the repository's root, or None if it leads outside."""
    if path in ("/", REPO_MOUNT):
        return ""
    clean = posixpath.normpath(path.removeprefix(f"{REPO_MOUNT}/"))
    if clean.startswith("/") or clean.partition("/")[0] == "..":
        return None
    return "" if clean == "." else clean


def flaw_in(path: str) -> str | None:
    """The reason that a file at this path is left out of a snapshot, if there is one."""
    try:
        encoded = path.encode()
    except UnicodeEncodeError:
        return "unusable_name"
    names = encoded.split(b"/")
    if "\0" in path or any(n in (b"", b".", b"..") or len(n) > MAX_NAME_BYTES for n in names):
        return "unusable_name"
    return "too_deep" if len(names) > MAX_DEPTH or len(encoded) > MAX_PATH_BYTES else None
