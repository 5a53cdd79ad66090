"""Who may read what, and within which limits. Whatever is not granted is denied."""

from collections.abc import Iterable, Mapping
from types import MappingProxyType

import msgspec

from readroom_policies.document import Document, DocumentError, unknown
from readroom_policies.names import GROUP, OIDC, USER, identity, user_identity
from readroom_policies.paths import NOT_GRANTED, Decision, PathRules
from readroom_policies.schema import Grant, Limit, PolicyFile, Repo, read_policy_file

__all__ = ["Access", "Policy", "Principal", "Repo", "UserLimits", "load_policy", "parse_policy"]


class Principal(msgspec.Struct, frozen=True):
    name: str
    provider_groups: frozenset[str] = frozenset()
    lapsed_groups: frozenset[str] = frozenset()
    """These give nothing, but their excludes hold, or a user could shed one by waiting."""


class Access(msgspec.Struct, frozen=True):
    """What a user may read in a repo, and the part of it whose history they may read."""

    rules: PathRules
    history: PathRules | None = None

    def covers(self, other: "Access") -> bool:
        """True only if nothing that `other` allows is lost."""
        keeps_history = other.history is None or (
            self.history is not None and self.history.covers(other.history)
        )
        return keeps_history and self.rules.covers(other.rules)


class UserLimits(msgspec.Struct, frozen=True):
    sessions: int = 32
    queued_questions: int = 32
    daily_tokens: int | None = None


class Policy:
    """Its indexes are no larger than the file, and a question reads only the user's own grants."""

    def __init__(self, file: PolicyFile) -> None:
        self.file = file
        self.repos: Mapping[str, Repo] = MappingProxyType(file.repos)
        self._groups_of: dict[str, set[str]] = {}
        for group, members in file.groups.items():
            for member in members:
                self._groups_of.setdefault(identity(member), set()).add(GROUP + group)
        self._grants = dict(enumerate(file.grants, start=1))
        self._grants_on: dict[str, set[int]] = {repo: set() for repo in file.repos}
        # For each identity, its grants' numbers and its place in each one's `to`.
        self._grants_to: dict[str, dict[int, int]] = {}
        for number, grant in self._grants.items():
            for repo in grant.repos:
                self._grants_on[repo].add(number)
            for place, entry in enumerate(grant.to):
                self._grants_to.setdefault(identity(entry), {}).setdefault(number, place)
        self._limits_of: dict[str | None, list[Limit]] = {}
        for limit in file.limits:
            for each in map(identity, limit.to) if limit.to else [None]:
                self._limits_of.setdefault(each, []).append(limit)
        self._sums: dict[tuple[frozenset[int], frozenset[int]], Access] = {}

    def access(self, principal: Principal, repo_name: str) -> Access | None:
        """None both for a repo that is not granted and for one that does not exist."""
        numbers = self._numbers(principal, repo_name)
        return self._add_up(numbers, principal, repo_name) if numbers else None

    def readable(self, principal: Principal) -> dict[str, Access]:
        """The user's access to each repo that they may read, in the order of the names."""
        numbers: dict[str, set[int]] = {}
        for each in self._identities(principal):
            for number in self._grants_to.get(each, ()):
                for repo in self._grants[number].repos:
                    numbers.setdefault(repo, set()).add(number)
        return {repo: self._add_up(numbers[repo], principal, repo) for repo in sorted(numbers)}

    def explain(self, principal: Principal, repo: str, path: str | None = None) -> Decision:
        if repo not in self.repos:
            return Decision(False, unknown("repo", repo, self.repos).message)
        access = self.access(principal, repo)
        if access is None:
            return Decision(False, f"no grant gives {principal.name} access to {repo}")
        grants = {n: self._grants[n] for n in sorted(self._numbers(principal, repo))}
        if path is None:
            return Decision(True, f"{principal.name} may read {repo} through {_describe(grants)}")
        decision = access.rules.explain(path)
        if decision == PathRules.everything().explain(path) and not decision.allowed:
            return decision  # No grant could have allowed it.
        lapsed = {n: self._grants[n] for n in sorted(self._numbers(_lapsed(principal), repo))}
        deciding = {
            number: grant
            for number, grant in (grants if decision.allowed else grants | lapsed).items()
            if PathRules(grant.paths, grant.exclude).explain(path) == decision
            and (number in grants or decision != NOT_GRANTED)
        }
        return Decision(decision.allowed, f"{decision.reason}: see {_describe(deciding or grants)}")

    def routes(self, principal: Principal, repo: str) -> list[str]:
        """The `to` entries, as written, through which the user has access to the repo."""
        mentions = sorted(self._mentions(principal, repo))
        return list(dict.fromkeys(self._grants[number].to[place] for number, place in mentions))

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
        """Each grant on the repo that reaches the user, and the place in its `to` that does."""
        on_repo = self._grants_on.get(repo, set())
        return [
            (number, places[number])
            for each in self._identities(principal)
            if (places := self._grants_to.get(each))
            for number in places.keys() & on_repo
        ]

    def _numbers(self, principal: Principal, repo: str) -> set[int]:
        return {number for number, _ in self._mentions(principal, repo)}

    def _add_up(self, numbers: set[int], principal: Principal, repo: str) -> Access:
        lapsed = self._numbers(_lapsed(principal), repo) if principal.lapsed_groups else set()
        key = frozenset(numbers), frozenset(lapsed)
        if key not in self._sums:
            self._sums[key] = _sum_of(
                [self._grants[n] for n in numbers], [self._grants[n] for n in lapsed - numbers]
            )
        return self._sums[key]


def parse_policy(content: bytes) -> Policy:
    return load_policy(Document(content))


def load_policy(document: Document) -> Policy:
    """Raises DocumentError for a file with a mistake, or one that fails its own tests."""
    policy = Policy(read_policy_file(document))
    for index, test in enumerate(policy.file.tests):
        principal = Principal(test.user, test.provider_groups)
        for key, paths in (("allow", test.allow), ("deny", test.deny)):
            for position, path in enumerate(paths):
                with document.at("tests", index, key, position):
                    _expect(policy, principal, test.repo, path, allowed=key == "allow")
    return policy


def _expect(policy: Policy, principal: Principal, repo: str, path: str, *, allowed: bool) -> None:
    access = policy.access(principal, repo)
    if (access is not None and access.rules.permits(path)) != allowed:
        raise DocumentError(
            f"a test fails: {principal.name} should be {'allowed' if allowed else 'denied'} "
            f"{path!r} in {repo}, but {policy.explain(principal, repo, path).reason}. "
            "Change the grants or the test"
        )


def _lapsed(principal: Principal) -> Principal:
    return Principal(principal.name, principal.lapsed_groups)


def _sum_of(grants: list[Grant], lapsed: list[Grant]) -> Access:
    exclude = tuple(pattern for grant in grants + lapsed for pattern in grant.exclude)

    def rules(giving: Iterable[Grant]) -> PathRules:
        return PathRules(tuple(pattern for grant in giving for pattern in grant.paths), exclude)

    with_history = [grant for grant in grants if grant.history]
    return Access(rules(grants), rules(with_history) if with_history else None)


def _describe(grants: Mapping[int, Grant]) -> str:
    return " and ".join(f"grant {n} (to {', '.join(grant.to)})" for n, grant in grants.items())
