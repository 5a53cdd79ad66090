"""Lists what commits changed, through one user's path rules. It reads no file and no message."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field, replace

from readroom_daemon.core.settings import LimitSettings
from readroom_daemon.repos.git import Git, as_lines, split_paths
from readroom_daemon.repos.git_source import COMMIT_ID, FLAWS_BY_MODE
from readroom_daemon.repos.tree import decode_path
from readroom_policies.paths import PathRules
from readroom_sandbox.protocol.paths import flaw_in

LARGEST_BATCH = 4096
# Git finds renames by reading files, denied ones too, so that is left to the sandbox.
DIFF_TREE = ("diff-tree", "--stdin", "-r", "-z", "--raw", "-c", "--root", "--parents", "--always")
DIFF_TREE_OPTIONS = ("--no-renames", "--no-abbrev", "--ignore-submodules=none")
LIST_DELETED = (
    "diff-tree",
    "--stdin",
    "-r",
    "-z",
    "--name-only",
    "--no-commit-id",
    "--diff-filter=D",
)
RECENT_COMMITS = 1000
NO_FILE = (b"000000", b"040000")


@dataclass(frozen=True)
class Blob:
    """One version of a file in git. `flaw` says why it cannot be read, such as being a link."""

    path: str
    id: str
    flaw: str | None


@dataclass(frozen=True)
class FileChange:
    """What a commit did to one path. A side is None where the file does not exist."""

    path: str
    old: list[Blob | None]
    """One for each parent."""
    new: Blob | None


@dataclass(frozen=True)
class Revision:
    """A commit's id, its parents and its permitted changes, without its message or content.

    For a merge, the changes are the files that differ from every parent.
    """

    id: str
    parents: list[str]
    changes: list[FileChange] = field(default_factory=list)
    has_denied: bool = False

    def within(self, path: str) -> list[FileChange]:
        return [c for c in self.changes if path in ("", c.path) or c.path.startswith(f"{path}/")]


@dataclass(frozen=True)
class PermittedHistory:
    """The history that leads to `head`, filtered by one user's path rules."""

    git: Git
    head: str
    rules: list[PathRules]
    """A path must pass them all."""
    limits: LimitSettings

    def allows(self, path: str) -> bool:
        return all(rules.permits(path) for rules in self.rules)

    def can_show(self, path: str) -> bool:
        """Whether the rules allow the path, and a snapshot could hold a file of that name."""
        return self.allows(path) and not flaw_in(path)

    async def ancestor(self, name: str) -> str | None:
        """The full id of the named commit, if it is the head or one of its ancestors."""
        if name.upper() in ("", "HEAD"):
            return self.head
        if not COMMIT_ID.fullmatch(name := name.lower()):
            return None
        base = await self.git.attempt("merge-base", name, self.head)
        commit = (base or b"").decode().strip()
        return commit if commit.startswith(name) else None

    async def file(self, commit: str, path: str) -> Blob | None:
        listing = await self.git.output("ls-tree", "-z", commit, "--", path)
        if not (listing and self.can_show(path)):
            return None
        mode, _, blob = listing.partition(b"\t")[0].split()
        return _blob(path, mode, blob)

    async def touching(self, start: str, path: str, wanted: int) -> AsyncGenerator[Revision, None]:
        """The commits that `git log` lists for a path, newest first, denied changes or not.

        `wanted` is how many the reader expects to need.
        """
        ids: list[str] = []
        size = min(wanted, LARGEST_BATCH)
        listing = self.git.records("rev-list", start, "--", *_pathspec(path), end=b"\n")
        async with aclosing(listing):
            async for lines in listing:
                ids += map(bytes.decode, lines)
                while len(ids) >= size:
                    for revision in await self.revisions(ids[:size]):
                        yield revision
                    ids, size = ids[size:], min(size * 4, LARGEST_BATCH)
        for revision in await self.revisions(ids):
            yield revision

    async def parents_along(self, start: str, path: str) -> dict[str, list[str]]:
        """Each commit that changed the path, children first, with its parents among those."""
        listing = await self.git.output("rev-list", "--topo-order", "--parents", start, "--", path)
        return {ids[0]: ids[1:] for ids in map(str.split, listing.decode().splitlines())}

    async def revisions(self, requests: Sequence[str], path: str = "") -> list[Revision]:
        """A request is a commit's id, or that and the one parent to compare it with."""
        if not requests:
            return []
        feed = as_lines(requests)
        arguments = *DIFF_TREE, *DIFF_TREE_OPTIONS, "--", *_pathspec(path)
        return await asyncio.to_thread(self._parse, await self.git.output(*arguments, feed=feed))

    async def changing_denied(self, revisions: Sequence[Revision]) -> set[str]:
        """The ids of those that change a denied file. A merge is compared with its first parent."""
        merges = [f"{each.id} {each.parents[0]}" for each in revisions if len(each.parents) > 1]
        return {each.id for each in (*revisions, *await self.revisions(merges)) if each.has_denied}

    async def known_paths(self) -> list[str]:
        """The head's files and those lately deleted, denied or not."""
        present, recent = await asyncio.gather(
            self.git.paths(self.head),
            self.git.output("rev-list", f"--max-count={RECENT_COMMITS}", self.head),
        )
        deleted = await self.git.output(*LIST_DELETED, "--no-renames", feed=recent)
        return present + split_paths(deleted)

    def _parse(self, listing: bytes) -> list[Revision]:
        revisions: list[Revision] = []
        fields = iter(listing.split(b"\0")[:-1])
        for entry in fields:
            if not entry.startswith(b":"):
                commit, *parents = entry.decode().split()
                revisions.append(Revision(commit, parents))
            elif self.can_show(path := decode_path(next(fields))):
                revisions[-1].changes.append(_change(path, entry))
            elif not (revisions[-1].has_denied or self.allows(path)):
                revisions[-1] = replace(revisions[-1], has_denied=True)
        return revisions


def _change(path: str, entry: bytes) -> FileChange:
    """An entry is the mode on each side, then the object on each side, then a status."""
    *words, _ = entry.lstrip(b":").split()
    sides = len(words) // 2
    *old, new = (_blob(path, *side) for side in zip(words[:sides], words[sides:], strict=True))
    return FileChange(path, old, new)


def _blob(path: str, mode: bytes, blob: bytes) -> Blob | None:
    return None if mode in NO_FILE else Blob(path, blob.decode(), FLAWS_BY_MODE.get(mode))


def _pathspec(path: str) -> list[str]:
    return [path] if path else []
