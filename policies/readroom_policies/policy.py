"""Who may read what, and within which limits. Whatever is not granted is denied."""

import functools
from collections.abc import Iterable, Mapping
from types import MappingProxyType

import msgspec

from readroom_policies.document import Document, DocumentError, unknown
from readroom_policies.names import GROUP, OIDC, identity, user_identity
from readroom_policies.paths import Decision, PathRules
from readroom_policies.schema import Grant, PolicyFile, Repo, read_policy_file

__all__ = ["Access", "Policy", "Principal", "Repo", "UserLimits", "parse_policy"]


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
    def __init__(self, file: PolicyFile) -> None:
        self.repos: Mapping[str, Repo] = MappingProxyType(file.repos)
        self._file = file
        self._groups_of: dict[str, set[str]] = {}
        for group, members in file.groups.items():
            for member in members:
                self._groups_of.setdefault(identity(member), set()).add(GROUP + group)
        self._grant_numbers: dict[tuple[str, str], list[int]] = {}
        for number, grant in enumerate(file.grants, start=1):
            for repo in grant.repos:
                for entry in grant.to:
                    self._grant_numbers.setdefault((repo, identity(entry)), []).append(number)

    def access(self, principal: Principal, repo_name: str) -> Access | None:
        """None both for a repo that is not granted and for one that does not exist."""
        grants = self._grants(principal, repo_name)
        lapsed = self._grants(Principal(principal.name, principal.lapsed_groups), repo_name)
        return _add_up(tuple(grants.values()), tuple(lapsed.values())) if grants else None

    def explain(self, principal: Principal, repo: str, path: str | None = None) -> Decision:
        if repo not in self.repos:
            return Decision(False, unknown("repo", repo, self.repos).message)
        access = self.access(principal, repo)
        if access is None:
            return Decision(False, f"no grant gives {principal.name} access to {repo}")
        grants = self._grants(principal, repo)
        if path is None:
            return Decision(True, f"{principal.name} may read {repo} through {_describe(grants)}")
        decision = access.rules.explain(path)
        deciding = {
            number: grant
            for number, grant in grants.items()
            if PathRules(grant.paths, grant.exclude).explain(path) == decision
        }
        if decision == PathRules.everything().explain(path) and not decision.allowed:
            return decision  # No grant could have allowed it.
        return Decision(decision.allowed, f"{decision.reason}: see {_describe(deciding or grants)}")

    def routes(self, principal: Principal, repo: str) -> list[str]:
        """The `to` entries, as written, through which the user has access to the repo."""
        identities = self._identities(principal)
        entries = (entry for grant in self._grants(principal, repo).values() for entry in grant.to)
        return list(dict.fromkeys(entry for entry in entries if identity(entry) in identities))

    def named_users(self) -> set[str]:
        """Every user in a group, grant or limit, in lower case."""
        lists = [
            *self._file.groups.values(),
            *(grant.to for grant in self._file.grants),
            *(limit.to or () for limit in self._file.limits),
        ]
        return {entry.lower() for entries in lists for entry in entries if ":" not in entry}

    def limits(self, principal: Principal) -> UserLimits:
        """A user's own limit beats their groups', which beats everyone's. Then the highest wins."""
        tables = self._file.limits
        for_everyone = [table for table in tables if table.to is None]
        for_groups, for_user = (
            [table for table in tables if not wanted.isdisjoint(map(identity, table.to or ()))]
            for wanted in (self._identities(principal), {user_identity(principal.name)})
        )
        chosen: dict[str, int] = {}
        for tier in (for_everyone, for_groups, for_user):
            for field in UserLimits.__struct_fields__:
                if values := [value for table in tier if (value := getattr(table, field))]:
                    chosen[field] = max(values)
        return UserLimits(**chosen)

    def _identities(self, principal: Principal) -> set[str]:
        own = {
            user_identity(principal.name),
            *(OIDC + group for group in principal.provider_groups),
        }
        return own.union(*(self._groups_of.get(each, ()) for each in own))

    def _grants(self, principal: Principal, repo: str) -> dict[int, Grant]:
        numbers = (
            number
            for each in self._identities(principal)
            for number in self._grant_numbers.get((repo, each), ())
        )
        return {number: self._file.grants[number - 1] for number in sorted(numbers)}


def parse_policy(content: bytes) -> Policy:
    """Raises DocumentError for a file with a mistake, or one that fails its own tests."""
    document = Document(content)
    file = read_policy_file(document)
    policy = Policy(file)
    for index, test in enumerate(file.tests):
        principal = Principal(test.user, test.provider_groups)
        for key, paths in (("allow", test.allow), ("deny", test.deny)):
            for position, path in enumerate(paths):
                with document.at("tests", index, key, position):
                    _expect(policy, principal, test.repo, path, allowed=key == "allow")
    return policy


def _expect(policy: Policy, principal: Principal, repo: str, path: str, *, allowed: bool) -> None:
    decision = policy.explain(principal, repo, path)
    if decision.allowed != allowed:
        raise DocumentError(
            f"a test fails: {principal.name} should be {'allowed' if allowed else 'denied'} "
            f"{path!r} in {repo}, but {decision.reason}. Change the grants or the test"
        )


@functools.lru_cache(maxsize=4096)
def _add_up(grants: tuple[Grant, ...], lapsed: tuple[Grant, ...]) -> Access:
    exclude = tuple(
        pattern for grant in dict.fromkeys(grants + lapsed) for pattern in grant.exclude
    )

    def rules(giving: Iterable[Grant]) -> PathRules:
        return PathRules(tuple(pattern for grant in giving for pattern in grant.paths), exclude)

    with_history = [grant for grant in grants if grant.history]
    return Access(rules(grants), rules(with_history) if with_history else None)


def _describe(grants: Mapping[int, Grant]) -> str:
    return " and ".join(f"grant {n} (to {', '.join(grant.to)})" for n, grant in grants.items())
