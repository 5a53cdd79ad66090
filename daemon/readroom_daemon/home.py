"""Where the daemon keeps things."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import platformdirs

from readroom_daemon.errors import InvalidError


@dataclass(frozen=True)
class Home:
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

    @property
    def snapshots(self) -> Path:
        return self.root / "snapshots"

    @property
    def mirrors(self) -> Path:
        return self.root / "mirrors"

    @property
    def daemon_lock(self) -> Path:
        return self.root / "daemon.lock"
