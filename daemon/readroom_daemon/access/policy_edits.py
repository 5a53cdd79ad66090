"""Changes to policy.toml that keep its comments, layout, BOM and line endings.

Each function takes the file's bytes and returns new ones, which are a valid policy. An edit that
cannot be made raises `PolicyError`, and a file that was wrong before it raises `DocumentError`.
"""

import codecs
import functools
from collections.abc import Iterable, Sequence

import msgspec

from readroom_daemon.access.policy_text import policy_in
from readroom_daemon.core.toml.document import Document, DocumentError
from readroom_daemon.core.toml.draft import Draft, TomlEntry
from readroom_policies import containment, globs
from readroom_policies.errors import PolicyError
from readroom_policies.names import OIDC, identity
from readroom_policies.paths import PathRules
from readroom_policies.policy import Policy, Principal
from readroom_policies.schema import Grant, PolicyFile, Repo, check_repo_known
from readroom_policies.suspension import mistakes_in


def policy_of(content: bytes) -> Policy:
    """What an edit started from or made, which is not parsed again."""
    return _load(content)[1]


def add_repo(content: bytes, name: str, repo: Repo) -> bytes:
    """For a repo that has this source already, sets the keys that `repo` gives."""
    file, draft = _open(content)
    values = msgspec.to_builtins(repo)
    present = file.repos.get(name)
    if present is None:
        draft.add("repos", {name: values})
    elif present.source != repo.source:
        raise PolicyError(
            f"the repo {name!r} exists with another source; remove it first, or choose another name"
        )
    elif changes := {key: value for key, value in values.items() if getattr(present, key) != value}:
        for key, value in changes.items():
            draft.set(_repo_entry(draft, name), key, value)
    else:
        return content
    return _save(draft, content)


def remove_repo(content: bytes, name: str) -> bytes:
    """Also takes the repo out of grants and tests."""
    file, draft = _open(content)
    check_repo_known(file, name)
    draft.remove(_repo_entry(draft, name))
    for grant, entry in _grants_on(name, file, draft):
        _remove_from_grant(draft, entry, grant, name)
    for test, entry in zip(file.tests[::-1], draft.entries("tests")[::-1], strict=True):
        if test.repo == name:
            draft.remove(entry)
    return _save(draft, content)


def add_grant(
    content: bytes,
    user: str,
    repo: str,
    paths: Sequence[str] = (),
    exclude: Sequence[str] = (),
    history: bool = False,
) -> bytes:
    """With no `paths`, grants the whole repo. `user` may also be `group:NAME` or `oidc:NAME`."""
    file, draft = _open(content)
    new = Grant((user,), (repo,), tuple(paths or [globs.EVERYTHING]), tuple(exclude), history)
    check_grant(file, new)
    for number, grant in enumerate(file.grants, start=1):
        is_theirs = repo in grant.repos and _mentions(grant, user)
        if is_theirs and number not in policy_of(content).mistakes and _terms(grant) == _terms(new):
            return content
    _append_grant(draft, new)
    return _save(draft, content)


def check_grant(file: PolicyFile, grant: Grant) -> None:
    """Refuses a new grant that would give nothing, for an unknown repo or a misspelling."""
    for repo in grant.repos:
        check_repo_known(file, repo)
    for mistake in mistakes_in(0, grant, file.repos):
        meant = mistake.misspelling.meant
        is_guess = mistake.key == "exclude" and globs.EVERYTHING not in meant
        hint = f". Did you mean {' and '.join(map(repr, meant))}?" if is_guess else ""
        raise PolicyError(f"{mistake.misspelling}{hint}")


def amend_grants(
    content: bytes,
    user: str,
    repo: str,
    held: dict[int, Grant],
    exclude: Sequence[str],
    history: bool,
) -> bytes:
    """Adds excludes, or the history of what is `held`, and never a path.

    Paths that come through a group are not copied, or they would outlast the membership.
    """
    file, draft = _open(content)
    check_grant(file, Grant((user,), (repo,), exclude=tuple(exclude)))
    named = [grant for grant in held.values() if _mentions(grant, user)]
    new = _missing(exclude, (pattern for grant in named for pattern in grant.exclude))
    past = _without_history(held.values(), named) if history else ()
    own = {
        number: grant
        for number, grant in held.items()
        if _is_only_for(grant, user, repo) and number not in policy_of(content).mistakes
    }
    if not new and not past:
        return content
    if not own:
        _append_grant(draft, Grant((user,), (repo,), (), new, history_paths=past))
        return _save(draft, content)
    entries = draft.entries("grants")
    for number, grant in own.items():
        if past and grant.paths and not grant.history:
            draft.set(entries[number - 1], "history", True)
    shared = list(containment.paths_beyond(past, _paths(own.values())))
    _extend(draft, entries[min(own) - 1], "history_paths", shared)
    _extend(draft, entries[min(own) - 1], "exclude", new)
    return _save(draft, content)


def remove_grants(
    content: bytes,
    user: str,
    repo: str,
    provider_groups: frozenset[str] = frozenset(),
    *,
    keep_excludes: bool = False,
) -> bytes:
    """Ends the user's access to the repo. Other users, and the user's other repos, lose nothing."""
    file, draft = _open(content)
    check_repo_known(file, repo)
    policy = policy_of(content)
    if user.startswith(OIDC):
        provider_groups = frozenset({user.removeprefix(OIDC)})
    principal = Principal(user, provider_groups)
    if groups := [
        route for route in policy.granted_through(principal, repo) if ":" in route and route != user
    ]:
        raise PolicyError(
            f"{user} would keep access to {repo} through {' and '.join(groups)}; "
            "take them out of the group, or change its grant"
        )
    held = [pair for pair in _grants_on(repo, file, draft) if _mentions(pair[0], user)]
    if not held:
        raise PolicyError(f"{user} has no grant for {repo}, so there is nothing to revoke")
    for grant, entry in held:
        mentions = _mentions(grant, user)
        if set(grant.to) == set(mentions):
            _remove_from_grant(draft, entry, grant, repo)
            continue
        _remove_items(draft.table(entry)["to"], mentions)
        if others := tuple(name for name in grant.repos if name != repo):
            _append_grant(draft, msgspec.structs.replace(grant, to=(mentions[0],), repos=others))
    exclude = dict.fromkeys(pattern for grant, _ in held[::-1] for pattern in grant.exclude)
    if keep_excludes and exclude:
        _append_grant(draft, Grant((user,), (repo,), (), tuple(exclude)))
    return _save(draft, content)


def remove_user(content: bytes, name: str) -> bytes:
    """Takes the name out of groups, grants, limits and tests."""
    file, draft = _open(content)
    for entry in draft.entries("groups"):
        if mentions := _spellings(name, file.groups[str(entry.key)]):
            _remove_items(draft.table(entry), mentions)
    for key, lists in (
        ("grants", [grant.to for grant in file.grants]),
        ("limits", [limit.to or () for limit in file.limits]),
        ("tests", [(test.user,) for test in file.tests]),
    ):
        for to, entry in zip(lists[::-1], draft.entries(key)[::-1], strict=True):
            if not (mentions := _spellings(name, to)):
                continue
            if set(mentions) == set(to):
                draft.remove(entry)
            else:
                _remove_items(draft.table(entry)["to"], mentions)
    return _save(draft, content) if draft.text() != _load(content)[0].text else content


@functools.lru_cache(maxsize=2)
def _load(content: bytes) -> tuple[Document, Policy]:
    document = Document(content)
    return document, policy_in(document)


def _open(content: bytes) -> tuple[PolicyFile, Draft]:
    document, policy = _load(content)
    return policy.file, Draft(document)


def _save(draft: Draft, original: bytes) -> bytes:
    bom = codecs.BOM_UTF8 if original.startswith(codecs.BOM_UTF8) else b""
    text = draft.text().replace("\n", "\r\n" if b"\r\n" in original else "\n")
    edited = bom + text.encode(errors="surrogateescape")
    try:
        _load(edited)
    except DocumentError as error:
        raise PolicyError(error.message) from None  # Its line is in a file never written.
    return edited


def _repo_entry(draft: Draft, name: str) -> TomlEntry:
    return next(entry for entry in draft.entries("repos") if entry.key == name)


def _grants_on(repo: str, file: PolicyFile, draft: Draft) -> list[tuple[Grant, TomlEntry]]:
    """Last first, so that removing one leaves the positions of the rest as they are."""
    pairs = zip(file.grants, draft.entries("grants"), strict=True)
    return [(grant, entry) for grant, entry in pairs if repo in grant.repos][::-1]


def _append_grant(draft: Draft, grant: Grant) -> None:
    defaults = msgspec.structs.asdict(Grant((), ()))
    values = msgspec.structs.asdict(grant).items()
    draft.add("grants", [{key: value for key, value in values if value != defaults[key]}])


def _remove_from_grant(draft: Draft, entry: TomlEntry, grant: Grant, repo: str) -> None:
    if set(grant.repos) == {repo}:
        draft.remove(entry)
    else:
        _remove_items(draft.table(entry)["repos"], [repo])


def _remove_items(array: list[str], unwanted: list[str]) -> None:
    for position in reversed(range(len(array))):
        if array[position] in unwanted:
            del array[position]


def _mentions(grant: Grant, user: str) -> list[str]:
    return _spellings(user, grant.to)


def _spellings(user: str, entries: Iterable[str]) -> list[str]:
    return [entry for entry in entries if identity(entry) == identity(user)]


def _is_only_for(grant: Grant, user: str, repo: str) -> bool:
    return set(grant.to) == set(_mentions(grant, user)) and set(grant.repos) == {repo}


def _paths(grants: Iterable[Grant]) -> tuple[str, ...]:
    return PathRules(tuple(pattern for grant in grants for pattern in grant.paths)).paths


def _missing(exclude: Iterable[str], present: Iterable[str]) -> tuple[str, ...]:
    there = PathRules((), tuple(present)).exclude
    return tuple(
        pattern
        for pattern in dict.fromkeys(exclude)
        if any(containment.excludes_beyond([globs.clean(pattern)], there))
    )


def _without_history(held: Iterable[Grant], named: list[Grant]) -> tuple[str, ...]:
    """The held paths whose history no grant in the user's own name gives."""
    given = _paths(grant for grant in named if grant.history)
    given += PathRules(tuple(each for grant in named for each in grant.history_paths)).paths
    return tuple(containment.paths_beyond(_paths(held), given))


def _extend(draft: Draft, entry: TomlEntry, key: str, items: Sequence[str]) -> None:
    if key in draft.table(entry):
        draft.table(entry)[key].extend(items)
    elif items:
        draft.set(entry, key, list(items))


def _terms(grant: Grant) -> tuple[PathRules, bool]:
    return PathRules(grant.paths, grant.exclude), grant.history
