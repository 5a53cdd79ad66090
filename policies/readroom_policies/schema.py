"""The tables of policy.toml, and the checks that each must pass."""

import re
from collections.abc import Iterator
from typing import Annotated

import msgspec

from readroom_policies import globs
from readroom_policies.errors import Location, PolicyError, at, describe_unknown
from readroom_policies.names import GROUP, OIDC, check_name

Count = Annotated[int, msgspec.Meta(ge=1)]


class Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The base of all tables. It refuses unknown keys: a misspelt one would switch a rule off."""


class Repo(Table, frozen=True, omit_defaults=True):
    """A `[repos.NAME]` table: the repo's source, its usual ref, and how to sign in to fetch it."""

    source: str
    ref: str | None = None
    token_file: str | None = None
    username: str | None = None
    ssh_key: str | None = None
    known_hosts: str | None = None


class Grant(Table, frozen=True):
    """A `[[grants]]` table: lets users or groups read some paths of some repos."""

    to: tuple[str, ...]
    repos: tuple[str, ...]
    paths: tuple[str, ...] = (globs.EVERYTHING,)
    exclude: tuple[str, ...] = ()
    history: bool = False
    history_paths: tuple[str, ...] = ()


class Limit(Table, frozen=True):
    """A `[[limits]]` table: quotas for some users or groups, or for everyone."""

    to: tuple[str, ...] | None = None  # Everyone, when left out.
    sessions: Count | None = None
    queued_questions: Count | None = None
    daily_tokens: Count | None = None


class PolicyTest(Table, frozen=True):
    """A `[[tests]]` table: paths that a user must be allowed or denied for the policy to load."""

    user: str
    repo: str
    allow: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()
    provider_groups: frozenset[str] = frozenset()


class PolicyFile(Table, frozen=True):
    """The whole of policy.toml as written. `load_policy` checks it and makes a `Policy` of it."""

    repos: dict[str, Repo] = msgspec.field(default_factory=dict)
    groups: dict[str, tuple[str, ...]] = msgspec.field(default_factory=dict)
    grants: tuple[Grant, ...] = ()
    limits: tuple[Limit, ...] = ()
    tests: tuple[PolicyTest, ...] = ()


def check_policy_file(file: PolicyFile) -> None:
    """Raises `PolicyError` for the first mistake that the types alone do not show."""
    _check_repos(file)
    _check_groups(file)
    for index, grant in enumerate(file.grants):
        _check_grant(file, grant, ("grants", index))
    for index, limit in enumerate(file.limits):
        for position, entry in enumerate(limit.to or ()):
            with at("limits", index, "to", position):
                _check_recipient(file, entry)
    for index, test in enumerate(file.tests):
        _check_test(file, test, ("tests", index))


def check_repo_known(file: PolicyFile, name: str) -> None:
    if name not in file.repos:
        raise PolicyError(describe_unknown("repo", name, file.repos))


def check_source(source: str) -> None:
    if not source.strip():
        raise PolicyError("the source is empty; give a git repository, a git URL or a folder")
    # A token can be given as the user name, so a web URL may hold no user name either.
    if re.match(r"(?i)\s*(?:https?://[^/]*@|[a-z][\w+.-]*://[^/:@\[]*:(?!\d*/)[^@]*@)", source):
        raise PolicyError(
            "the source URL holds a password or a user name; take it out, "
            "and set 'token_file' and 'username' instead"
        )


def _check_repos(file: PolicyFile) -> None:
    seen: dict[str, str] = {}
    for name, repo in file.repos.items():
        with at("repos", name):
            check_name("repo", name)
            if (twin := seen.setdefault(name.lower(), name)) != name:
                raise PolicyError(f"repos {twin!r} and {name!r} differ only in case; rename one")
        with at("repos", name, "source"):
            check_source(repo.source)


def _check_groups(file: PolicyFile) -> None:
    for name, members in file.groups.items():
        with at("groups", name):
            check_name("group", name)
        for position, member in enumerate(members):
            with at("groups", name, position):
                if member.startswith(GROUP):
                    raise PolicyError("a group cannot hold another group; list its members")
                _check_recipient(file, member)


def _check_grant(file: PolicyFile, grant: Grant, location: Location) -> None:
    """Lets misspelt patterns pass: refusing the file would keep an older, maybe wider, policy."""
    for key, position, value in _entries(grant, "to", "repos"):
        with at(*location, key, position):
            if key == "to":
                _check_recipient(file, value)
            else:
                check_repo_known(file, value)


def _check_test(file: PolicyFile, test: PolicyTest, location: Location) -> None:
    with at(*location, "user"):
        check_name("user", test.user)
    with at(*location, "repo"):
        check_repo_known(file, test.repo)
    with at(*location):
        if not test.allow and not test.deny:
            raise PolicyError("this test checks nothing; give it 'allow' or 'deny' paths")
    for key, position, path in _entries(test, "allow", "deny"):
        with at(*location, key, position):
            # Such a path is always denied, so a test of it could never catch a leak.
            if {"", ".", ".."} & set(path.removesuffix("/").split("/")):
                raise PolicyError(f"write {path!r} as a plain path from the repo's root")


def _check_recipient(file: PolicyFile, entry: str) -> None:
    if entry.startswith(GROUP):
        if entry.removeprefix(GROUP) not in file.groups:
            raise PolicyError(describe_unknown("group", entry.removeprefix(GROUP), file.groups))
    elif entry == OIDC:
        raise PolicyError("write the provider's group as 'oidc:NAME'")
    elif not entry.startswith(OIDC):
        check_name("user", entry)


def _entries(table: Table, *keys: str) -> Iterator[tuple[str, int, str]]:
    for key in keys:
        for position, value in enumerate(getattr(table, key)):
            yield key, position, value
