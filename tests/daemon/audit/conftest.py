from datetime import datetime

import pytest

from readroom_daemon.audit import records
from readroom_daemon.core.home import Home


@pytest.fixture
def home(tmp_path):
    home = Home(tmp_path / "home")
    home.root.mkdir()
    home.instance.touch()
    return home


@pytest.fixture
def set_time(monkeypatch):
    def set_time(text):
        monkeypatch.setattr(records, "now", lambda: datetime.fromisoformat(text + "Z"))

    return set_time
