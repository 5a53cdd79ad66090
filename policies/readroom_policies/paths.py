"""Which files of a repo may be read. Where a rule could be read two ways, it denies."""

import functools
import hashlib
import re
from collections.abc import Callable, Iterable
from typing import Self

import msgspec

from readroom_policies import denylist, globs

# Part of every digest: raise it when the same rules come to match other paths.
_MATCHING_VERSION = 1
_NOT_PLAIN = r"//|/\.\.?(?:/|\Z)|\A/\Z|\x00"


class Decision(msgspec.Struct, frozen=True):
    allowed: bool
    reason: str


class PathRules(msgspec.Struct, frozen=True, cache_hash=True):
    """Permits what one of `paths` names, unless `exclude` or the built-in deny list names it."""

    paths: tuple[str, ...]
    exclude: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        # One spelling for equal grants, so that they compare equal and share a snapshot.
        msgspec.structs.force_setattr(self, "paths", _outermost(self.paths))
        msgspec.structs.force_setattr(self, "exclude", _outermost(self.exclude))

    @classmethod
    def everything(cls) -> Self:
        return cls((globs.EVERYTHING,))

    def permits(self, path: str) -> bool:
        return self.explain(path).allowed

    def explain(self, path: str) -> Decision:
        """`path` is relative to the repo's root, with "/" between folders."""
        exact = "/" + globs.compose(path)
        folded = globs.fold(exact)
        denials, grants = _compile(self)
        for spelling in dict.fromkeys((exact, exact.lower(), folded, folded.replace("\\", "/"))):
            for rule in denials:
                if decision := rule.decide(spelling):
                    return decision
        return grants.decide(exact) or _NOT_GRANTED

    def digest(self) -> str:
        built_in = (_MATCHING_VERSION, denylist.FOLDERS, denylist.FILES, denylist.READABLE)
        return hashlib.sha256(msgspec.json.encode((self, built_in))).hexdigest()

    def covers(self, other: "PathRules") -> bool:
        """True only if these rules are sure to permit everything that `other` permits."""
        return _within(other.paths, self.paths) and _within(self.exclude, other.exclude)


_NOT_GRANTED = Decision(False, "it is outside the granted paths")


class _RuleSet:
    """Regexes that each lead to a decision. One pass tells whether any of them applies."""

    def __init__(self, decisions: dict[str, Decision]) -> None:
        self._any = re.compile("|".join(decisions) or "(?!)")
        self._each = [(re.compile(regex), decision) for regex, decision in decisions.items()]

    def decide(self, path: str) -> Decision | None:
        if self._any.search(path):
            for regex, decision in self._each:
                if regex.search(path):
                    return decision
        return None


@functools.lru_cache(maxsize=1024)
def _compile(rules: PathRules) -> tuple[list[_RuleSet], _RuleSet]:
    excludes = _rule_set(rules.exclude, globs.excluding, False, "it is excluded by")
    grants = _rule_set(rules.paths, lambda p: r"\A" + globs.granting(p), True, "it is within")
    return [_built_in(), excludes] if rules.exclude else [_built_in()], grants


def _rule_set(
    patterns: Iterable[str], to_regex: Callable[[str], str], allowed: bool, reason: str
) -> _RuleSet:
    return _RuleSet({to_regex(p): Decision(allowed, f"{reason} {p!r}") for p in patterns})


@functools.cache
def _built_in() -> _RuleSet:
    def any_of(patterns: Iterable[str]) -> str:
        return "|".join(globs.translate(pattern).removeprefix("/") for pattern in patterns)

    folders = rf"(?:{any_of(denylist.FOLDERS)})(?:/|\Z)"
    # A short cut: only the last name, or a folder that starts with a dot, can begin a match.
    files = rf"(?=\.|[^/]*+\Z)(?:{any_of(denylist.FILES)})\s*\Z"
    readable = rf"(?:{any_of(denylist.READABLE)})\Z"
    listed = Decision(False, "it is on the built-in deny list for credential files and .git")
    not_plain = Decision(False, "it is not a plain path from the repo's root")
    return _RuleSet({_NOT_PLAIN: not_plain, f"/(?:{folders}|(?={files})(?!{readable}))": listed})


def _outermost(patterns: Iterable[str]) -> tuple[str, ...]:
    """The patterns cleaned and sorted, without those that another one contains."""
    kept: list[str] = []
    for pattern in sorted(set(map(globs.clean, patterns)), key=lambda p: (len(p), p)):
        if not _within([pattern], kept):
            kept = [other for other in kept if not globs.contains(pattern, other)] + [pattern]
    return tuple(sorted(kept))


def _within(inner: Iterable[str], outer: Iterable[str]) -> bool:
    return all(any(globs.contains(wide, narrow) for wide in outer) for narrow in inner)
