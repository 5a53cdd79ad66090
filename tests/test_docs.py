"""The manual names only what exists, and leaves no command out."""

import re
from pathlib import Path

import click
import pytest

from readroom_daemon.cli.main import readroom

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_each_security_promise_names_tests_that_exist():
    source = "".join(path.read_text() for path in ROOT.glob("tests/**/test_*.py"))
    named = re.findall(r"`(test_\w+)`", (ROOT / "docs/security.md").read_text())
    assert named
    assert [name for name in named if f"def {name}(" not in source] == []


@pytest.mark.parametrize("name", readroom.commands)
def test_every_command_is_in_the_manual(name):
    lines = (ROOT / "docs/operating.md").read_text().splitlines()
    rows = "".join(line for line in lines if f"`readroom {name}" in line)
    command = readroom.commands[name]
    assert rows
    for subcommand in command.commands if isinstance(command, click.Group) else ():
        assert f"`{subcommand}`" in rows
