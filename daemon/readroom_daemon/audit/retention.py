"""Which files have outlived the retention period."""

from datetime import timedelta
from pathlib import Path

from readroom_daemon.audit import records
from readroom_daemon.audit.chain import Chain
from readroom_daemon.audit.folder import lines_backwards
from readroom_daemon.audit.upkeep import Checkpoint


def expired(files: list[Path], chain: Chain, days: int) -> tuple[list[Path], Checkpoint | None]:
    """The leading files whose last record is older than `days`, and what to leave in their place.

    Only an authentic record's time counts, so a checkpoint never excuses a younger record.
    """
    cutoff = records.timestamp(records.now() - timedelta(days=days)).encode()
    count, checkpoint = 0, None
    for position, path in enumerate(files, start=1):
        for line in lines_backwards(path):
            if found := chain.authenticate(line):
                if line[records.TIME] >= cutoff:
                    return files[:count], checkpoint
                count, (seq, mac) = position, found[0]
                checkpoint = Checkpoint(
                    user=None, through_seq=seq, through_mac=mac, retention_days=days
                )
                break
    return files[:count], checkpoint
