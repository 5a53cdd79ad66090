"""A home as one archive, less the snapshots and mirrors, which the daemon makes again.

The release that wrote a home must be able to restore it. 0.1.0 and 0.2.0 take only plain files at
the top and in `audit/`, so all else travels in one such file, a tar archive of its own. What a
restore needs to know is in pax comments, which they ignore.
"""

from readroom_daemon.admin.backup.restoring import restore_backup
from readroom_daemon.admin.backup.writing import write_backup

__all__ = ["restore_backup", "write_backup"]
