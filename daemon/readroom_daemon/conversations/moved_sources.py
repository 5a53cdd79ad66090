"""Tells a repo that has only moved from another one that has taken its name."""

from collections.abc import Awaitable, Callable
from contextlib import suppress

from readroom_daemon.access.scope import Scope
from readroom_daemon.core.errors import ReadroomError
from readroom_daemon.repos.git_source import GitSource
from readroom_daemon.repos.sources import Sources
from readroom_policies.schema import Repo


async def has_only_moved(
    sources: Sources,
    repo: Repo,
    scope: Scope,
    shown: Callable[[], Awaitable[list[str]]],
    *,
    fetch: bool,
) -> bool:
    """Whether `repo` is where the scope's source went. `shown` gives the paths that were read."""
    with suppress(ReadroomError):
        source = await sources.open(repo, fetch=fetch)
        if isinstance(source, GitSource):
            # Two sub-folders of a checkout share their commits, so they need the test below too.
            if not await source.has_commit(scope.commit):
                return False
            if not source.prefix:
                return True
            files = (await source.tree(scope.commit, scope.rules).inventory()).digests
        else:
            tree = await source.tree(scope.rules)
            if tree.commit == scope.commit:
                return True
            files = (await tree.inventory()).digests
        # A folder that has also been edited has no identity to go by.
        return sources.is_missing(scope.source) and all(path in files for path in await shown())
    return False
