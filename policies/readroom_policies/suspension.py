"""A grant with a misspelt pattern gives nothing, but still denies all that it was meant to."""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec.structs import replace

from readroom_policies import misspellings
from readroom_policies.errors import Location
from readroom_policies.misspellings import Misspelling
from readroom_policies.schema import Grant, Repo


class GrantMistake(NamedTuple):
    """A misspelt pattern in a grant, and where it is in the policy file."""

    number: int
    """The grant's number in the file, from 1."""
    key: str
    position: int
    misspelling: Misspelling
    line: int | None = None

    @property
    def location(self) -> Location:
        return "grants", self.number - 1, self.key, self.position

    def __str__(self) -> str:
        place = f" (line {self.line})" if self.line else ""
        return f"grant {self.number}{place} gives nothing, because {self.misspelling}"


def mistakes_in(number: int, grant: Grant, repos: Mapping[str, Repo]) -> list[GrantMistake]:
    def examine(key: str, pattern: str) -> Misspelling | None:
        if key != "exclude":
            return misspellings.in_pattern(pattern)
        return misspellings.in_exclude(pattern, ((n, repos[n].source) for n in grant.repos))

    return [
        GrantMistake(number, key, position, misspelling)
        for key in ("paths", "history_paths", "exclude")
        for position, pattern in enumerate(getattr(grant, key))
        if (misspelling := examine(key, pattern))
    ]


def suspended(grant: Grant, mistakes: list[GrantMistake]) -> Grant:
    """The grant with nothing to give, and with its misspelt excludes corrected.

    Its users may have the repo through another grant, so what it meant to exclude must be denied.
    """
    meant = {m.misspelling.pattern: m.misspelling.meant for m in mistakes if m.key == "exclude"}
    exclude = tuple(each for pattern in grant.exclude for each in meant.get(pattern, [pattern]))
    return replace(grant, paths=(), exclude=exclude, history=False, history_paths=())
