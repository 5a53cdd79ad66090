"""Who gains and loses what when one policy replaces another."""

import functools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import msgspec

from readroom_policies import containment, globs
from readroom_policies.names import OIDC
from readroom_policies.paths import PathRules
from readroom_policies.policy import Access, Policy, Principal

_NOTHING = PathRules(())

GainsAndLosses = tuple[tuple[str, ...], tuple[str, ...]]  # What is gained, and what is lost.


class LabelledPrincipal(NamedTuple):
    """Someone whose access is compared: a user, or a stand-in for one yet to sign in."""

    label: str
    principal: Principal


class Effect(msgspec.Struct, frozen=True):
    """The same change to the access of one or more people, in words."""

    who: list[str]
    repo: str
    gains: tuple[str, ...]
    loses: tuple[str, ...]

    def lines(self, *, losses: bool = True) -> Iterator[str]:
        names, ending = ", ".join(self.who), "s" * (len(self.who) == 1)
        for verb, things in (("gain", self.gains), ("lose", self.loses if losses else ())):
            if things:
                yield f"{names} {verb}{ending} in {self.repo}: {'; '.join(things)}"


def everyone(policy: Policy, users: Iterable[LabelledPrincipal]) -> list[LabelledPrincipal]:
    """The users, those whom only the policy names, and a future member of each provider group."""
    people = list(users)
    known = {person.principal.name.lower() for person in people}
    people += [
        LabelledPrincipal(name, Principal(name)) for name in sorted(policy.named_users() - known)
    ]
    return people + [_future_member(group) for group in sorted(policy.provider_groups)]


def effects(
    before: Policy, after: Policy, repo: str, users: Iterable[LabelledPrincipal]
) -> list[Effect]:
    """How each person's access to the repo changes.

    People who have never signed in count too, since the provider may put them in any groups.
    """

    def change(principal: Principal) -> GainsAndLosses:
        old, new = before.access(principal, repo), after.access(principal, repo)
        return extra_access(new, old), extra_access(old, new)

    users = list(users)
    people = dict.fromkeys(everyone(before, users) + everyone(after, users))
    alike: dict[GainsAndLosses, list[str]] = {}
    for label, principal in (*people, *_members_of_two_groups(before, after, repo)):
        alike.setdefault(now := change(principal), []).append(label)
        for later in dict.fromkeys(map(change, after_next_sign_in(principal, before))):
            if later != now:
                alike.setdefault(later, []).append(f"{label} (perhaps, at their next sign-in)")
    return [Effect(who, repo, *terms) for terms, who in alike.items() if any(terms)]


def after_next_sign_in(principal: Principal, policy: Policy) -> list[Principal]:
    """The principals that a user with lapsed or unknown groups may become on signing in."""
    if principal.groups_unknown:
        return [Principal(principal.name, frozenset({g})) for g in sorted(policy.provider_groups)]
    return [principal.renewed()] if principal.lapsed_groups else []


@functools.lru_cache(maxsize=1024)
def extra_access(access: Access | None, other: Access | None) -> tuple[str, ...]:
    """In words, what `access` allows and `other` may not."""
    if access is None:
        return ()
    other = other or Access(_NOTHING)
    files = list(_beyond(access.rules, other.rules))
    history = list(_beyond(access.history or _NOTHING, other.history or _NOTHING))
    return (
        *(f"{each}, with history" if each in history else each for each in files),
        *(f"the history of {each}" for each in history if each not in files),
    )


def _beyond(rules: PathRules, other: PathRules) -> Iterator[str]:
    if paths := list(containment.paths_beyond(rules.paths, other.paths, rules.exclude)):
        yield _listed(paths) + (f" except {_listed(rules.exclude)}" if rules.exclude else "")
    # Any other path that `rules` name is in both, but for the excludes.
    if set(paths) != set(rules.paths) and (
        lifted := list(containment.excludes_beyond(other.exclude, rules.exclude))
    ):
        is_whole = globs.EVERYTHING in rules.paths
        yield _listed(lifted) + ("" if is_whole else f" (within {_listed(rules.paths)})")


def _listed(patterns: Sequence[str]) -> str:
    return "everything" if globs.EVERYTHING in patterns else ", ".join(patterns)


def _future_member(*groups: str) -> LabelledPrincipal:
    label = " and ".join(OIDC + group for group in groups)
    return LabelledPrincipal(
        f"anyone in {'both ' * (len(groups) > 1)}{label}", Principal("", frozenset(groups))
    )


def _members_of_two_groups(before: Policy, after: Policy, repo: str) -> Iterator[LabelledPrincipal]:
    """People who gain access because one group loses an exclude and another grants the path.

    Pairs are enough, since a third group could only deny more.
    """
    groups = sorted(before.provider_groups) if repo in after.repos else []
    for freed in groups:
        if _excludes(before, freed, repo) - _excludes(after, freed, repo):
            for giving in groups:
                pair = _future_member(freed, giving)
                old, new = (policy.access(pair.principal, repo) for policy in (before, after))
                if giving != freed and extra_access(new, old):
                    yield pair


def _excludes(policy: Policy, group: str, repo: str) -> set[str]:
    grants = policy.grants_for(_future_member(group).principal, repo).values()
    return {pattern for grant in grants for pattern in grant.exclude}
