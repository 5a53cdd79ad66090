"""The audit key, which is made once and never replaced."""

import secrets
from contextlib import closing

from readroom_daemon.audit.chain import KEY_BYTES, ORIGIN, Chain
from readroom_daemon.audit.folder import exclusive, lock_path, log_files, unavailable
from readroom_daemon.core.errors import UnavailableError
from readroom_daemon.core.files import write_atomically
from readroom_daemon.core.home import Home
from readroom_daemon.store.audit_head import Head, HeadStore, write_durably


def wrong_key() -> UnavailableError:
    return unavailable(
        "audit.key is missing, or is not the key that wrote the audit log. Restore it from a "
        "backup, or start a new log as docs/audit.md describes."
    )


def read_chain(home: Home) -> Chain | None:
    try:
        key = bytes.fromhex(home.audit_key.read_text("utf-8-sig"))
    except (FileNotFoundError, ValueError):
        return None
    return Chain(key) if len(key) == KEY_BYTES else None


def read_head(home: Home) -> Head | None:
    if not home.database.exists():
        return None
    with closing(HeadStore(home.database)) as store:
        return store.read()


def has_begun(home: Home) -> bool:
    head = read_head(home)
    return home.audit_key.exists() or bool(log_files(home)) or bool(head and head.link != ORIGIN)


def open_chain(home: Home) -> Chain:
    if chain := read_chain(home):
        return chain
    with exclusive(lock_path(home)):
        if not has_begun(home):
            _begin(home)
    if chain := read_chain(home):
        return chain
    raise wrong_key()


def _begin(home: Home) -> None:
    """Stores the head first, so that a key without a head is never the work of a crash."""
    key = secrets.token_bytes(KEY_BYTES)
    write_durably(home.database, Head(ORIGIN, Chain(key).seal(ORIGIN)))
    write_atomically(home.audit_key, f"{key.hex()}\n".encode())
