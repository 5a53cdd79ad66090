"""Finds the commit that wrote each line. The daemon walks commits; the sandbox diffs them."""

from collections import deque
from contextlib import aclosing
from dataclasses import dataclass, field

from readroom_daemon.repos.history.commits import Blob, Revision
from readroom_daemon.repos.history.reader import SHALLOW, HistoryReader, no_history
from readroom_sandbox.protocol.history import (
    BlameStep,
    FinishBlame,
    HistoryResult,
    StartBlame,
    TraceLines,
)
from readroom_sandbox.protocol.wire import Refusal, RefusedError

PAGE_LINES = 400
MESSAGE_CHARS = 200
UNTRACED = "Some lines lead back to a version that is too large to compare."


async def blame(
    reader: HistoryReader, start: str, path: str, first: int, last: int | None
) -> HistoryResult:
    if last is not None and last < first:
        problem = "end_line is before start_line. Raise it, or leave it out."
        raise RefusedError(Refusal("invalid_arguments", problem))
    if not (blob := await reader.commits.file(start, path)):
        raise no_history()
    stop = min(first + PAGE_LINES - 1, last or first + PAGE_LINES)
    (version,) = await reader.versions([blob])
    await reader.ask(StartBlame(_place(start, blob), version, first, stop))
    paths = await _Walk(reader).run(start, blob)
    blamed = await reader.ask(FinishBlame())
    # The sandbox is untrusted, so only commit ids from the daemon's own walk are given to git.
    named = {line.commit for line in blamed.lines}
    revisions = await reader.commits.revisions([commit for commit in paths if commit in named])
    is_cut = stop < min(last or blamed.total_lines, blamed.total_lines)
    return HistoryResult(
        mode="blame",
        path=path,
        commit=start,
        current=start == reader.commits.head,
        commits=await reader.describe([(r, paths[r.id]) for r in revisions], MESSAGE_CHARS),
        lines=blamed.lines,
        complete=not is_cut and None not in named,
        next_line=stop + 1 if is_cut else None,
        note=(SHALLOW if reader.shallow else UNTRACED) if None in named else None,
    )


@dataclass(frozen=True)
class _Step:
    place: str
    commit: str | None
    parents: dict[str, Blob]


@dataclass
class _Walk:
    """Walks a file's history, with one trail of commits for each name that the file has had."""

    reader: HistoryReader
    trails: deque[tuple[str, Blob]] = field(default_factory=deque)
    paths: dict[str, str] = field(default_factory=dict)
    waiting: set[str] = field(default_factory=set)

    async def run(self, start: str, blob: Blob) -> dict[str, str]:
        """Returns the file's path in each commit that was met."""
        await self._follow(start, blob)
        while self.trails:
            start, blob = self.trails.popleft()
            if _place(start, blob) in self.waiting:
                await self._follow(start, blob)
        return self.paths

    async def _follow(self, start: str, blob: Blob) -> None:
        steps = await self._steps(start, blob)
        groups = [list(step.parents.values()) for step in steps]
        async with aclosing(self.reader.batches(groups)) as batches:
            async for batch in batches:
                call = TraceLines(
                    [
                        BlameStep(
                            step.place, step.commit, dict(zip(step.parents, sent, strict=True))
                        )
                        for step, sent in ((steps[index], sent) for index, sent in batch.items())
                    ]
                )
                self.waiting = set((await self.reader.ask(call)).waiting)
                if not self.waiting:
                    return

    async def _steps(self, start: str, blob: Blob) -> list[_Step]:
        graph = await self.reader.commits.parents_along(start, blob.path)
        revisions = await self.reader.commits.revisions(list(graph), blob.path)
        changes = {r.id: c for r in revisions for c in r.changes if c.path == blob.path}
        files = {commit: change.new for commit, change in changes.items() if change.new}
        steps = [_Step(_place(start, blob), None, {_place(next(iter(graph)), blob): blob})]
        for revision in (each for each in revisions if each.id in files):
            parents = {parent: files[parent] for parent in graph[revision.id] if parent in files}
            former = await self.reader.former_names(revision, changes[revision.id])
            self.trails += former.items()
            self.paths[revision.id] = blob.path
            steps.append(self._step(revision, blob, parents | former))
        return steps

    def _step(self, revision: Revision, blob: Blob, parents: dict[str, Blob]) -> _Step:
        commit = None if revision.id in self.reader.shallow else revision.id
        places = {_place(parent, old): old for parent, old in parents.items()}
        return _Step(_place(revision.id, blob), commit, places)


def _place(commit: str, blob: Blob) -> str:
    """The key by which the daemon and the sandbox refer to a file at a commit."""
    return f"{commit}:{blob.path}"
