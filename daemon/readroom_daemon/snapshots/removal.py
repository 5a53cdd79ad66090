"""Deletes Readroom's copies of a source at once, whether or not a daemon is running."""

import shutil
from contextlib import suppress

import msgspec

from readroom_daemon.core.files import scratch_path
from readroom_daemon.core.home import Home
from readroom_daemon.repos import mirror_folders
from readroom_daemon.snapshots.snapshot import Snapshot


def remove_copies(home: Home, source: str) -> None:
    """Deletes the mirror and snapshots of a source that no repo uses, but not the source."""
    mirror_folders.remove(home, source)
    for folder in list(home.snapshots.glob("*")):
        with suppress(OSError, msgspec.DecodeError):  # The daemon clears away what is half-built.
            if Snapshot.load(folder).summary.source == source:
                shutil.rmtree(folder.rename(scratch_path(home.snapshots)))
