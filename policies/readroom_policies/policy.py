"""Who may read what, and within which limits. Whatever is not granted is denied."""

from collections.abc import Mapping
from types import MappingProxyType

import msgspec

from readroom_policies import containment
from readroom_policies.errors import PolicyError, at, describe_unknown
from readroom_policies.names import GROUP, OIDC, USER, identity, user_identity
from readroom_policies.paths import NOT_GRANTED, Decision, PathRules
from readroom_policies.schema import Grant, Limit, PolicyFile, Repo, check_policy_file
from readroom_policies.suspension import GrantMistake, mistakes_in, suspended


class Principal(msgspec.Struct, frozen=True):
    """A user as the policy sees them: a name, and their groups at the identity provider."""

    name: str
    provider_groups: frozenset[str] = frozenset()
    lapsed_groups: frozenset[str] = frozenset()
    """Expired memberships. They grant nothing, but their excludes still apply, or a user could
    escape an exclude by waiting."""
    groups_unknown: bool = False
    """The user could be in any of the provider's groups, so the excludes of all of them apply."""

    def renewed(self) -> "Principal":
        """The user after a sign-in that finds them still in their lapsed groups."""
        groups = self.provider_groups | self.lapsed_groups
        return Principal(self.name, groups, groups_unknown=self.groups_unknown)


class Access(msgspec.Struct, frozen=True):
    """What a user may read in a repo, and the part of it whose history they may read."""

    rules: PathRules
    history: PathRules | None = None

    def has_history(self) -> bool:
        return self.history is not None

    def covers(self, other: "Access") -> bool:
        """True only if nothing that `other` allows is lost."""
        keeps_history = other.history is None or (
            self.history is not None and self.history.covers(other.history)
        )
        return keeps_history and self.rules.covers(other.rules)


class UserLimits(msgspec.Struct, frozen=True):
    """The quotas in force for one user. The defaults apply where the policy sets none."""

    sessions: int = 32
    queued_questions: int = 32
    daily_tokens: int | None = None


class Policy:
    """A policy file, indexed to answer what a user may read and why.

    The indexes are no larger than the file, and a lookup reads only the user's own grants.
    """

    def __init__(self, file: PolicyFile) -> None:
        self.file = file
        self.repos: Mapping[str, Repo] = MappingProxyType(file.repos)
        self._groups_of: dict[str, set[str]] = {}
        for group, members in file.groups.items():
            for member in members:
                self._groups_of.setdefault(identity(member), set()).add(GROUP + group)
        self._grants = dict(enumerate(file.grants, start=1))
        self.mistakes: dict[int, list[GrantMistake]] = {}
        """Misspelt patterns by grant number. Such a grant gives nothing until it is corrected."""
        for number, grant in enumerate(file.grants, start=1):
            if found := mistakes_in(number, grant, file.repos):
                self.mistakes[number], self._grants[number] = found, suspended(grant, found)
        self._grants_on: dict[str, set[int]] = {repo: set() for repo in file.repos}
        # For each identity, its grants' numbers and its place in each one's `to`.
        self._grants_to: dict[str, dict[int, int]] = {}
        for number, grant in self._grants.items():
            for repo in grant.repos:
                self._grants_on[repo].add(number)
            for place, entry in enumerate(grant.to):
                self._grants_to.setdefault(identity(entry), {}).setdefault(number, place)
        self.provider_groups = frozenset(
            each.removeprefix(OIDC)
            for each in (*self._groups_of, *self._grants_to)
            if each.startswith(OIDC)
        )
        self._limits_of: dict[str | None, list[Limit]] = {}
        for limit in file.limits:
            for each in [None] if limit.to is None else map(identity, limit.to):
                self._limits_of.setdefault(each, []).append(limit)
        self._combined: dict[tuple[frozenset[int], frozenset[int]], Access | None] = {}

    def access(self, principal: Principal, repo_name: str) -> Access | None:
        """None both for a repo that is not granted and for one that does not exist."""
        numbers = self._grant_numbers(principal, repo_name)
        return self._combined_access(numbers, principal, repo_name) if numbers else None

    def readable(self, principal: Principal) -> dict[str, Access]:
        """The user's access to each repo that they may read, in the order of the names."""
        numbers: dict[str, set[int]] = {}
        for each in self._identities(principal):
            for number in self._grants_to.get(each, ()):
                for repo in self._grants[number].repos:
                    numbers.setdefault(repo, set()).add(number)
        combined = (
            (repo, self._combined_access(numbers[repo], principal, repo))
            for repo in sorted(numbers)
        )
        return {repo: access for repo, access in combined if access}

    def grants_for(self, principal: Principal, repo: str) -> dict[int, Grant]:
        """By number, each grant whose excludes apply to the user, even if it gives them nothing."""
        numbers = self._grant_numbers(principal, repo) | self._lapsed_numbers(principal, repo)
        return {number: self._grants[number] for number in sorted(numbers)}

    def grants_to(self, group: str, repo: str) -> dict[int, Grant]:
        """By number, each grant that applies to every member of `group:NAME` or `oidc:NAME`."""
        identities = {group, *self._groups_of.get(group, ())}
        numbers = {number for each in identities for number in self._grants_to.get(each, ())}
        return {number: self._grants[number] for number in sorted(numbers & self._grants_on[repo])}

    def may_be_in(self, principal: Principal, group: str) -> bool:
        if principal.groups_unknown:
            principal = Principal(principal.name, self.provider_groups | {group.removeprefix(OIDC)})
        return group in self._identities(principal)

    def explain(self, principal: Principal, repo: str, path: str | None = None) -> Decision:
        if repo not in self.repos:
            return Decision(False, describe_unknown("repo", repo, self.repos))
        access = self.access(principal, repo)
        applying = self.grants_for(principal, repo)
        mistakes = "".join(f"; {each}" for n in applying for each in self.mistakes.get(n, ()))
        if access is None:
            return Decision(False, f"no grant gives {principal.name} access to {repo}{mistakes}")
        numbers = self._grant_numbers(principal, repo)
        grants = {n: grant for n, grant in applying.items() if n in numbers and grant.paths}
        if path is None:
            return Decision(True, f"{principal.name} may read {repo} through {_describe(grants)}")
        decision = access.rules.explain(path)
        if decision == PathRules.everything().explain(path) and not decision.allowed:
            return decision  # No grant could have allowed it.
        deciding = {
            number: grant
            for number, grant in (grants if decision.allowed else applying).items()
            if PathRules(grant.paths, grant.exclude).explain(path) == decision
            and (number in grants or decision != NOT_GRANTED)
        }
        reason = f"{decision.reason}: see {_describe(deciding or grants)}"
        return Decision(decision.allowed, reason if decision.allowed else reason + mistakes)

    def granted_through(self, principal: Principal, repo: str) -> list[str]:
        """The `to` entries, as written, through which the user has access to the repo."""
        mentions = ((self._grants[n], at) for n, at in sorted(self._mentions(principal, repo)))
        return list(dict.fromkeys(grant.to[place] for grant, place in mentions if grant.paths))

    def named_users(self) -> set[str]:
        """Every user in a group, grant or limit, in lower case."""
        identities = filter(None, (*self._groups_of, *self._grants_to, *self._limits_of))
        return {each.removeprefix(USER) for each in identities if each.startswith(USER)}

    def limits(self, principal: Principal) -> UserLimits:
        """A user's own limit beats their groups', which beats everyone's. Then the highest wins."""
        chosen: dict[str, int] = {}
        for tier in ([None], self._identities(principal), [user_identity(principal.name)]):
            tables = [table for each in tier for table in self._limits_of.get(each, ())]
            for field in UserLimits.__struct_fields__:
                if values := [value for table in tables if (value := getattr(table, field))]:
                    chosen[field] = max(values)
        return UserLimits(**chosen)

    def _identities(self, principal: Principal) -> set[str]:
        own = {
            user_identity(principal.name),
            *(OIDC + group for group in principal.provider_groups),
        }
        return own.union(*(self._groups_of.get(each, ()) for each in own))

    def _mentions(self, principal: Principal, repo: str) -> list[tuple[int, int]]:
        """The number of each of the user's grants on the repo, and their position in its `to`."""
        on_repo = self._grants_on.get(repo, set())
        return [
            (number, places[number])
            for each in self._identities(principal)
            if (places := self._grants_to.get(each))
            for number in places.keys() & on_repo
        ]

    def _grant_numbers(self, principal: Principal, repo: str) -> set[int]:
        return {number for number, _ in self._mentions(principal, repo)}

    def _lapsed_numbers(self, principal: Principal, repo: str) -> set[int]:
        groups = self.provider_groups if principal.groups_unknown else principal.lapsed_groups
        return self._grant_numbers(Principal(principal.name, groups), repo) if groups else set()

    def _combined_access(self, numbers: set[int], principal: Principal, repo: str) -> Access | None:
        lapsed = self._lapsed_numbers(principal, repo)
        key = frozenset(numbers), frozenset(lapsed)
        if key not in self._combined:
            self._combined[key] = _combine(
                [self._grants[n] for n in numbers], [self._grants[n] for n in lapsed - numbers]
            )
        return self._combined[key]


def load_policy(file: PolicyFile) -> Policy:
    """Raises `PolicyError` for a file with a mistake, or one that fails its own tests."""
    check_policy_file(file)
    policy = Policy(file)
    for index, test in enumerate(policy.file.tests):
        principal = Principal(test.user, test.provider_groups)
        # Skip `allow` tests under a misspelt grant: the file must load for its excludes to apply.
        is_suspended = policy.mistakes.keys() & policy.grants_for(principal, test.repo)
        for key, paths in (("allow", () if is_suspended else test.allow), ("deny", test.deny)):
            for position, path in enumerate(paths):
                with at("tests", index, key, position):
                    _expect(policy, principal, test.repo, path, allowed=key == "allow")
    return policy


def _expect(policy: Policy, principal: Principal, repo: str, path: str, *, allowed: bool) -> None:
    access = policy.access(principal, repo)
    if (access is not None and access.rules.permits(path)) != allowed:
        raise PolicyError(
            f"a test fails: {principal.name} should be {'allowed' if allowed else 'denied'} "
            f"{path!r} in {repo}, but {policy.explain(principal, repo, path).reason}. "
            "Change the grants or the test"
        )


def _combine(grants: list[Grant], lapsed: list[Grant]) -> Access | None:
    exclude = tuple(pattern for grant in grants + lapsed for pattern in grant.exclude)
    rules = PathRules(tuple(pattern for grant in grants for pattern in grant.paths), exclude)
    if not rules.paths:
        return None
    history = [pattern for grant in grants if grant.history for pattern in grant.paths]
    if wanted := tuple(pattern for grant in grants for pattern in grant.history_paths):
        history += containment.common_paths(PathRules(wanted).paths, rules.paths)
    return Access(rules, PathRules(tuple(history), exclude) if history else None)


def _describe(grants: Mapping[int, Grant]) -> str:
    return " and ".join(f"grant {n} (to {', '.join(grant.to)})" for n, grant in grants.items())
