"""The files that a user may read but a snapshot lacks, and the words for why."""

from msgspec import Struct

# Each completes "It is …".
_WHY = {
    "binary": "a binary file",
    "too_large": "over the size limit",
    "submodule": "a submodule, whose files are in another repository",
    "lfs_pointer": "stored in Git LFS, which is not fetched",
    "link": "a symbolic link that loops or leads to nothing readable in this repo",
    "link_limit": "a symbolic link past the limit on linked files",
    "hard_link": "a hard link with another name outside the readable files",
    "special_file": "a pipe, socket or device",
    "unreadable": "closed to the daemon",
    "unusable_name": "under a name that is too long or not UTF-8",
    "too_deep": "under a path that is too long",
    "masking_failed": "a file whose secrets could not be masked",
    "no_text": "a scanned or empty document, with no text to extract",
    "encrypted": "an encrypted document",
    "extraction_failed": "a document whose text could not be extracted",
}


def in_words(reason: str) -> str:
    return _WHY.get(reason, reason.replace("_", " "))


class LeftOutFile(Struct, frozen=True):
    """A file that the snapshot lacks, with the reason as a code and in words."""

    path: str
    reason: str
    why: str


class Unsearched(Struct, frozen=True):
    """The files in a search's scope that were left out of the snapshot, and so not searched."""

    total: int
    files: list[LeftOutFile]
    """The first few: those that the query names, then those that may hold text."""
    notable: bool
    """They could change what a result with hits means. Any of them could explain an empty one."""
    message: str
