"""The permitted files of one version of a repo, whatever kind of source holds them."""

from collections.abc import AsyncGenerator, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from readroom_daemon.core.errors import TooLargeError, UnavailableError
from readroom_daemon.core.settings import LimitSettings
from readroom_policies.paths import PathRules
from readroom_sandbox.protocol.build import SourceFile
from readroom_sandbox.protocol.paths import flaw_in

BATCH_BYTES = 2 * 2**20
BATCH_FILES = 500


@dataclass
class Inventory:
    """Decides which of a source's files enter a snapshot, and notes those that cannot."""

    rules: PathRules
    limits: LimitSettings
    digests: dict[str, str] = field(default_factory=dict)
    sizes: dict[str, int] = field(default_factory=dict)
    targets: dict[str, str] = field(default_factory=dict)
    """For each path that is reached through a symbolic link, the file that it stands for."""
    left_out: dict[str, str] = field(default_factory=dict)
    """The reason for each path."""

    def admits(
        self, path: str, size: int, flaw: str | None = None, *, folder: bool = False
    ) -> bool:
        # Denied files are not even counted: a count would say that they exist.
        if not self.rules.permits(_inside(path) if folder or flaw == "submodule" else path):
            return False
        flaw = flaw_in(path) or flaw or ("too_large" if size > self.limits.file_bytes else None)
        if flaw:
            self.leave_out(path, flaw)
        return flaw is None

    def may_follow(self, link: str) -> bool:
        """Whether the rules permit a symbolic link, as a file or as a folder."""
        return self.rules.permits(link) or self.rules.permits(_inside(link))

    def add(self, path: str, digest: str, size: int) -> None:
        # The target's name decides what is masked, so a link changes when that does.
        self.digests[path] = f"{digest} {self.targets[path]}" if path in self.targets else digest
        self.sizes[path] = size
        self.require_room_for(len(self.digests))

    def add_link(self, path: str, target: str) -> None:
        self.targets[path] = target
        self.add(path, self.digests[target], self.sizes[target])

    def leave_out(self, path: str, reason: str) -> None:
        self.digests.pop(path, None)
        self.left_out[encode_path(path).decode(errors="backslashreplace")] = reason
        self.require_room_for(len(self.left_out))

    def real_path(self, path: str) -> str:
        """Where the source holds a file's content."""
        return self.targets.get(path, path)

    def source_file(self, path: str, content: bytes) -> SourceFile:
        return SourceFile(path, content, self.targets.get(path, ""))

    def require_room_for(self, files: int) -> None:
        if files > self.limits.repo_files:
            raise TooLargeError(
                "repo_too_large",
                f"This repo has over {self.limits.repo_files:,} files. Narrow the grant's paths, "
                "or raise limits.repo_files.",
            )

    def batches(self, paths: Sequence[str]) -> Iterator[list[str]]:
        batch: list[str] = []
        size = 0
        for path in paths:
            batch.append(path)
            size += self.sizes[path]
            if size >= BATCH_BYTES or len(batch) >= BATCH_FILES:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch


def _inside(folder: str) -> str:
    """Stands for whatever a folder holds, when its own entries are unknown."""
    return f"{folder}/*"


class BuiltTree(Protocol):
    """What a source needs to know about a snapshot that was built from it."""

    @property
    def commit(self) -> str: ...

    def digests(self) -> dict[str, str]: ...

    def holds(self, path: str) -> bool: ...


class Tree(Protocol):
    """The files of one version of a repo, as the snapshot builder lists and reads them."""

    @property
    def commit(self) -> str:
        """May change during `read`, if a folder turns out to have changed since it was listed."""

    async def inventory(self) -> Inventory: ...

    def read(
        self, inventory: Inventory, paths: Sequence[str]
    ) -> AsyncGenerator[list[SourceFile], None]:
        """Yields the files in batches, in the order given."""

    async def can_build_on(self, base: BuiltTree) -> bool:
        """Whether `base` may be the starting point of an incremental build of this tree.

        The new index keeps the base's text, so the base must not be likely to be purged sooner.
        """


def decode_path(name: bytes) -> str:
    """A repo's paths are UTF-8, whatever the daemon's locale says of file names."""
    return name.decode(errors="surrogateescape")


def encode_path(path: str) -> bytes:
    return path.encode(errors="surrogateescape")


def missing() -> UnavailableError:
    return UnavailableError(
        "source_missing", "This repo's source is not there. Its operator can run `readroom doctor`."
    )


def unreadable() -> UnavailableError:
    return UnavailableError(
        "source_unreadable",
        "This repo's source cannot be read: it is closed to the daemon's user, damaged, or a "
        "partial clone. Its operator can run `readroom doctor`.",
    )
