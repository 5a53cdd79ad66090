"""Sends permitted file versions and commits to a history sandbox, which alone parses them."""

import posixpath
from collections.abc import AsyncGenerator, Iterable, Sequence
from contextlib import aclosing
from dataclasses import dataclass

from readroom_daemon.repos.history.commits import Blob, FileChange, PermittedHistory, Revision
from readroom_daemon.repos.history.denied_words import CharRange, denied_spans
from readroom_sandbox.host.sandbox import Sandbox
from readroom_sandbox.protocol.history import (
    COMMIT_BYTES,
    Commit,
    CommitDescription,
    DescribeCommits,
    FileVersion,
    FindRenames,
)
from readroom_sandbox.protocol.wire import CUT_MARK, Call, R, Refusal, RefusedError

VERSION_BYTES = 4 * 2**20
BATCH_BYTES = 2**20
RENAME_FILES = 200
RENAME_BYTES = 8 * 2**20
SHOWN_PATHS = 10
HIDDEN = "[hidden path]"
WITHHELD = "[Message withheld: this commit also changed files outside your access.]"
SHALLOW = "This repo's source is a shallow clone, so its older history is missing."


def no_history() -> RefusedError:
    """The same refusal for denied history as for history that does not exist."""
    advice = "Check the path, and give a commit id from this session's log."
    return RefusedError(Refusal("not_found", f"There is no such history. {advice}"))


@dataclass(frozen=True)
class HistoryReader:
    """What log, blame and diff share: describing commits, reading files and finding renames."""

    commits: PermittedHistory
    shallow: frozenset[str]
    """Where a shallow clone stops. Such a commit seems to add every file, so it is never shown."""
    sandbox: Sandbox
    seconds: float

    async def ask(self, call: Call[R]) -> R:
        return await self.sandbox.call(call, self.seconds)

    async def describe(self, revisions: Sequence[tuple[Revision, str]], chars: int) -> list[Commit]:
        """Describes each commit, given with the path asked about. Messages are cut to `chars`."""
        withheld = await self.commits.changing_denied([revision for revision, _ in revisions])
        ids = [revision.id for revision, _ in revisions]
        # Ask for twice as much, since hiding a long path shortens a message.
        descriptions = await self._descriptions(ids, withheld, 2 * chars)
        spans = await denied_spans(self.commits, [each.pieces for each in descriptions])
        return [
            Commit(
                id=revision.id,
                author=each.author,
                date=each.date,
                message=WITHHELD if revision.id in withheld else _message(each, hidden, chars),
                paths=[change.path for change in revision.within(path)[:SHOWN_PATHS]],
                total_paths=len(revision.within(path)),
                withheld=revision.id in withheld,
            )
            for (revision, path), each, hidden in zip(revisions, descriptions, spans, strict=True)
        ]

    async def _descriptions(
        self, ids: list[str], withheld: set[str], chars: int
    ) -> list[CommitDescription]:
        described: list[CommitDescription] = []
        batch: list[bytes] = []
        async with aclosing(self.commits.git.contents(ids, COMMIT_BYTES + 1)) as contents:
            for count, commit in enumerate(ids, 1):
                content = await anext(contents)
                batch.append(_up_to_author(content) if commit in withheld else content)
                if count == len(ids) or sum(map(len, batch)) >= BATCH_BYTES:
                    described += (await self.ask(DescribeCommits(batch, chars))).commits
                    batch = []
        return described

    async def batches(
        self, groups: Sequence[Sequence[Blob]]
    ) -> AsyncGenerator[dict[int, list[FileVersion]], None]:
        """Yields the groups' versions by index, a few at a time, so a reader can stop early."""
        blobs = [blob for group in groups for blob in group if not blob.flaw]
        ids = [blob.id for blob in blobs]
        limit = min(VERSION_BYTES, self.commits.limits.file_bytes)
        sizes = dict(zip(ids, await self.commits.git.sizes(ids), strict=True))
        batch, size = {}, 0
        readable = [each for each in ids if sizes[each] <= limit]
        async with aclosing(self.commits.git.contents(readable)) as read:
            for index, group in enumerate(groups):
                flaws = [b.flaw or ("too_large" if sizes[b.id] > limit else None) for b in group]
                batch[index] = [
                    FileVersion(blob.path, b"" if flaw else await anext(read), flaw)
                    for blob, flaw in zip(group, flaws, strict=True)
                ]
                size += sum(len(version.content) for version in batch[index])
                if size >= BATCH_BYTES or index == len(groups) - 1:
                    yield batch
                    batch, size = {}, 0

    async def versions(self, blobs: Sequence[Blob]) -> list[FileVersion]:
        """Reads blobs from the start of the list, up to a limit on their number and size."""
        versions: list[FileVersion] = []
        async with aclosing(self.batches([[blob] for blob in blobs[:RENAME_FILES]])) as batches:
            async for batch in batches:
                versions += [version for (version,) in batch.values()]
                if sum(len(version.content) for version in versions) > RENAME_BYTES:
                    break
        return versions

    async def renames(
        self, added: Sequence[Blob], changes: Iterable[FileChange]
    ) -> dict[str, Blob]:
        """Maps each added path to the permitted file it was renamed from, among the deleted."""
        deleted = {c.path: gone for c in changes if c.new is None and (gone := c.old[0])}
        names = {posixpath.basename(blob.path) for blob in added}
        likeliest = sorted(deleted.values(), key=lambda b: posixpath.basename(b.path) not in names)
        found = _identical(added, likeliest)
        taken = set(found.values())
        new = [blob for blob in added if blob.path not in found]
        old = [blob for blob in likeliest if blob not in taken]
        if new and old:
            alike = await self.ask(FindRenames(await self.versions(new), await self.versions(old)))
            pairs = alike.old_paths.items()
            found |= {path: deleted[former] for path, former in pairs if former in deleted}
        return found

    async def former_names(self, revision: Revision, change: FileChange) -> dict[str, Blob]:
        """For each parent that lacks the file: the file that it was renamed from, if any."""
        found = {}
        for parent, old in zip(revision.parents, change.old, strict=False):
            if old is None and change.new:
                (whole,) = await self.commits.revisions([f"{revision.id} {parent}"])
                if former := (await self.renames([change.new], whole.changes)).get(change.path):
                    found[parent] = former
        return found


def _up_to_author(commit: bytes) -> bytes:
    """Keeps a withheld message from the sandbox, and a merged tag's message in the headers too."""
    return commit.partition(b"\n\n")[0].partition(b"\ncommitter ")[0]


def _message(description: CommitDescription, hidden: list[CharRange], chars: int) -> str:
    whole, text, shown_from = "".join(description.pieces), "", 0
    for start, end in hidden:
        if start > shown_from or not text:  # Spans that touch are one path.
            text += whole[shown_from:start] + HIDDEN
        shown_from = max(shown_from, end)
    text += whole[shown_from:]
    return text[:chars] + CUT_MARK if description.is_cut or len(text) > chars else text


def _identical(added: Sequence[Blob], deleted: Sequence[Blob]) -> dict[str, Blob]:
    by_content: dict[str, list[Blob]] = {}
    for blob in reversed(deleted):
        by_content.setdefault(blob.id, []).append(blob)
    return {blob.path: by_content[blob.id].pop() for blob in added if by_content.get(blob.id)}
