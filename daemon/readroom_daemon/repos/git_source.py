"""A git repository as a source: committed content only."""

import asyncio
import hashlib
import re
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass

from readroom_daemon.core.errors import ConflictError
from readroom_daemon.core.settings import LimitSettings
from readroom_daemon.repos.git import Git
from readroom_daemon.repos.links import MAX_TARGET_BYTES, follow_links
from readroom_daemon.repos.tree import BuiltTree, Inventory, decode_path, unreadable
from readroom_policies.paths import PathRules
from readroom_sandbox.protocol.build import SourceFile

FLAWS_BY_MODE = {b"120000": "link", b"160000": "submodule"}
COMMIT_ID = re.compile(r"[0-9a-f]{7,64}")


@dataclass(frozen=True)
class Branches:
    """The commit of each branch by name, and the name of the default branch."""

    tips: dict[str, str]
    default: str | None


@dataclass(frozen=True)
class GitTree:
    """The permitted files of one commit. It implements `Tree`."""

    source: "GitSource"
    commit: str
    rules: PathRules

    async def inventory(self) -> Inventory:
        inventory = Inventory(self.rules, self.source.limits)
        tree = f"{self.commit}:{self.source.prefix}"
        listing = self.source.git.records("ls-tree", "-r", "-z", "--long", tree, end=b"\0")
        links: dict[str, str] = {}
        async with aclosing(listing):
            async for entries in listing:
                await asyncio.to_thread(_add_entries, inventory, links, entries)
        if links:
            await asyncio.to_thread(follow_links, inventory, await self._targets(links))
        return inventory

    async def _targets(self, links: dict[str, str]) -> dict[str, str]:
        async with aclosing(self.source.git.contents(list(links.values()))) as contents:
            return {path: decode_path(await anext(contents)) for path in links}

    async def read(
        self, inventory: Inventory, paths: Sequence[str]
    ) -> AsyncGenerator[list[SourceFile], None]:
        ids = [inventory.digests[inventory.real_path(path)] for path in paths]
        async with aclosing(self.source.git.contents(ids)) as contents:
            for batch in inventory.batches(paths):
                yield [inventory.source_file(path, await anext(contents)) for path in batch]

    async def can_build_on(self, base: BuiltTree) -> bool:
        """True if the base is an ancestor of this commit or of the repo's usual branch.

        Commits on other branches are often rebased away, and their snapshots are then purged.
        """
        lasting = [self.commit]
        with suppress(ConflictError):
            lasting += [tip[1]] if (tip := await self.source.tip(self.source.usual_ref)) else []
        common = await self.source.git.attempt("merge-base", base.commit, *lasting)
        return common == f"{base.commit}\n".encode()


def _add_entries(inventory: Inventory, links: dict[str, str], entries: list[bytes]) -> None:
    """Adds files to the inventory, and the blob of each symbolic link to `links`."""
    for entry in entries:
        details, _, name = entry.partition(b"\t")
        mode, _, blob, length = details.split()
        path = decode_path(name)
        size = int(length) if length.isdigit() else 0
        flaw = FLAWS_BY_MODE.get(mode)
        if flaw == "link" and 0 < size <= MAX_TARGET_BYTES and inventory.may_follow(path):
            links[path] = blob.decode()
            inventory.require_room_for(len(links))
        elif inventory.admits(path, size, flaw):
            if not length.isdigit():
                raise unreadable()
            inventory.add(path, blob.decode(), size)


@dataclass(frozen=True)
class GitSource:
    """Looks up branches, tags and commits in a local repository or a mirror."""

    git: Git
    limits: LimitSettings
    usual_ref: str | None = None
    """The repo's `ref`, if the policy gives one."""
    prefix: str = ""
    """The sub-folder that is served, with its slash. Refs and history are the checkout's own."""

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

    async def tag_or_commit(self, ref: str) -> str | None:
        """The commit that a tag or an id names, if a branch or tag still leads to it."""
        tag = f"refs/tags/{ref.removeprefix('refs/tags/')}"
        is_name = tag.isprintable() and await self.git.attempt("check-ref-format", tag) is not None
        if is_name and (commit := await self._commit(tag)):
            return commit
        if not COMMIT_ID.fullmatch(ref.lower()) or not (commit := await self._commit(ref)):
            return None
        # Stashes and commits that were force-pushed away are in the object store too.
        return None if await self._unreachable({commit}) else commit

    async def lost_commits(self, commits: set[str]) -> set[str]:
        """The commits that cannot be reached from any branch, tag or detached HEAD."""
        return await self._unreachable(commits, "--ignore-missing", "HEAD") if commits else set()

    async def has_commit(self, commit: str) -> bool:
        return await self._commit(commit) == commit and not await self.lost_commits({commit})

    async def fingerprint(self) -> bytes:
        """Changes whenever the answer of `lost_commits` may."""
        listing = await self.git.run("show-ref", "--head", "--heads", "--tags")
        return hashlib.sha256(listing.stdout).digest()

    async def paths(self, commit: str) -> list[str]:
        return await self.git.paths(f"{commit}:{self.prefix}")

    def tree(self, commit: str, rules: PathRules) -> GitTree:
        return GitTree(self, commit, rules)

    async def _unreachable(self, commits: set[str], *also_from: str) -> set[str]:
        """Walks history once, until all are found. `--contains` would walk once for each ref."""
        unmet = {commit.encode() for commit in commits}
        walk = self.git.records("rev-list", "--branches", "--tags", *also_from, "--", end=b"\n")
        async with aclosing(walk):
            async for ids in walk:
                unmet.difference_update(ids)
                if not unmet:
                    break
        return {commit.decode() for commit in unmet}

    async def _commit(self, name: str) -> str | None:
        found = await self.git.attempt(
            "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}"
        )
        return found.decode().strip() if found else None
