"""How both sides of the wall read a path that a caller wrote."""

import posixpath

from readroom_sandbox.protocol import REPO_MOUNT


def clean_path(path: str) -> str | None:
    """The path from the repository's root, or None if it leads outside."""
    if path in ("/", REPO_MOUNT):
        return ""
    clean = posixpath.normpath(path.removeprefix(f"{REPO_MOUNT}/"))
    if clean.startswith("/") or clean.partition("/")[0] == "..":
        return None
    return "" if clean == "." else clean
