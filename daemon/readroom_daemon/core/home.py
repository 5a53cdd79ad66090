"""Where the daemon keeps things."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import platformdirs

from readroom_daemon.core.errors import InvalidError


@dataclass(frozen=True)
class Home:
    """The folder that holds a daemon's settings, policy, database, audit log and caches."""

    root: Path

    @classmethod
    def from_environment(cls) -> Self:
        root = os.environ.get("READROOM_HOME") or platformdirs.user_data_dir("readroom")
        return cls(Path(root).expanduser().resolve())

    def require(self) -> None:
        if not self.instance.exists():
            raise InvalidError(
                "no_home",
                f"{self.root} is not a Readroom home. Run `readroom init`, or set READROOM_HOME.",
            )

    def require_database(self) -> None:
        """SQLite would make an empty one, and every user and conversation would seem deleted."""
        self.require()
        if not self.database.exists():
            raise InvalidError(
                "no_database",
                f"{self.database} is missing. Restore a backup, or run `readroom init` to go on "
                "with no users.",
            )

    def require_owner(self) -> None:
        """What root wrote here, such as a revocation, the daemon's account could not read."""
        self.require()
        if (owner := self.instance.stat().st_uid) != os.geteuid():
            raise InvalidError(
                "not_home_owner",
                f"{self.root} belongs to another account. Run the command as that one, as with "
                f"`sudo -Hu '#{owner}' readroom`.",
            )

    @property
    def settings(self) -> Path:
        return self.root / "readroom.toml"

    @property
    def policy(self) -> Path:
        return self.root / "policy.toml"

    @property
    def database(self) -> Path:
        return self.root / "readroom.db"

    @property
    def audit(self) -> Path:
        return self.root / "audit"

    @property
    def audit_key(self) -> Path:
        return self.root / "audit.key"

    @property
    def instance(self) -> Path:
        return self.root / "instance"

    def copy_id(self) -> str:
        """Stays the same when the home is renamed, and differs in a copy of it."""
        status = self.instance.stat()
        return f"{status.st_dev}:{status.st_ino}"

    @property
    def snapshots(self) -> Path:
        return self.root / "snapshots"

    @property
    def mirrors(self) -> Path:
        return self.root / "mirrors"

    @property
    def daemon_lock(self) -> Path:
        return self.root / "daemon.lock"
