"""What one commit changed, against its first parent."""

from contextlib import aclosing

from readroom_daemon.repos.history.commits import Blob, Revision
from readroom_daemon.repos.history.log import PAGE_COMMITS, changing
from readroom_daemon.repos.history.reader import SHALLOW, HistoryReader, no_history
from readroom_sandbox.protocol.history import (
    CompareFiles,
    FilePair,
    FileVersion,
    HistoryResult,
    Patch,
)
from readroom_sandbox.protocol.wire import Refusal, RefusedError

PAGE_ROWS = 400
MESSAGE_CHARS = 8000

Sides = tuple[Blob | None, Blob | None]


async def diff(reader: HistoryReader, commit: str | None, path: str, offset: int) -> HistoryResult:
    """Without `commit`, shows the last commit that changed the path."""
    revision = await _against_first_parent(reader, commit or await _latest(reader, path))
    if not revision.within(path) and commit and path:
        path = await _name_at(reader, commit, path)
    if not revision.within(path):
        raise no_history()
    if revision.id in reader.shallow:
        raise RefusedError(Refusal("not_found", f"{SHALLOW} This commit's parent is part of that."))
    patches, rows = await _page(reader, await _sides(reader, revision, path), offset)
    is_cut = rows > offset + PAGE_ROWS
    return HistoryResult(
        mode="diff",
        path=path,
        commit=revision.id,
        parent=next(iter(revision.parents), None),
        commits=await reader.describe([(revision, path)], MESSAGE_CHARS),
        patches=patches,
        complete=not is_cut,
        next_offset=offset + PAGE_ROWS if is_cut else None,
    )


async def _latest(reader: HistoryReader, path: str) -> str:
    async with aclosing(changing(reader, reader.commits.head, path, 1)) as revisions:
        async for revision, _ in revisions:
            return revision.id
    raise no_history()


async def _name_at(reader: HistoryReader, commit: str, path: str) -> str:
    """What the file was called at `commit`, since its log goes back past renames."""
    async with aclosing(changing(reader, reader.commits.head, path, PAGE_COMMITS)) as revisions:
        async for revision, name in revisions:
            if revision.id == commit:
                return name
    raise no_history()


async def _against_first_parent(reader: HistoryReader, commit: str) -> Revision:
    (revision,) = await reader.commits.revisions([commit])
    if len(revision.parents) > 1:
        (revision,) = await reader.commits.revisions([f"{commit} {revision.parents[0]}"])
    return revision


async def _sides(reader: HistoryReader, revision: Revision, path: str) -> list[Sides]:
    changes = revision.within(path)
    added = [each.new for each in changes if each.new and not each.old[0]]
    renames = await reader.renames(added, revision.changes)
    moved = {blob.path for blob in renames.values()}
    return [(renames.get(c.path, c.old[0]), c.new) for c in changes if c.path not in moved]


async def _page(reader: HistoryReader, sides: list[Sides], offset: int) -> tuple[list[Patch], int]:
    patches, rows, stop = [], 0, offset + PAGE_ROWS
    # Each file takes at least one row, so later files cannot be on this page.
    groups = [[blob for blob in each if blob] for each in sides[: stop + 1]]
    async with aclosing(reader.batches(groups)) as batches:
        async for batch in batches:
            pairs = [_pair(sides[index], versions) for index, versions in batch.items()]
            page = await reader.ask(CompareFiles(pairs, offset - rows, stop - rows))
            patches += page.patches
            if (rows := rows + page.rows) > stop:
                break
    return patches, rows


def _pair(sides: Sides, versions: list[FileVersion]) -> FilePair:
    first, last = versions[0], versions[-1]
    if sides[0] is None:
        return FilePair("added", FileVersion(last.path), last)
    if sides[1] is None:
        return FilePair("deleted", first, FileVersion(first.path))
    return FilePair("modified" if first.path == last.path else "renamed", first, last)
