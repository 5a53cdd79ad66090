"""What keeps the code easy to find one's way in, beyond the contracts that import-linter holds."""

import re
from collections import defaultdict
from pathlib import Path

import pytest

from readroom_daemon import lazy

ROOT = Path(__file__).parents[1]
DAEMON = ROOT / "daemon/readroom_daemon"
SOURCES = [path for top in ("daemon", "sandbox", "policies") for path in (ROOT / top).rglob("*.py")]


def test_no_two_public_classes_share_a_name():
    places = defaultdict(list)
    for path in SOURCES:
        for name in re.findall(r"(?m)^class ([A-Z]\w*)", path.read_text()):
            places[name].append(path.name)
    assert {name: paths for name, paths in places.items() if len(paths) > 1} == {}


def test_the_daemons_tests_mirror_its_packages():
    tested = {path.parent.name for path in ROOT.glob("tests/daemon/*/test_*.py")}
    assert tested <= {path.parent.name for path in DAEMON.glob("*/__init__.py")}


@pytest.mark.parametrize("name", lazy.modules())
def test_a_lazy_import_is_used_and_never_reaches_up_the_layers(name):
    module = getattr(lazy, name).__name__
    use = re.compile(rf"\blazy\.{name}\b")
    users = [path for path in DAEMON.rglob("*.py") if use.search(path.read_text())]
    packages = {path.relative_to(DAEMON).parts[0] for path in users}
    assert packages
    if module.startswith("readroom_daemon."):
        assert packages <= {"cli", module.split(".")[1]}
