"""Finds the paths in the settings and the policy, and points them at a home's new place.

It replaces strings in the text. So comments and layout stay, and a file with a mistake in it, or
from another release, is handled like any other.
"""

import json
import os
import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from readroom_daemon.core.files import write_atomically
from readroom_daemon.core.home import Home

_PATH_KEY = r"\w+_file|source|ssh_key|known_hosts|tls_certificate|tls_key"
_STRING = r'''"""(?s:.*?)"""|\'\'\'(?s:.*?)\'\'\'|"(?:[^"\\\n]|\\.)*"|'[^'\n]*\''''
# Comments and other strings match too, so that nothing inside them is taken for a key.
_TOKEN = re.compile(
    rf"""["']?\b(?P<key>{_PATH_KEY})["']?[ \t]*=[ \t]*(?P<string>{_STRING})|{_STRING}|#.*"""
)


class PathSetting(NamedTuple):
    """A path that a TOML file gives, and where it stands in the text."""

    key: str
    value: str
    span: tuple[int, int]


def references(home: Home) -> list[PathSetting]:
    return [each for file in (home.settings, home.policy) for each in _references(_text(file))]


def within(home: Home, value: str) -> str | None:
    """Where in the home an absolute path leads, by whatever links it takes to get there."""
    path = Path(os.path.normpath(os.path.expanduser(value)))
    if path.is_absolute():
        for start in (*reversed(path.parents), path):
            if (real := Path(os.path.realpath(start))).is_relative_to(home.root):
                return str(real.relative_to(home.root) / path.relative_to(start))
    return None


def place_of(home: Home, value: str) -> str | None:
    """As `within`, or the absolute form of a path that leads out of the home by `..`."""
    return os.path.normpath(home.root / value) if value.startswith("../") else within(home, value)


def new_paths(home: Home, places: Mapping[str, str]) -> dict[str, Path]:
    """A path that leads out by `..` stays, unless what it named is now elsewhere."""
    return {
        value: home.root / place
        for value, place in places.items()
        if not value.startswith("../")
        or (os.path.exists(home.root / place) and not os.path.exists(home.root / value))
    }


def files_outside(home: Home) -> dict[Path, str]:
    """The keys, tokens and certificates that no backup holds, each with the key that names it."""
    return {
        home.root / os.path.expanduser(each.value): each.key
        for each in references(home)
        if each.key != "source"
        and each.value.startswith(("/", "~", "../"))
        and not within(home, each.value)
    }


def guess_places(restored: Home) -> dict[str, str]:
    """For a backup from 0.1.0 or 0.2.0, which did not note which paths led into the home.

    A file of the same name is taken for it, if the path leads into a home or nowhere.
    """
    values = {each.value for each in references(restored) if each.key != "source"}
    paths = {value: Path(os.path.expanduser(value)) for value in values}
    uses = Counter(path.name for path in paths.values())
    return {
        value: path.name
        for value, path in paths.items()
        if path.is_absolute()
        and uses[path.name] == 1
        and (restored.root / path.name).is_file()
        and (not os.path.exists(path) or os.path.exists(Home(path.parent).instance))
    }


def repoint(file: Path, replacements: Mapping[str, Path]) -> list[str]:
    """Replaces the values that `replacements` has. Returns a line about each, for the operator."""
    text = _text(file)
    stale = [
        (each, new)
        for each in _references(text)
        if (new := replacements.get(each.value)) and new != Path(os.path.expanduser(each.value))
    ]
    for each, new in reversed(stale):
        start, end = each.span
        text = text[:start] + json.dumps(str(new), ensure_ascii=False) + text[end:]
    if stale:
        write_atomically(file, text.encode(errors="surrogateescape"))
    return [f"In {file.name}, {each.key} is now {new}, not {each.value}." for each, new in stale]


def _text(file: Path) -> str:
    return file.read_bytes().decode(errors="surrogateescape") if file.exists() else ""


def _references(text: str) -> Iterator[PathSetting]:
    for token in _TOKEN.finditer(text):
        if token["key"]:
            with suppress(tomllib.TOMLDecodeError):
                value = tomllib.loads(f"value = {token['string']}")["value"]
                yield PathSetting(token["key"], value, token.span("string"))
