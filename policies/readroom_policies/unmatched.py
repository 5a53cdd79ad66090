"""Checks whether an exclude matches any of a repo's files, and suggests one that does."""

import difflib
import re
from collections.abc import Iterable, Iterator

from readroom_policies import globs, misspellings


class FileNames:
    """A repo's file paths, prepared for trying many excludes against them."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._spellings = {path: globs.spellings(path) for path in paths}

    def has_excluded(self, pattern: str) -> bool:
        search = re.compile(globs.excluding(globs.clean(pattern))).search
        return any(search(each) for spellings in self._spellings.values() for each in spellings)

    def guess(self, pattern: str) -> list[str]:
        """Excludes that do match, to put in the place of one that does not. There may be none."""
        for candidates in self._candidates(pattern):
            if all(map(self._is_useful, candidates)):
                return candidates
        return self._nearest(pattern)

    def _candidates(self, pattern: str) -> Iterator[list[str]]:
        yield re.split(r"[,;|\s]+", pattern)
        yield [re.sub(r"/(?=[^/]+/?\Z)", "/**/", pattern)]
        # Without the repo's name, or the folders above it.
        yield from ([pattern[slash.end() :]] for slash in re.finditer(r"/(?!\*)", pattern))
        yield ["*." + pattern.lstrip(".")]

    def _is_useful(self, pattern: str) -> bool:
        is_sound = pattern.strip("*/") and not misspellings.in_pattern(pattern)
        return bool(is_sound) and self.has_excluded(pattern)

    def _nearest(self, pattern: str) -> list[str]:
        """Finds the path most like the pattern's names before its first wildcard, at any depth."""
        names = globs.clean(pattern).removeprefix("**/").rstrip("/").split("/")
        plain = next((n for n, name in enumerate(names) if "*" in name), len(names))
        if not plain:
            suffixes = {"*." + path.rpartition(".")[2] for path in self._spellings if "." in path}
            return difflib.get_close_matches(pattern, suffixes, n=1)
        runs = {
            "/".join(parts[start : start + plain])
            for parts in (path.split("/") for path in self._spellings)
            for start in range(len(parts) - plain + 1)
        }
        nearest = difflib.get_close_matches("/".join(names[:plain]), runs, n=1, cutoff=0.7)
        ending = "/" * pattern.endswith("/")
        guesses = ["/".join([run, *names[plain:]]) + ending for run in nearest]
        return list(filter(self._is_useful, guesses))
