"""Reading and editing `policy.toml` on disk."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from readroom_daemon.errors import InvalidError, broken_file
from readroom_daemon.files import locked, write_atomically
from readroom_policies.document import MAX_BYTES, DocumentError
from readroom_policies.policy import Policy, parse_policy


def read_policy(path: Path) -> tuple[Policy, bytes]:
    content = _read(path)
    try:
        return parse_policy(content), content
    except DocumentError as error:
        raise broken_file(path, error) from error


@contextmanager
def editing_policy(path: Path, edit: Callable[[bytes], bytes]) -> Iterator[None]:
    """Checks an edit, and saves it only if the body succeeds. Concurrent edits take turns."""
    with locked(path.with_suffix(".lock")):
        content = _read(path)
        try:
            edited = edit(content)
        except DocumentError as error:
            if error.line:
                raise broken_file(path, error) from None
            raise InvalidError("invalid_edit", f"Nothing was changed: {error.message}") from None
        yield
        if edited != content:
            write_atomically(path, edited)


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InvalidError("invalid_file", f"{path}: {error.strerror}.") from None
