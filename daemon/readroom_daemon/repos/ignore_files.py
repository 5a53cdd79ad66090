"""Matches paths against `.gitignore` files, for a walk that enters no ignored folder.

pathspec is used only to translate rules to regexes. Its own matchers also judge a path by its
parent folders, which git's do not.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import re2
from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from readroom_daemon.repos.tree import encode_path

MAX_IGNORE_BYTES = 2**20
MATCHER_BYTES = 64 * 2**20
ANY_FOLDER = "(?:.+/)?"


class _Rule(NamedTuple):
    line: int
    ignores: bool
    regex: str
    is_for_names: bool
    """It is tried on a path's last name alone, which keeps thousands of rules quick."""


class _Matcher:
    def __init__(self, rules: list[_Rule]) -> None:
        options = re2.Options()
        options.log_errors, options.dot_nl, options.max_mem = False, True, MATCHER_BYTES
        self._rules, self._patterns = rules, re2.Set.SearchSet(options)
        for rule in rules:
            self._patterns.Add(f"{rule.regex}$")
        self._patterns.Compile()

    def matching(self, text: str) -> list[_Rule]:
        return [self._rules[index] for index in self._patterns.Match(text) or ()]


class IgnoreFile:
    """The compiled rules of one `.gitignore` or `.git/info/exclude` file."""

    def __init__(self, folder: str, content: bytes) -> None:
        """`folder` is where it applies. Raises `re2.error` if its rules are too many to hold."""
        rules = list(_rules(content))
        self._folder = folder
        self._names = _Matcher([rule for rule in rules if rule.is_for_names])
        self._paths = _Matcher([rule for rule in rules if not rule.is_for_names])

    def verdict(self, path: str) -> bool | None:
        """Whether the last matching rule ignores the path, or None. Folders end in a slash."""
        path = encode_path(path.removeprefix(self._folder)).decode(errors="replace")
        name = path[path.rfind("/", 0, -1) + 1 :]
        rules = self._names.matching(name) + self._paths.matching(path)
        return max(rules).ignores if rules else None


def is_ignored(nearest_first: Sequence[IgnoreFile], path: str) -> bool:
    verdicts = (file.verdict(path) for file in nearest_first)
    return next((verdict for verdict in verdicts if verdict is not None), False)


def _rules(content: bytes) -> Iterator[_Rule]:
    for number, line in enumerate(re.split(r"\r?\n", content.decode("utf-8-sig", "replace"))):
        glob = re.sub(r"/\*\*(/?) *\Z", r"/**/*\1", line)  # All that is inside, but not the folder.
        try:
            regex, ignores = GitIgnoreSpecPattern.pattern_to_regex(glob)
        except ValueError:  # Git passes over a line that it cannot make sense of.
            continue
        if regex is not None and ignores is not None:
            is_for_names = "/" not in glob.rstrip("/ ")
            regex = regex.replace(ANY_FOLDER, "") if is_for_names else regex
            yield _Rule(number, ignores, regex, is_for_names)
