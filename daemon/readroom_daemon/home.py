"""Where the daemon keeps things."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import platformdirs


@dataclass(frozen=True)
class Home:
    root: Path

    @classmethod
    def from_environment(cls) -> Self:
        root = os.environ.get("READROOM_HOME") or platformdirs.user_data_dir("readroom")
        return cls(Path(root).expanduser().resolve())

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
