"""A plain folder as a source. Its commit is a digest of the permitted content."""

import asyncio
import hashlib
import os
import stat
import time
from collections import Counter
from collections.abc import AsyncGenerator, Callable, Sequence
from pathlib import Path
from typing import Literal, TypeVar

import msgspec

from readroom_daemon.core.settings import LimitSettings
from readroom_daemon.repos import folder_walk
from readroom_daemon.repos.links import follow_links
from readroom_daemon.repos.tree import BuiltTree, Inventory, decode_path, unreadable
from readroom_policies.paths import PathRules
from readroom_sandbox.protocol.build import SourceFile

# File times are coarse: a file newer than this could change again and keep its time.
SETTLE_NANOSECONDS = 10**9

Stamp = tuple[int, int, int, int]
T = TypeVar("T")


class FolderTree:
    """A folder's permitted files at the time of listing. It implements `Tree`."""

    def __init__(self, root: Path, inventory: Inventory) -> None:
        self._root = root
        self._inventory = inventory
        self.commit = _commit_of(inventory)

    async def inventory(self) -> Inventory:
        return self._inventory

    async def read(
        self, inventory: Inventory, paths: Sequence[str]
    ) -> AsyncGenerator[list[SourceFile], None]:
        for batch in inventory.batches(paths):
            yield await asyncio.to_thread(self._read, batch)
        self.commit = await asyncio.to_thread(_commit_of, inventory)

    async def can_build_on(self, base: BuiltTree) -> bool:
        return await self.loss_since(base) != "files"

    async def loss_since(self, snapshot: BuiltTree) -> Literal["files", "text"] | None:
        """What the snapshot has that the folder has lost: whole files, edited text or nothing."""
        if snapshot.commit == self.commit:
            return None
        try:
            lost = await asyncio.to_thread(self._changed_since, snapshot)
        except OSError:  # The cache has been emptied.
            return "files"
        if not lost:
            return None
        return "text" if lost <= self._inventory.digests.keys() else "files"

    def _changed_since(self, snapshot: BuiltTree) -> set[str]:
        changed = snapshot.digests().items() - self._inventory.digests.items()
        return {path for path, _ in changed if snapshot.holds(path)}

    def _read(self, paths: list[str]) -> list[SourceFile]:
        files, inventory = [], self._inventory
        for path in paths:
            real = inventory.real_path(path)
            content = folder_walk.read(self._root, real, inventory.limits.file_bytes)
            if content is None:
                inventory.leave_out(path, "unreadable")
            else:
                inventory.add(path, _digest(content), len(content))
                files.append(inventory.source_file(path, content))
        return files


class FolderSource:
    """Lists a folder's files, and remembers their digests so as not to reread unchanged ones."""

    def __init__(self, root: Path, limits: LimitSettings, private: Path) -> None:
        self._root = root
        self._limits = limits
        # The daemon's own home may lie inside the folder. It holds keys and other repos.
        self._private = (
            folder_walk.prefix_of(private, root) if private.is_relative_to(root) else None
        )
        self._known: dict[str, tuple[Stamp, str]] = {}

    async def tree(self, rules: PathRules) -> FolderTree:
        return await _walk_in_thread(lambda: FolderTree(self._root, self._make_inventory(rules)))

    async def paths(self) -> list[str]:
        return await _walk_in_thread(lambda: [each.path for each in folder_walk.walk(self._root)])

    async def fingerprint(self) -> bytes:
        """Changes whenever a file may have. It reads only metadata, and holds for any rules."""

        def stamps() -> bytes:
            digest = hashlib.sha256()
            for entry in folder_walk.walk(self._root):
                digest.update(ascii((entry.path, _stamp(entry.status))).encode())
            return digest.digest()

        return await _walk_in_thread(stamps)

    def _make_inventory(self, rules: PathRules) -> Inventory:
        inventory = Inventory(rules, self._limits)
        found, links, present = [], {}, set()
        for path, status, flaw, target in folder_walk.walk(self._root):
            present.add(path)
            if self._private is not None and path.startswith(self._private):
                continue
            if flaw == "link" and inventory.may_follow(path):
                links[path] = self._relative(path, target)
            elif inventory.admits(path, status.st_size, flaw, folder=stat.S_ISDIR(status.st_mode)):
                found.append((path, status))
            inventory.require_room_for(max(len(found), len(links)))
        for gone in set(self._known) - present:
            self._known.pop(gone, None)
        self._add_files(inventory, found)
        follow_links(inventory, links)
        return inventory

    def _add_files(self, inventory: Inventory, found: list[tuple[str, os.stat_result]]) -> None:
        names = Counter((status.st_dev, status.st_ino) for _, status in found)
        for path, status in found:
            if names[status.st_dev, status.st_ino] < status.st_nlink:
                # Another of its names is denied, or lies outside the folder.
                inventory.leave_out(path, "hard_link")
            elif digest := self._digest_of(path, status):
                inventory.add(path, digest, status.st_size)
            else:
                inventory.leave_out(path, "unreadable")

    def _relative(self, link: str, target: str) -> str:
        """An absolute target that lies in the folder, as the way there from the link."""
        inside = target.removeprefix(decode_path(bytes(self._root)) + "/")
        return target if inside == target else "../" * link.count("/") + f"./{inside}"

    def _digest_of(self, path: str, status: os.stat_result) -> str | None:
        stamp = _stamp(status)
        if (known := self._known.get(path)) and known[0] == stamp:
            return known[1]
        settled = status.st_ctime_ns < time.time_ns() - SETTLE_NANOSECONDS
        content = folder_walk.read(self._root, path, self._limits.file_bytes)
        if content is None:
            return None
        digest = _digest(content)
        if settled:
            self._known[path] = stamp, digest
        return digest


async def _walk_in_thread(walk: Callable[[], T]) -> T:
    try:
        return await asyncio.to_thread(walk)
    except OSError:
        raise unreadable() from None


def _stamp(status: os.stat_result) -> Stamp:
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:40]


def _commit_of(inventory: Inventory) -> str:
    """A snapshot names the files that it leaves out, so they are part of the version."""
    listed = inventory.digests | inventory.left_out
    return _digest(msgspec.msgpack.encode(listed, order="deterministic"))
