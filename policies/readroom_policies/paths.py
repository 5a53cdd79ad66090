"""Which files of a repo may be read. Where a rule could be read two ways, it denies."""

import functools
import hashlib
import re
from collections.abc import Iterable
from typing import Self

import msgspec

from readroom_policies import containment, denylist, globs

# Part of every digest: raise it when the same rules come to match other paths.
_MATCHING_VERSION = 1
_NOT_PLAIN = r"//|/\.\.?(?:/|\Z)|\A/\Z|\x00"


class Decision(msgspec.Struct, frozen=True):
    """Whether access is allowed, with the reason in words."""

    allowed: bool
    reason: str


class PathRules(msgspec.Struct, frozen=True, cache_hash=True):
    """Permits what one of `paths` names, unless `exclude` or the built-in deny list names it."""

    paths: tuple[str, ...]
    exclude: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        # Canonical form, so that equal grants compare equal and share a snapshot.
        msgspec.structs.force_setattr(self, "paths", _outermost(self.paths))
        msgspec.structs.force_setattr(self, "exclude", _outermost(self.exclude))

    @classmethod
    def everything(cls) -> Self:
        return cls((globs.EVERYTHING,))

    def permits(self, path: str) -> bool:
        """`path` is relative to the repo's root, with "/" between folders."""
        deciding = self._deciding(path)
        return deciding is not None and deciding[0].allows

    def explain(self, path: str) -> Decision:
        deciding = self._deciding(path)
        return deciding[0].explain(deciding[1]) if deciding else NOT_GRANTED

    def digest(self) -> str:
        built_in = (_MATCHING_VERSION, denylist.FOLDERS, denylist.FILES, denylist.READABLE)
        return hashlib.sha256(msgspec.json.encode((self, built_in))).hexdigest()

    def covers(self, other: "PathRules") -> bool:
        """True only if these rules are sure to permit everything that `other` permits."""
        return _covers(self, other)

    def _deciding(self, path: str) -> tuple["_RuleSet", str] | None:
        """The first rules that apply, and the spelling of the path that they apply to."""
        spellings = globs.spellings(path)
        denials, grants = _compile(self)
        for spelling in spellings:
            for rules in denials:
                if rules.applies(spelling):
                    return rules, spelling
        return (grants, spellings[0]) if grants.applies(spellings[0]) else None


NOT_GRANTED = Decision(False, "it is outside the granted paths")


class _RuleSet:
    """Regexes that each have a reason. One pass tells whether any of them applies."""

    def __init__(self, reasons: dict[str, str], *, allows: bool) -> None:
        self.allows = allows
        self._reasons = reasons
        self._start = r"\A" if allows else ""
        self.applies = re.compile(f"{self._start}(?:{'|'.join(reasons) or '(?!)'})").search

    def explain(self, path: str) -> Decision:
        regex = next(each for each in self._reasons if re.search(self._start + each, path))
        return Decision(self.allows, self._reasons[regex])


@functools.lru_cache(maxsize=1024)
def _compile(rules: PathRules) -> tuple[list[_RuleSet], _RuleSet]:
    excludes = {globs.excluding(each): f"it is excluded by {each!r}" for each in rules.exclude}
    grants = {globs.granting(each): f"it is within {each!r}" for each in rules.paths}
    denials = [_built_in(), _RuleSet(excludes, allows=False)] if excludes else [_built_in()]
    return denials, _RuleSet(grants, allows=True)


@functools.cache
def _built_in() -> _RuleSet:
    def any_of(patterns: Iterable[str]) -> str:
        return "|".join(globs.translate(pattern).removeprefix("/") for pattern in patterns)

    folders = rf"(?:{any_of(denylist.FOLDERS)})(?:/|\Z)"
    # A short cut: only the last name, or a folder that starts with a dot, can begin a match.
    files = rf"(?=\.|[^/]*+\Z)(?:{any_of(denylist.FILES)})\s*\Z"
    readable = rf"(?:{any_of(denylist.READABLE)})\Z"
    listed = f"/(?:{folders}|(?={files})(?!{readable}))"
    reasons = {
        _NOT_PLAIN: "it is not a plain path from the repo's root",
        listed: "it is on the built-in deny list for credential files and .git",
    }
    return _RuleSet(reasons, allows=False)


def _outermost(patterns: Iterable[str]) -> tuple[str, ...]:
    """The patterns cleaned and sorted, without those that another one contains."""
    cleaned = set(map(globs.clean, patterns))
    return tuple(sorted(each for each in cleaned if cleaned.isdisjoint(globs.wider_than(each))))


@functools.lru_cache(maxsize=1024)
def _covers(wide: PathRules, narrow: PathRules) -> bool:
    lost_paths = containment.paths_beyond(narrow.paths, wide.paths, narrow.exclude)
    new_excludes = containment.excludes_beyond(wide.exclude, narrow.exclude)
    return not any(lost_paths) and not any(new_excludes)
