"""Replaces the symbolic links of an inventory with the files that they lead to.

It sees only what the user may read, and never asks the source. So a link cannot leave the tree, and
one to a denied path is the same as one to nothing.
"""

from bisect import bisect_left
from collections import deque
from itertools import accumulate
from typing import NamedTuple

from readroom_daemon.repos.tree import Inventory

MAX_TARGET_BYTES = 4096
# Links may add as much as the tree itself holds, or this much to a small tree.
SPARE_FILES = 10_000
SPARE_BYTES = 2**27
_MOST_HOPS = 40  # As in Linux.


class _Alias(NamedTuple):
    path: str
    """The name under which the snapshot shows the target."""
    links: tuple[str, ...]
    """Where the links on the way to `path` really are. The last is the one to follow."""


def follow_links(inventory: Inventory, targets: dict[str, str]) -> None:
    """`targets` has the text of each link that the inventory may follow."""
    if targets:
        _Follower(inventory, _Resolver(inventory, targets).visible_links()).run()


class _Resolver:
    """Follows links by their text, through the folders that hold something permitted."""

    def __init__(self, inventory: Inventory, targets: dict[str, str]) -> None:
        self._targets = targets
        self._flaws = inventory.left_out
        self._permitted = set(filter(inventory.rules.permits, targets))
        self._paths = sorted({*inventory.sizes, *self._flaws, *self._permitted})

    def visible_links(self) -> dict[str, str | None]:
        """Where each leads. One that is permitted only as a folder counts only if it is one."""
        resolved = {link: self._resolve(link) for link in self._targets}
        return {link: real for link, real in resolved.items() if real or link in self._permitted}

    def _resolve(self, link: str) -> str | None:
        """The path with no link in it, or None if it leaves the tree or never ends."""
        real, _, name = link.rpartition("/")
        own_folder, ahead, hops = f"{real}/", [name], 0
        while ahead and self._flaws.get(real) != "submodule" and len(real) <= MAX_TARGET_BYTES:
            name = ahead.pop()
            step = f"{real}/{name}" if real else name
            if name in ("", ".", ".."):  # These need a folder.
                if real and not (own_folder.startswith(f"{real}/") or _inside(self._paths, real)):
                    return None
                if name == ".." and not real:
                    return None
                real = real.rpartition("/")[0] if name == ".." else real
            elif (target := self._targets.get(step)) is None:
                real = step
            elif (hops := hops + 1) > _MOST_HOPS or target[:1] in ("", "/"):
                return None
            else:
                ahead += (target if step in self._permitted else f"{target}/").split("/")[::-1]
        return real


class _Follower:
    """Adds what the links lead to, nearest first, until they have added too much."""

    def __init__(self, inventory: Inventory, resolved: dict[str, str | None]) -> None:
        self._inventory = inventory
        self._resolved = resolved
        self._flaws = dict(inventory.left_out)
        self._sizes = dict(inventory.sizes)
        self._paths = sorted({*self._sizes, *self._flaws, *resolved})
        sizes = (self._sizes.get(path, 0) for path in self._paths)
        self._bytes_before = list(accumulate(sizes, initial=0))
        room = inventory.limits.repo_files - max(len(self._sizes), len(self._flaws))
        self._spare_files = min(max(len(self._paths), SPARE_FILES), room)
        self._spare_bytes = max(self._bytes_before[-1], SPARE_BYTES)
        # Small targets go first and links behind links last, so a flood starves only itself.
        by_size = sorted(resolved, key=lambda link: (len(self._reached(link)), link))
        self._waiting = deque(_Alias(link, (link,)) for link in by_size)

    def run(self) -> None:
        while self._waiting:
            alias = self._waiting.popleft()
            if flaw := self._follow(alias):
                self._inventory.admits(alias.path, 0, flaw)

    def _follow(self, alias: _Alias) -> str | None:
        """Returns why the link is left out, if it is."""
        real, reached = self._resolved[alias.links[-1]], self._reached(alias.links[-1])
        if real is None or not reached or any(each.startswith(f"{real}/") for each in alias.links):
            return "link"
        size = self._bytes_before[reached.stop] - self._bytes_before[reached.start]
        if len(reached) > self._spare_files or size > self._spare_bytes:
            return "link_limit"
        self._spare_files -= len(reached)
        self._spare_bytes -= size
        for target in self._paths[reached.start : reached.stop]:
            self._copy(target, alias.path + target.removeprefix(real), alias)
        return None

    def _copy(self, target: str, path: str, alias: _Alias) -> None:
        if target in self._resolved:
            if self._inventory.may_follow(path):
                self._waiting.append(_Alias(path, (*alias.links, target)))
        elif self._inventory.admits(path, 0, self._flaws.get(target)):
            self._inventory.add_link(path, target)

    def _reached(self, link: str) -> range:
        """The places in `_paths` of the file that a link leads to, or of all in its folder."""
        if not (real := self._resolved[link]):  # A link to the root is a loop.
            return range(0)
        if real in self._sizes or real in self._flaws:
            return range(at := bisect_left(self._paths, real), at + 1)
        return _inside(self._paths, real)


def _inside(paths: list[str], folder: str) -> range:
    """The places of a folder's contents among sorted paths. "0" is the character after "/"."""
    return range(bisect_left(paths, f"{folder}/"), bisect_left(paths, f"{folder}0"))
