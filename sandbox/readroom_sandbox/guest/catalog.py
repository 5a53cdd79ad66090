"""The name of every file that the user may read, whether the snapshot holds it or left it out."""

from collections.abc import Iterable, Mapping
from functools import cached_property

import msgspec

_PATHS, _LEFT_OUT = "paths", "left_out"


def write_catalog(index: str, held: Iterable[str], left_out: Mapping[str, str]) -> None:
    with open(f"{index}/{_PATHS}", "wb") as file:
        file.write(joined(sorted({*held, *left_out})))
    with open(f"{index}/{_LEFT_OUT}", "wb") as file:
        file.write(msgspec.msgpack.encode(left_out, order="sorted"))


def joined(paths: Iterable[str]) -> bytes:
    """Each path with a NUL after it."""
    return "\0".join([*paths, ""]).encode()


class Catalog:
    """Reads the names from a snapshot's index. It keeps only the left-out ones in memory."""

    def __init__(self, index: str) -> None:
        self._index = index

    def joined_paths(self) -> bytes:
        return self._read(_PATHS)

    def paths(self) -> list[str]:
        """In order, with those that were left out."""
        return self.joined_paths().decode().split("\0")[:-1]

    @cached_property
    def left_out(self) -> dict[str, str]:
        """The reason for each path, in path order."""
        return msgspec.msgpack.decode(self._read(_LEFT_OUT), type=dict[str, str])

    def left_out_under(self, folder: str) -> list[str]:
        prefix = folder and f"{folder}/"
        return [path for path in self.left_out if path.startswith(prefix)]

    def _read(self, name: str) -> bytes:
        with open(f"{self._index}/{name}", "rb") as file:
            return file.read()
