"""Calls to a builder, which writes `repo/` and `index/` under `STAGING_MOUNT`."""

from msgspec import Struct, field

from readroom_sandbox.protocol.wire import Call, Result

# Part of every snapshot's key: raise it when the builder's output changes.
SNAPSHOT_FORMAT = 3


class StartBuild(Call[Result], frozen=True, tag="start_build"):
    """With `stale`, the build amends the snapshot whose index is at BASE_INDEX_MOUNT."""

    stale: list[str] | None = None
    """Paths that have changed or gone since that snapshot. The changed ones are sent again."""


class SourceFile(Struct, frozen=True):
    """A file as the repo holds it, before it is decoded and masked."""

    path: str
    content: bytes
    target: str = ""
    """For a symbolic link, the path of the file whose content this is."""


class AddFiles(Call[Result], frozen=True, tag="add_files"):
    """Gives the builder the next batch of files to mask and index."""

    files: list[SourceFile]


class BuildReport(Result, frozen=True):
    """Describes the whole snapshot, the base's share included."""

    files: int
    left_out: dict[str, int]
    """Counts by reason, such as "binary"."""
    reused: list[str] = field(default_factory=list)
    """Files of the base's index that the daemon links into the new one."""


class FinishBuild(Call[BuildReport], frozen=True, tag="finish_build"):
    """Has the builder finish the indexes, and report on the snapshot."""

    result = BuildReport
    left_out: dict[str, str] = field(default_factory=dict)
    """Every permitted file that the daemon does not send, changed or not, with the reason."""
