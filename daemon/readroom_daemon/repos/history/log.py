"""The commits that changed a path, followed through renames."""

from collections import deque
from collections.abc import AsyncGenerator
from contextlib import aclosing

from readroom_daemon.repos.history.commits import Revision
from readroom_daemon.repos.history.reader import SHALLOW, HistoryReader, no_history
from readroom_sandbox.protocol.history import HistoryResult

PAGE_COMMITS = 20
MESSAGE_CHARS = 600


async def log(reader: HistoryReader, start: str, path: str, offset: int) -> HistoryResult:
    stop = offset + PAGE_COMMITS
    found: list[tuple[Revision, str]] = []
    is_shallow = False
    async with aclosing(changing(reader, start, path, stop + 1)) as revisions:
        async for revision, name in revisions:
            if revision.id in reader.shallow:
                is_shallow = True
                continue
            found.append((revision, name))
            if len(found) > stop:
                break
    if not (found or is_shallow):
        raise no_history()
    return HistoryResult(
        mode="log",
        path=path,
        commit=start,
        commits=await reader.describe(found[offset:stop], MESSAGE_CHARS),
        complete=len(found) <= stop and not is_shallow,
        next_offset=stop if len(found) > stop else None,
        note=SHALLOW if is_shallow else None,
    )


async def changing(
    reader: HistoryReader, start: str, path: str, wanted: int
) -> AsyncGenerator[tuple[Revision, str], None]:
    """Each commit with a permitted change to the path, and what the path was called then."""
    trails, seen = deque([(start, path)]), set()
    while trails:
        start, path = trails.popleft()
        async with aclosing(reader.commits.touching(start, path, wanted)) as revisions:
            async for revision in revisions:
                if revision.id in seen or not (changes := revision.within(path)):
                    continue
                seen.add(revision.id)
                yield revision, path
                if changes[0].path == path:
                    former = await reader.former_names(revision, changes[0])
                    trails += [(parent, blob.path) for parent, blob in former.items()]
