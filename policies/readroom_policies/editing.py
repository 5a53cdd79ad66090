"""Changes to policy.toml that keep its comments, layout, BOM and line endings.

Each function takes the file's bytes and returns new ones, which are a valid policy. An error has a
line only if the file was wrong before the edit.
"""

import codecs
from collections.abc import Sequence

import msgspec

from readroom_policies import globs
from readroom_policies.document import Document, DocumentError
from readroom_policies.draft import Draft, Entry
from readroom_policies.names import identity
from readroom_policies.paths import PathRules
from readroom_policies.policy import Policy, Principal, load_policy, parse_policy
from readroom_policies.schema import Grant, PolicyFile, Repo, check_repo_known


def add_repo(content: bytes, name: str, repo: Repo) -> bytes:
    """For a repo that has this source already, sets the keys that `repo` gives."""
    file, draft = _open(content)
    values = msgspec.to_builtins(repo)
    present = file.repos.get(name)
    if present is None:
        draft.add("repos", {name: values})
    elif present.source != repo.source:
        raise DocumentError(
            f"the repo {name!r} exists with another source; remove it first, or choose another name"
        )
    elif changes := {key: value for key, value in values.items() if getattr(present, key) != value}:
        draft.table(_repo_entry(draft, name)).update(changes)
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
    for grant in file.grants:
        if repo in grant.repos and _mentions(grant, user) and _terms(grant) == _terms(new):
            return content
    _append_grant(draft, new)
    return _save(draft, content)


def remove_grants(
    content: bytes, user: str, repo: str, provider_groups: frozenset[str] = frozenset()
) -> bytes:
    """Ends the user's access to the repo. Other users, and the user's other repos, lose nothing."""
    file, draft = _open(content)
    check_repo_known(file, repo)
    routes = Policy(file).routes(Principal(user, provider_groups), repo)
    if groups := [route for route in routes if ":" in route]:
        raise DocumentError(
            f"{user} would keep access to {repo} through {' and '.join(groups)}; "
            "take them out of the group, or change its grant"
        )
    held = [pair for pair in _grants_on(repo, file, draft) if _mentions(pair[0], user)]
    if not held:
        raise DocumentError(f"{user} has no grant for {repo}, so there is nothing to revoke")
    for grant, entry in held:
        mentions = _mentions(grant, user)
        if set(grant.to) == set(mentions):
            _remove_from_grant(draft, entry, grant, repo)
            continue
        _remove_items(draft.table(entry)["to"], mentions)
        if others := tuple(name for name in grant.repos if name != repo):
            _append_grant(draft, msgspec.structs.replace(grant, to=(mentions[0],), repos=others))
    return _save(draft, content)


def _open(content: bytes) -> tuple[PolicyFile, Draft]:
    document = Document(content)
    return load_policy(document).file, Draft(document)


def _save(draft: Draft, original: bytes) -> bytes:
    bom = codecs.BOM_UTF8 if original.startswith(codecs.BOM_UTF8) else b""
    text = draft.text().replace("\n", "\r\n" if b"\r\n" in original else "\n")
    edited = bom + text.encode(errors="surrogateescape")
    try:
        parse_policy(edited)
    except DocumentError as error:
        raise DocumentError(error.message) from None  # Its line is in a file never written.
    return edited


def _repo_entry(draft: Draft, name: str) -> Entry:
    return next(entry for entry in draft.entries("repos") if entry.key == name)


def _grants_on(repo: str, file: PolicyFile, draft: Draft) -> list[tuple[Grant, Entry]]:
    """Last first, so that removing one leaves the positions of the rest as they are."""
    pairs = zip(file.grants, draft.entries("grants"), strict=True)
    return [(grant, entry) for grant, entry in pairs if repo in grant.repos][::-1]


def _append_grant(draft: Draft, grant: Grant) -> None:
    defaults = msgspec.structs.asdict(Grant((), ()))
    values = msgspec.structs.asdict(grant).items()
    draft.add("grants", [{key: value for key, value in values if value != defaults[key]}])


def _remove_from_grant(draft: Draft, entry: Entry, grant: Grant, repo: str) -> None:
    if set(grant.repos) == {repo}:
        draft.remove(entry)
    else:
        _remove_items(draft.table(entry)["repos"], [repo])


def _remove_items(array: list[str], unwanted: list[str]) -> None:
    for position in reversed(range(len(array))):
        if array[position] in unwanted:
            del array[position]


def _mentions(grant: Grant, user: str) -> list[str]:
    return [entry for entry in grant.to if identity(entry) == identity(user)]


def _terms(grant: Grant) -> tuple[PathRules, bool]:
    return PathRules(grant.paths, grant.exclude), grant.history
