"""The one place where a guest loads code after it has started.

Everything else imports at the top of its module. What is here is slow to load, and most sandboxes
never need it, or do not need it to answer their first Ping.
"""

from collections.abc import Callable, Iterator
from importlib import import_module
from types import ModuleType


def guest_module(name: str) -> ModuleType:
    """A module of this package, such as `builder` or `tools.read_file`."""
    return import_module(f"readroom_sandbox.guest.{name}")


def grammar_module(name: str) -> ModuleType:
    """The tree-sitter package for one language."""
    return import_module(name)


def document_reader(name: str) -> Callable[[bytes], Iterator[str]]:
    """The reader named `pdf` or `office`. PDFium is large."""
    reader: Callable[[bytes], Iterator[str]] = guest_module(f"documents.{name}").parts_of
    return reader


def dense_line_counter() -> Callable[[bytes, bytes], int]:
    """It needs NumPy, which a session's first search should not wait for."""
    from readroom_sandbox.guest.search.dense import count_lines

    return count_lines


def malloc_trim() -> Callable[[int], int] | None:
    """glibc's function of that name. musl has none."""
    import ctypes

    return getattr(ctypes.CDLL(None), "malloc_trim", None)
