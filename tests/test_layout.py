"""What keeps the code easy to find one's way in, beyond the contracts that import-linter holds."""

import re
import tomllib
from collections import defaultdict
from pathlib import Path

import pytest

from readroom_daemon import lazy

ROOT = Path(__file__).parents[1]
DAEMON = ROOT / "daemon/readroom_daemon"
ARCHITECTURE = (ROOT / "docs/architecture.md").read_text("utf-8")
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


def test_the_walk_through_names_what_its_six_files_define():
    steps = re.findall(r"(?ms)^\d\. \[\S+\]\(\.\./(\S+)\):(.*?)(?=^\d\.|^$)", ARCHITECTURE)
    assert len(steps) == 6
    for path, text in steps:
        defined = set(re.findall(r"(?:class|def) (\w+)", (ROOT / path).read_text()))
        named = re.findall(r"`(_?[A-Z]\w+)\.(\w+)`", text)
        assert {word for name in named for word in name} <= defined, path


def test_the_table_of_packages_is_the_layers_contract():
    tools = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]
    (contract,) = (
        each
        for each in tools["importlinter"]["contracts"]
        if each.get("containers") == ["readroom_daemon"]
    )
    table = ARCHITECTURE.partition("| Package | Job |")[2].partition("\n\n")[0]
    rows = [re.findall(r"\w+", row) for row in re.findall(r"(?m)^\| (`.*?) \|", table)]
    assert [["__main__"], *rows] == [layer.split(" | ") for layer in contract["layers"]]
