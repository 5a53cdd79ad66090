"""Finds the words in commit messages that name a denied path, so that they can be hidden.

Hiding every word with a slash would be simpler, but would also hide `and/or` and URLs.
"""

import asyncio
import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from readroom_daemon.repos.history.commits import PermittedHistory
from readroom_policies.globs import fold
from readroom_policies.paths import PathRules
from readroom_sandbox.protocol.history import UNSPACED

_EVERYTHING = PathRules.everything()
_MOST_NAMES = 30
_FILE_NAME = re.compile(r".*\.[A-Za-z]\w*")
_ADDRESS = re.compile(r"(?://|www\.)|[\w.@-]+\.(?:com|org|net|io|dev|edu|gov)/")
_WORD_CHARACTER = re.compile(rf"[^\W{UNSPACED}]|[.-]")
_SPLITS_WORDS = re.compile(r"[^\w./\\@+~%-]")

CharRange = tuple[int, int]


async def denied_spans(
    commits: PermittedHistory, messages: list[list[str]]
) -> list[list[CharRange]]:
    """The character ranges to hide in each message.

    A message comes in pieces, of which every second is a word. A word is hidden if a rule names it,
    or if the repo has such a denied path.
    """
    words = {word for pieces in messages for word in pieces[1::2]}
    suspects = {word for word in words if _may_be_denied(commits, word)}
    if not suspects:
        return [[] for _ in messages]
    paths = await commits.known_paths()

    def judge() -> list[list[CharRange]]:
        known = _KnownPaths(commits, paths)
        denied = {word for word in suspects if any(map(known.is_denied, _readings(word)))}
        return [
            sorted([*_spans_of(pieces, denied), *known.split_names_in("".join(pieces))])
            for pieces in messages
        ]

    return await asyncio.to_thread(judge)


def _spans_of(pieces: list[str], words: set[str]) -> Iterator[CharRange]:
    ends = accumulate(map(len, pieces))
    return ((end - len(each), end) for each, end in zip(pieces, ends, strict=True) if each in words)


def _may_be_denied(commits: PermittedHistory, word: str) -> bool:
    if not (re.search(r"[/\\.]", word) and any(map(str.isalpha, word))):
        return False
    return commits.rules != [_EVERYTHING] or not commits.allows("/".join(_names(word)))


def _readings(word: str) -> Iterator[str]:
    """The word and its endings: in a script without spaces, a path can start at any letter."""
    yield word
    lead = re.match(rf"[{UNSPACED}]+", word)
    end = lead.end() if lead else 0
    yield from (word[start:] for start in range(max(1, end - _MOST_NAMES), end))


def _names(word: str) -> list[str]:
    return [name for name in re.split(r"[/\\]", word) if name.strip(".")][-_MOST_NAMES:]


class _KnownPaths:
    def __init__(self, commits: PermittedHistory, paths: list[str]) -> None:
        self._allows = commits.allows
        self._excludes = [PathRules(_EVERYTHING.paths, each.exclude) for each in commits.rules]
        self._paths = paths
        folded = [f"/{fold(path)}\0" for path in paths]
        self._text = "".join(["\0", *folded])
        self._ends = list(accumulate(map(len, folded), initial=1))[1:]
        names = {name for path in paths if _SPLITS_WORDS.search(path) for name in path.split("/")}
        self._split_names = {name.lower() for name in names if _SPLITS_WORDS.search(name)}

    def split_names_in(self, text: str) -> Iterator[CharRange]:
        """Finds denied names that span several words, such as `Pay Plan.xlsx` or `[acme]`."""
        lowered = text.lower()
        for name in self._split_names:
            if name in lowered and self._only_denied(name):
                yield from (each.span() for each in re.finditer(re.escape(name), text, re.I))

    def is_denied(self, word: str) -> bool:
        names = _names(word)
        path = "/".join(names)
        if _ADDRESS.match(word):
            is_folder = self._is_excluded(f"{names[-1]}/_") and self._only_denied(names[-1])
            return bool(is_folder) or self._ends_in_denied(names, shortest=2)
        if not re.search(r"[/\\]", word):
            # The built-in list would take process.env and event.key for files.
            is_named = word.startswith(".") or _EVERYTHING.permits(word)
            return (is_named and self._is_excluded(word)) or self._only_denied(word) is True
        if self._is_excluded(path) or self._is_excluded(f"{path}/_"):
            return True
        if (verdict := self._only_denied(path)) is not None:
            return verdict
        if self._allows(path) or self._allows(f"{path}/_"):
            return False
        is_file = _FILE_NAME.fullmatch(names[-1]) and not _FILE_NAME.fullmatch(names[0])
        in_denied_folder = f"\0/{fold(names[0])}/" in self._text and not word.startswith("/")
        return bool(is_file) or in_denied_folder or self._ends_in_denied(names, shortest=1)

    def _is_excluded(self, path: str) -> bool:
        return not all(each.permits(path) for each in self._excludes)

    def _ends_in_denied(self, names: list[str], shortest: int) -> bool:
        """Judges by the longest suffix that the repo has. A single name must be a file's."""
        for start in range(len(names) - shortest + 1):
            is_telling = start < len(names) - 1 or _FILE_NAME.fullmatch(names[-1])
            if is_telling and (verdict := self._only_denied("/".join(names[start:]))) is not None:
                return verdict
        return False

    def _only_denied(self, part: str) -> bool | None:
        """Whether every path that holds these whole words is denied. None if no path does."""
        verdict = None
        for path in self._holding(fold(part)):
            if self._allows(path):
                return False
            verdict = True
        return verdict

    def _holding(self, part: str) -> Iterator[str]:
        text, at = self._text, 0
        while (at := text.find(part, at + 1)) > 0:
            if not _WORD_CHARACTER.search(text[at - 1] + text[at + len(part)]):
                yield self._paths[bisect_right(self._ends, at)]
