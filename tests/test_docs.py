"""The manual names only what exists, and its reference agrees with the code."""

import re
import shlex
from pathlib import Path

import click
import pytest
from msgspec import Struct

from readroom_daemon.cli.main import readroom
from readroom_daemon.core import errors
from readroom_daemon.core.settings_file import setting_types
from scripts import reference

ROOT = Path(__file__).parents[1]
PAGES = {
    str(page.relative_to(ROOT)): page.read_text("utf-8")
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")))
}
MANUAL = "\n".join(PAGES.values())


class HalfDescribed(Struct):
    bare: int
    described: int
    """Its meaning,
    on two lines."""


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("name", [*PAGES, "CHANGELOG.md"])
def test_every_link_leads_somewhere(name):
    page = ROOT / name
    prose = re.sub(r"(?ms)^```.*?^```|`[^`\n]*`", "", page.read_text("utf-8"))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    assert [name for name in PAGES if f"({name})" not in PAGES["README.md"]] == ["README.md"]


def test_each_security_promise_names_tests_that_exist():
    source = "".join(path.read_text("utf-8") for path in ROOT.glob("tests/**/test_*.py"))
    named = re.findall(r"`(test_\w+)`", PAGES["docs/reference/security.md"])
    assert named
    assert [name for name in named if f"def {name}(" not in source] == []


def test_the_examples_use_commands_and_options_that_exist():
    examples = re.findall(r"(?m)^(?:\$ )?readroom ([a-z].*)", MANUAL)
    assert examples
    for example in examples:
        command, words = readroom, shlex.split(example, comments=True)
        while isinstance(command, click.Group):
            command = command.commands[words.pop(0)]
        options = {name for parameter in command.params for name in parameter.opts}
        assert {word for word in words if re.match(r"--?\w", word)} <= options, example


def test_the_pages_name_only_settings_that_exist():
    sections = {section for section, _ in setting_types()} - {"audit"}  # Also starts event names.
    named = set(re.findall(rf"`({'|'.join(sections)})\.(\w+)", MANUAL))
    assert named
    assert named - set(setting_types()) == set()


@pytest.mark.parametrize("name", [name for name in PAGES if reference.PART.search(PAGES[name])])
def test_the_reference_is_up_to_date(name):
    assert PAGES[name] == reference.regenerated(PAGES[name]), "Run `python -m scripts.reference`."


def test_each_generated_part_is_on_one_page():
    assert sorted(part[2] for part in reference.PART.finditer(MANUAL)) == sorted(reference.PARTS)


def test_each_error_is_listed_under_a_status_that_it_is_raised_with():
    source = "".join(path.read_text("utf-8") for path in ROOT.glob("daemon/**/*.py"))
    raised = {
        (code, getattr(errors, kind).status)
        for kind, code in re.findall(r'\b(\w+Error)\(\s*"(\w+)"', source)
        if hasattr(errors, kind)
    }
    listed = {
        (code, int(status))
        for status, group in reference.error_groups().items()
        for code in group
        if status.isdecimal() and code in dict(raised)
    }
    assert listed
    assert listed - raised == set()


def test_a_field_or_class_with_no_docstring_stops_the_generator():
    assert reference.field_docstring(HalfDescribed, "described") == "Its meaning, on two lines."
    with pytest.raises(reference.DescriptionError, match=r"HalfDescribed\.bare"):
        reference.field_docstring(HalfDescribed, "bare")
    with pytest.raises(reference.DescriptionError, match="HalfDescribed needs"):
        reference.class_docstring(HalfDescribed)


@pytest.mark.parametrize(
    ("described", "words"),
    [({"a": "A."}, "Describe b"), ({"a": "A.", "b": "B.", "c": "C."}, "The code has no c")],
)
def test_a_missing_or_stale_meaning_stops_the_generator(described, words):
    with pytest.raises(reference.DescriptionError, match=words):
        reference.matched(["a", "b"], described)
