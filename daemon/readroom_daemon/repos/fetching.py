"""Updates a mirror from its remote. Readers see no change until the whole fetch has arrived.

`Mirrors` calls this while it holds the mirror's lock. Refs are fetched into `refs/incoming/`, and
only then copied to the branches and tags.
"""

import asyncio
from dataclasses import dataclass
from pathlib import Path

from readroom_daemon.core.files import write_atomically
from readroom_daemon.repos.git import Git
from readroom_daemon.repos.remote import Remote
from readroom_daemon.repos.sync_faults import SyncError, classify
from readroom_daemon.repos.tree import decode_path

PUBLISHED = (b"refs/heads/", b"refs/tags/")
INCOMING = "refs/incoming/"
SHA256_DIGITS = 64
FETCH = (
    "-c", "gc.autoDetach=false",
    "-c", "maintenance.autoDetach=false",
    "-c", "fetch.writeCommitGraph=true",
    "-c", "core.fsync=committed",
    "fetch", "--quiet", "--prune", "--no-tags", "--update-shallow",
    "--no-write-fetch-head", "--no-recurse-submodules",
)  # fmt: skip
LOST_COMMIT = ("rev-list", "--max-count=1", "--stdin", "--not", "--all")
COLLECT_GARBAGE = ("-c", "repack.writeBitmaps=false", "gc", "--quiet", "--force", "--prune=now")
# A git that was killed leaves these, and they would block every later one.
LEFTOVERS = (
    "*.lock",
    "packed-refs.new",
    "refs/**/*.lock",
    "objects/info/**/*.lock",
    "objects/pack/tmp_*",
)

Refs = dict[bytes, bytes]


@dataclass(frozen=True)
class RefListing:
    """A repository's branches and tags, and the branch that its HEAD names, if it says."""

    refs: Refs
    head: bytes | None


async def update(repository: Path, remote: Remote, scratch: Path) -> bool:
    """Returns whether anything changed. A first clone is built in `scratch`, then moved."""
    is_new = not await asyncio.to_thread(repository.exists)
    target = scratch / "clone" if is_new else repository
    git = Git(target, remote.environment(scratch), scratch)
    advertised = _parse(await _run(git, "ls-remote", "--symref", "--", remote.url))
    if is_new:
        await _create(git, advertised)
    await asyncio.to_thread(_remove_leftovers, target)
    before = await _refs(git, "refs/")
    if not is_new and before == advertised.refs:
        await _drop_unreachable(git, before)
        return await _point_head(git, advertised.head)
    await _fetch(git, remote.url)
    await _publish(git, before, await _refs(git, INCOMING), advertised.head)
    await _run(git, "pack-refs", "--all")  # Every new session reads the branches.
    after = await _refs(git, "refs/")
    await _drop_unreachable(git, after, is_new=is_new)
    if is_new:
        await asyncio.to_thread(target.rename, repository)
    return is_new or before != after


async def _drop_unreachable(git: Git, refs: Refs, *, is_new: bool = False) -> None:
    """Deletes the commits that were force-pushed away.

    The tips of the last clean-up are kept in a file, so none is missed if a sync dies halfway.
    """
    record, tips = git.directory / "clean-tips", b"".join(sorted(t + b"\n" for t in refs.values()))
    earlier = record.read_bytes() if record.exists() else None
    if earlier == tips:
        return
    if not is_new and (earlier is None or await git.attempt(*LOST_COMMIT, feed=earlier) != b""):
        await _run(git, *COLLECT_GARBAGE)
    await asyncio.to_thread(write_atomically, record, tips)


async def _create(git: Git, advertised: RefListing) -> None:
    is_sha256 = any(len(each) == SHA256_DIGITS for each in advertised.refs.values())
    hashing = "sha256" if is_sha256 else "sha1"
    await _run(git, "init", "--bare", "--template=", f"--object-format={hashing}")


def _remove_leftovers(repository: Path) -> None:
    for pattern in LEFTOVERS:
        for leftover in repository.glob(pattern):
            leftover.unlink(missing_ok=True)


async def _fetch(git: Git, url: str) -> None:
    kinds = (f"+refs/{kind}/*:{INCOMING}{kind}/*" for kind in ("heads", "tags"))
    await _run(git, *FETCH, "--", url, *kinds)


async def _publish(git: Git, before: Refs, after: Refs, head: bytes | None) -> None:
    """Moves the refs in an order that keeps a default branch, even while it is renamed."""
    moves = b"".join(b"update %b %b\n" % ref for ref in after.items() - before.items())
    removals = b"".join(b"delete %b\n" % name for name in before.keys() - after.keys())
    if await git.attempt("update-ref", "--stdin", feed=moves) is None:
        # A branch `a` has to go before `a/b` can come.
        await _run(git, "update-ref", "--stdin", feed=removals)
        await _run(git, "update-ref", "--stdin", feed=moves)
        removals = b""
    await _point_head(git, head)
    await _run(git, "update-ref", "--stdin", feed=removals)


async def _point_head(git: Git, head: bytes | None) -> bool:
    if head is None or head == (await _run(git, "symbolic-ref", "HEAD")).strip():
        return False
    await _run(git, "symbolic-ref", "HEAD", decode_path(head))
    return True


async def _refs(git: Git, prefix: str) -> Refs:
    """The branches and tags kept under `prefix`, by their published names."""
    shape = f"--format=%(objectname)%09refs/%(refname:strip={prefix.count('/')})"
    return _parse(await _run(git, "for-each-ref", shape, f"{prefix}heads", f"{prefix}tags")).refs


def _parse(listing: bytes) -> RefListing:
    refs, head = {}, None
    for line in listing.splitlines():
        value, _, name = line.partition(b"\t")
        if name == b"HEAD" and value.startswith(b"ref: refs/heads/"):
            head = value.removeprefix(b"ref: ")
        elif name.startswith(PUBLISHED) and not (name.endswith(b"^{}") or b" " in value):
            refs[name] = value
    return RefListing(refs, head)


async def _run(git: Git, *arguments: str, feed: bytes = b"") -> bytes:
    finished = await git.run(*arguments, feed=feed)
    if finished.returncode:
        raise SyncError(classify(finished.stderr))
    return finished.stdout
