"""A git repository as a source: committed content only."""

import asyncio
import re
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import dataclass

from readroom_daemon.errors import ConflictError
from readroom_daemon.repos.git import Git
from readroom_daemon.repos.tree import Inventory, decode_path, unreadable
from readroom_daemon.settings import LimitSettings
from readroom_policies.paths import PathRules
from readroom_sandbox.protocol import SourceFile

FLAWS_BY_MODE = {b"120000": "link", b"160000": "submodule"}
COMMIT_ID = re.compile(r"[0-9a-f]{7,64}")


@dataclass(frozen=True)
class Branches:
    tips: dict[str, str]
    default: str | None


@dataclass(frozen=True)
class GitTree:
    git: Git
    commit: str
    rules: PathRules
    limits: LimitSettings

    async def inventory(self) -> Inventory:
        inventory = Inventory(self.rules, self.limits)
        listing = self.git.records("ls-tree", "-r", "-z", "--long", self.commit, end=b"\0")
        async with aclosing(listing):
            async for entries in listing:
                await asyncio.to_thread(_take_stock, inventory, entries)
        return inventory

    async def read(
        self, inventory: Inventory, paths: Sequence[str]
    ) -> AsyncGenerator[list[SourceFile], None]:
        ids = [inventory.digests[path] for path in paths]
        async with aclosing(self.git.contents(ids)) as contents:
            for batch in inventory.batches(paths):
                yield [SourceFile(path, await anext(contents)) for path in batch]


def _take_stock(inventory: Inventory, entries: list[bytes]) -> None:
    for entry in entries:
        details, _, name = entry.partition(b"\t")
        mode, _, blob, length = details.split()
        path = decode_path(name)
        size = int(length) if length.isdigit() else 0
        if inventory.admits(path, size, FLAWS_BY_MODE.get(mode)):
            if not length.isdigit():
                raise unreadable()
            inventory.add(path, blob.decode(), size)


@dataclass(frozen=True)
class GitSource:
    git: Git
    limits: LimitSettings

    async def branches(self) -> Branches:
        listing = await self.git.output(
            "for-each-ref", "--format=%(HEAD)%(objectname) %(refname:strip=2)", "refs/heads"
        )
        tips, default = {}, None
        for line in listing.decode(errors="replace").split("\n")[:-1]:
            commit, _, name = line[1:].partition(" ")
            tips[name] = commit
            default = name if line[0] == "*" else default
        return Branches(tips, default)

    async def tip(self, ref: str | None) -> tuple[str | None, str] | None:
        """A branch's name and commit. Without `ref`, those of the default branch."""
        branches = await self.branches()
        name = branches.default if ref is None else ref.removeprefix("refs/heads/")
        if name in branches.tips:
            return name, branches.tips[name]
        if ref is not None:
            return None
        if detached := await self._commit("HEAD"):
            return None, detached
        if len(branches.tips) == 1:  # A bare repository whose HEAD names a branch never pushed.
            return next(iter(branches.tips.items()))
        raise ConflictError(
            "no_default_branch",
            "This repo's source has no default branch. Name a branch, or set `ref` in the policy."
            if branches.tips
            else "This repo's source has no commits yet.",
        )

    async def past(self, ref: str) -> str | None:
        """The commit of a tag or an id, if a branch or tag still leads to it."""
        tag = f"refs/tags/{ref.removeprefix('refs/tags/')}"
        is_name = tag.isprintable() and await self.git.attempt("check-ref-format", tag) is not None
        if is_name and (commit := await self._commit(tag)):
            return commit
        if not COMMIT_ID.fullmatch(ref.lower()) or not (commit := await self._commit(ref)):
            return None
        # Stashes and commits that were force-pushed away are in the object store too.
        # `--contains` would walk the history once for each ref.
        reachable = self.git.records("rev-list", "--branches", "--tags", end=b"\n")
        async with aclosing(reachable):
            async for ids in reachable:
                if commit.encode() in ids:
                    return commit
        return None

    async def leads_to(self, commit: str) -> bool:
        return bool(await self.past(commit)) or await self._commit("HEAD") == commit

    def tree(self, commit: str, rules: PathRules) -> GitTree:
        return GitTree(self.git, commit, rules, self.limits)

    async def _commit(self, revision: str) -> str | None:
        found = await self.git.attempt(
            "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}"
        )
        return found.decode().strip() if found else None
