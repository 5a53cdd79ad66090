"""Finds the excludes that match none of a repo's files, and so protect nothing."""

import asyncio
from collections.abc import Iterable, Sequence
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from readroom_daemon.access.policy_edits import check_grant
from readroom_daemon.core.errors import InvalidError, ReadroomError
from readroom_daemon.repos.sources import Sources
from readroom_policies.errors import PolicyError
from readroom_policies.policy import Policy
from readroom_policies.schema import Grant, Repo
from readroom_policies.unmatched import FileNames


class UnmatchedExclude(Struct):
    """A warning about an exclude that matches no file, or could not be checked."""

    grant: int
    """The grant's number in the policy file, from 1."""
    to: tuple[str, ...]
    repos: tuple[str, ...]
    pattern: str
    unchecked: list[str]
    """The repos whose files could not be listed, where it may yet match."""
    guess: list[str]
    """Patterns that do match, and may be what was meant."""

    def __str__(self) -> str:
        checked = [repo for repo in self.repos if repo not in self.unchecked]
        facts = [f"matches no file in {', '.join(checked)}"] if checked else []
        if self.unchecked:
            facts += [f"cannot be checked until {', '.join(self.unchecked)} can be read"]
        return (
            f"The exclude {self.pattern!r} of grant {self.grant} (to {', '.join(self.to)}) "
            f"{', and '.join(facts)}.{_did_you_mean(self.guess)}"
        )


def misspelling_warnings(policy: Policy) -> list[str]:
    """A sentence for each misspelt pattern in the policy."""
    mistakes = (str(each) for found in policy.mistakes.values() for each in found)
    return [f"{each[0].upper()}{each[1:]}." for each in mistakes]


async def unmatched_excludes(
    policy: Policy, sources: Sources, *, guessing: bool = True
) -> list[UnmatchedExclude]:
    """The excludes that match in none of their grant's repos. No mirror is fetched.

    A guess reveals a file's name, so `guessing` is only for someone who can read the sources
    anyway.
    """
    pending, guesses = _excludes(policy), dict[str, list[str]]()
    for names in _by_version(policy):
        if not (here := [each for each in pending if not names.isdisjoint(each.repos)]):
            continue
        if (files := await _file_names_if_local(sources, policy.repos[min(names)])) is None:
            for each in here:
                each.unchecked += [name for name in each.repos if name in names]
            continue
        patterns = {each.pattern for each in here}
        matched = await asyncio.to_thread(set, filter(files.has_excluded, patterns))
        pending = [e for e in pending if e.pattern not in matched or names.isdisjoint(e.repos)]
        if guessing:  # It is slow, so each pattern gets one try.
            guesses |= {each: files.guess(each) for each in patterns - matched - guesses.keys()}
    return [replace(each, guess=guesses.get(each.pattern, [])) for each in pending]


async def require_matches(
    policy: Policy, sources: Sources, name: str, exclude: Sequence[str]
) -> None:
    """Refuses the excludes of a new grant unless each matches. A new mirror is fetched for it."""
    try:
        check_grant(policy.file, Grant((), (name,), exclude=tuple(exclude)))
        files = await _file_names(sources, policy.repos[name])
    except PolicyError as error:
        raise InvalidError("invalid_edit", f"Nothing was changed: {error.message}") from None
    except ReadroomError as error:
        raise InvalidError(
            "exclude_unchecked",
            f"Nothing was changed: the excludes cannot be checked against {name}. {error.message} "
            "To grant without the check, add --allow-unmatched.",
        ) from None
    faults = [
        f"the exclude {pattern!r} matches no file in {name}.{_did_you_mean(files.guess(pattern))}"
        for pattern in exclude
        if not files.has_excluded(pattern)
    ]
    if faults:
        raise InvalidError(
            "exclude_unmatched",
            f"Nothing was changed: {' Also, '.join(faults)} If it is for files that are yet to "
            "come, or on another branch, add --allow-unmatched.",
        )


def _excludes(policy: Policy) -> list[UnmatchedExclude]:
    """Every exclude but the misspelt ones, which the policy itself reports."""
    misspelt = {each.location for found in policy.mistakes.values() for each in found}
    return [
        UnmatchedExclude(index + 1, grant.to, grant.repos, pattern, unchecked=[], guess=[])
        for index, grant in enumerate(policy.file.grants)
        for position, pattern in enumerate(grant.exclude)
        if grant.repos and ("grants", index, "exclude", position) not in misspelt
    ]


def _by_version(policy: Policy) -> Iterable[set[str]]:
    """Groups the repos' names by source and ref, so that equal file lists are read once."""
    groups: dict[tuple[str, str | None], set[str]] = {}
    for name, repo in policy.repos.items():
        groups.setdefault((repo.source, repo.ref), set()).add(name)
    return groups.values()


async def _file_names_if_local(sources: Sources, repo: Repo) -> FileNames | None:
    status = sources.status(repo)
    with suppress(ReadroomError, OSError):
        return None if status and not status.synced else await _file_names(sources, repo)
    return None


async def _file_names(sources: Sources, repo: Repo) -> FileNames:
    return await asyncio.to_thread(FileNames, await sources.paths(repo))


def _did_you_mean(guess: list[str]) -> str:
    return f" Did you mean {' and '.join(map(repr, guess))}?" if guess else ""
