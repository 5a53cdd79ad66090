"""Changes to policy.toml that keep its comments, layout, BOM and line endings.

Each function takes the file's bytes and returns new ones, which are a valid policy.
"""

import codecs
import itertools
from collections.abc import Sequence
from typing import Any

import msgspec
import tomlkit
from tomlkit.items import Array, InlineTable, Table

from readroom_policies import globs
from readroom_policies.document import Document, DocumentError
from readroom_policies.names import check_name
from readroom_policies.paths import PathRules
from readroom_policies.policy import Policy, Principal, parse_policy
from readroom_policies.schema import Grant, Repo, check_repo_known, read_policy_file

_MARK = "#\x00"  # Finds a table's header in the text: no valid file holds a NUL.


def add_repo(content: bytes, name: str, repo: Repo) -> bytes:
    """For a repo that has this source already, sets the keys that `repo` gives."""
    draft = _Draft(content)
    present = draft.before.repos.get(name)
    if present is None:
        draft.add_repo(name, msgspec.to_builtins(repo))
    elif present.source != repo.source:
        raise DocumentError(
            f"the repo {name!r} exists with another source; remove it first, or choose another name"
        )
    else:
        for key, value in msgspec.to_builtins(repo).items():
            if getattr(present, key) != value:
                draft.toml["repos"][name][key] = value
    return draft.save()


def remove_repo(content: bytes, name: str) -> bytes:
    """Also takes the repo out of grants and tests."""
    draft = _Draft(content)
    check_repo_known(draft.before, name)
    draft.remove(draft.toml["repos"], name)
    for index, grant in reversed(list(enumerate(draft.before.grants))):
        if set(grant.repos) == {name}:
            draft.remove(draft.toml["grants"], index)
        else:
            _remove_entries(draft.toml["grants"][index]["repos"], [name])
    for index, test in reversed(list(enumerate(draft.before.tests))):
        if test.repo == name:
            draft.remove(draft.toml["tests"], index)
    return draft.save()


def add_grant(
    content: bytes,
    user: str,
    repo: str,
    paths: Sequence[str] | None = (),
    exclude: Sequence[str] = (),
    history: bool = False,
) -> bytes:
    """With no `paths`, grants the whole repo. `user` may also be `group:NAME` or `oidc:NAME`."""
    draft = _Draft(content)
    new = Grant((user,), (repo,), tuple(paths or [globs.EVERYTHING]), tuple(exclude), history)
    rules = PathRules(new.paths, new.exclude)
    for grant in draft.before.grants:
        same_terms = (PathRules(grant.paths, grant.exclude), grant.history) == (rules, history)
        if same_terms and repo in grant.repos and _entries_for(user, grant):
            return content
    draft.add_grant(new)
    return draft.save()


def remove_grants(content: bytes, user: str, repo: str) -> bytes:
    """Ends the user's access to the repo. Everyone and everything else keeps theirs."""
    draft = _Draft(content)
    check_repo_known(draft.before, repo)
    if ":" not in user:
        check_name("user", user)
    routes = Policy(draft.before).routes(Principal(user), repo)
    if groups := [route for route in routes if ":" in route]:
        raise DocumentError(
            f"{user} would keep access to {repo} through {' and '.join(groups)}; "
            "take them out of the group in policy.toml, or change its grant"
        )
    held = [
        (index, grant)
        for index, grant in enumerate(draft.before.grants)
        if repo in grant.repos and _entries_for(user, grant)
    ]
    if not held:
        raise DocumentError(f"{user} has no grant for {repo}, so there is nothing to revoke")
    for index, grant in reversed(held):
        _withdraw(draft, index, grant, _entries_for(user, grant), repo)
    return draft.save()


class _Draft:
    """A policy file being edited."""

    def __init__(self, content: bytes) -> None:
        document = Document(content)
        self._content = content
        self._text = document.text
        self.before = read_policy_file(document)
        self.toml: Any = tomlkit.parse(document.text)

    def add_repo(self, name: str, values: dict[str, Any]) -> None:
        if "repos" in self.toml and isinstance(self.toml["repos"], InlineTable):
            self.toml["repos"][name] = values
        else:
            self._append({"repos": {name: values}})

    def add_grant(self, grant: Grant) -> None:
        defaults = msgspec.structs.asdict(Grant((), ()))
        values = {k: v for k, v in msgspec.structs.asdict(grant).items() if v != defaults[k]}
        if isinstance(self.toml.get("grants"), Array):
            self.toml["grants"].append(values)
        else:
            self._append({"grants": [values]})

    def remove(self, parent: Any, key: str | int) -> None:
        """Removes a table, but not the comments at its foot, which introduce what follows."""
        table = parent[key]
        if not isinstance(table, Table) or table.is_super_table():
            del parent[key]
            return
        table.trivia.comment = _MARK
        lines = tomlkit.dumps(self.toml).split("\n")
        header = next(number for number, line in enumerate(lines) if _MARK in line)
        body = table.as_string().split("\n")
        foot = list(itertools.takewhile(_is_comment_or_blank, reversed(body)))
        end = header + 1 + len(body) - len(foot)
        if lines[end : end + 1] == [""] and (header == 0 or not lines[header - 1]):
            end += 1
        self.toml = tomlkit.parse("\n".join(lines[:header] + lines[end:]))

    def save(self) -> bytes:
        text = tomlkit.dumps(self.toml)
        if text == self._text:
            return self._content
        bom = codecs.BOM_UTF8 if self._content.startswith(codecs.BOM_UTF8) else b""
        edited = bom + text.replace("\n", "\r\n" if b"\r\n" in self._content else "\n").encode()
        try:
            parse_policy(edited)
        except DocumentError as error:
            raise DocumentError(error.message) from None  # Its line is in a file never written.
        return edited

    def _append(self, values: dict[str, Any]) -> None:
        """At the end of the file, where a new table parts no comment from its subject."""
        text = tomlkit.dumps(self.toml).rstrip("\n")
        self.toml = tomlkit.parse(text + "\n\n" * bool(text) + tomlkit.dumps(values))


def _withdraw(draft: _Draft, index: int, grant: Grant, entries: list[str], repo: str) -> None:
    other_repos = tuple(name for name in grant.repos if name != repo)
    table = draft.toml["grants"][index]
    if set(grant.to) != set(entries):
        _remove_entries(table["to"], entries)
        if other_repos:
            draft.add_grant(msgspec.structs.replace(grant, to=(entries[0],), repos=other_repos))
    elif other_repos:
        _remove_entries(table["repos"], [repo])
    else:
        draft.remove(draft.toml["grants"], index)


def _entries_for(user: str, grant: Grant) -> list[str]:
    if ":" in user:
        return [entry for entry in grant.to if entry == user]
    return [entry for entry in grant.to if entry.lower() == user.lower()]


def _remove_entries(array: list[str], unwanted: list[str]) -> None:
    for position in reversed(range(len(array))):
        if array[position] in unwanted:
            del array[position]


def _is_comment_or_blank(line: str) -> bool:
    return line.lstrip()[:1] in ("", "#")
