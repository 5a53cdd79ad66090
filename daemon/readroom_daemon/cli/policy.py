"""`readroom repo`, `grant`, `revoke` and `policy`."""

import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from readroom_daemon import lazy
from readroom_daemon.cli.effects import allow_gains_option, print_effects
from readroom_daemon.cli.operator import own_installation, policy_editor, tell, warn
from readroom_daemon.cli.output import json_option, print_json, print_table, visible
from readroom_daemon.core.errors import NotFoundError

if TYPE_CHECKING:
    from readroom_daemon.admin.installation import Installation
    from readroom_daemon.repos.mirrors import SyncStatus
    from readroom_daemon.repos.sources import Sources
    from readroom_policies.policy import Policy
    from readroom_policies.schema import Repo

EXISTING_FILE = click.Path(exists=True, dir_okay=False)
CREDENTIALS: dict[str, set[str]] = {
    "local": set(),
    "http": {"token_file", "username"},
    "https": {"token_file", "username"},
    "ssh": {"ssh_key", "known_hosts", "username"},
}


@click.group()
def repo() -> None:
    """Register the repositories that grants can name."""


@repo.command("add")
@click.argument("name")
@click.argument("source")
@click.option("--ref", help="The branch that sessions open by default.")
@click.option("--token-file", type=EXISTING_FILE, help="Holds the token for an HTTPS URL.")
@click.option("--username", help="The user that the token or the key belongs to.")
@click.option("--ssh-key", type=EXISTING_FILE, help="The private key for an SSH URL.")
@click.option("--known-hosts", type=EXISTING_FILE, help="Holds the SSH server's host key.")
@json_option
def add_repo(
    name: str, source: str, ref: str | None, as_json: bool, **credentials: str | None
) -> None:
    """Register a git repository, a git URL or a plain folder."""
    # Links stay as they are: a secret store rotates a file by moving one.
    files = {k: os.path.abspath(v) for k, v in credentials.items() if v and k != "username"}
    source = _checked_source(source, {key for key, value in credentials.items() if value})
    with policy_editor() as editor:
        effects = editor.add_repo(
            name, lazy.policy_schema.Repo(source, ref or None, **(credentials | files))
        )
    print_effects(effects, as_json)
    tell(f"{name} is registered. `readroom grant USER {name}` lets someone read it.")


def _checked_source(source: str, options: set[str]) -> str:
    if os.path.isdir(source) or not lazy.remote.is_url(source):
        if not os.path.isdir(source):
            raise click.UsageError("The source is neither a folder nor a git URL.")
        source, kind = os.path.realpath(source), "local"
    else:
        try:
            kind = lazy.remote.transport_of(source)
        except lazy.sync_faults.SyncError as error:
            raise click.UsageError(lazy.sync_faults.EXPLANATIONS[error.cause]) from None
    if stray := sorted(options - CREDENTIALS[kind]):
        raise click.UsageError(f"--{stray[0].replace('_', '-')} is not for {kind} sources.")
    return source


@repo.command("list")
@json_option
def list_repos(as_json: bool) -> None:
    """List the repos, and how fresh each mirror is."""
    with own_installation() as installation:
        loaded, sources = _registered(installation)
        repos = loaded.repos
        _print_repos(repos, {each.source: sources.status(each) for each in repos.values()}, as_json)


@repo.command("sync")
@click.argument("name", required=False)
@json_option
def sync_repos(name: str | None, as_json: bool) -> None:
    """Fetch a repo whose source is a URL, or all of them."""
    with own_installation() as installation:
        loaded, sources = _registered(installation)
        repos = loaded.repos
        if name is not None and name not in repos:
            raise NotFoundError(
                "repo_not_found", lazy.policy_errors.describe_unknown("repo", name, repos)
            )
        chosen = {n: r for n, r in repos.items() if name in (None, n) and sources.status(r)}
        if not chosen:
            tell("Nothing to fetch: a local source is read in place.")
        statuses = lazy.asyncio.run(sources.mirrors.sync_each(chosen.values()))
        _print_repos(chosen, statuses, as_json)
    raise SystemExit(1 if any(status.problem for status in statuses.values()) else 0)


@repo.command("remove")
@click.argument("name")
@json_option
def remove_repo(name: str, as_json: bool) -> None:
    """Unregister a repo, with its grants, mirror and snapshots. The source is left alone."""
    with policy_editor() as editor:
        effects = editor.remove_repo(name)
    print_effects(effects, as_json)
    tell(f"{name} is removed.")


def _registered(
    installation: "Installation", file: Path | None = None
) -> tuple["Policy", "Sources"]:
    home, settings = installation.home, installation.settings
    stamp = lazy.policy_file.stamp_of(home.policy)
    loaded, content = lazy.policy_file.read_policy(file or home.policy, warn)
    if file is None:  # It may have been edited by hand while no daemon ran.
        lazy.policy_file.keep_as_last_good(home.policy, content, stamp)
    record = partial(lazy.mirrors.record_sync, installation.audit, loaded.repos)
    return loaded, lazy.sources.Sources(
        home, settings.limits, lazy.mirrors.Mirrors(home, settings.mirrors, record)
    )


def _print_repos(
    repos: Mapping[str, "Repo"], statuses: Mapping[str, "SyncStatus | None"], as_json: bool
) -> None:
    rows = [(name, repo, statuses[repo.source]) for name, repo in sorted(repos.items())]
    if as_json:
        listed = [{"name": n, "source": r.source, "ref": r.ref, "sync": s} for n, r, s in rows]
        print_json({"repos": listed})
        return
    print_table(
        ("NAME", "REF", "SYNCED", "PROBLEM", "SOURCE"),
        ((n, r.ref, s and s.age, s and s.cause, r.source) for n, r, s in rows),
    )
    for name, _, status in rows:
        if status and status.problem:
            warn(f"{name}: {status.problem}")


@click.command()
@click.argument("user")
@click.argument("name", metavar="REPO")
@click.option("--path", "paths", multiple=True, help="Only these paths, from the repo's root.")
@click.option("--exclude", multiple=True, help="Never these paths, at any depth.")
@click.option("--history", is_flag=True, help="Also log, blame, diff, tags and old commits.")
@click.option("--allow-unmatched", is_flag=True, help="Accept an exclude that matches no file.")
@json_option
def grant(
    user: str,
    name: str,
    paths: tuple[str, ...],
    exclude: tuple[str, ...],
    history: bool,
    allow_unmatched: bool,
    as_json: bool,
) -> None:
    """Let a user, or group:NAME, read a repo.

    Without --path, --exclude and --history amend what they have there, and add no path. Someone
    who has nothing there gets the whole repo.
    """
    if exclude and not allow_unmatched:
        _require_matches(name, exclude)
    with policy_editor() as editor:
        effects = editor.grant(user, name, paths, exclude, history)
    print_effects(effects, as_json)
    if paths:
        tell("Grants add up: --path narrows no other.")
    elif (exclude or history) and not effects:
        tell("This adds no path to what they have. --path '**' grants the whole repo.")


def _require_matches(name: str, exclude: tuple[str, ...]) -> None:
    with own_installation() as installation:
        loaded, sources = _registered(installation)
        lazy.asyncio.run(lazy.exclude_check.require_matches(loaded, sources, name, exclude))


@click.command()
@click.argument("user")
@click.argument("name", metavar="REPO")
@click.option("--keep-excludes", is_flag=True, help="Leave the grant's excludes in force.")
@allow_gains_option
@json_option
def revoke(user: str, name: str, keep_excludes: bool, allow_gains: bool, as_json: bool) -> None:
    """Take a repo away from a user, or group:NAME."""
    with policy_editor() as editor:
        effects = editor.revoke(user, name, allow_gains=allow_gains, keep_excludes=keep_excludes)
    print_effects(effects, as_json)


@click.group()
def policy() -> None:
    """Check policy.toml, and ask it why."""


@policy.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path), required=False)
@json_option
def check(file: Path | None, as_json: bool) -> None:
    """Load the policy, or a draft in FILE, as the daemon would, and check its excludes."""
    with own_installation() as installation:
        loaded, sources = _registered(installation, file)
        users = installation.store.users
        strangers = sorted(name for name in loaded.named_users() if not users.find(name))
        unmatched = lazy.asyncio.run(lazy.exclude_check.unmatched_excludes(loaded, sources))
    mistakes = lazy.exclude_check.misspelling_warnings(loaded)
    if as_json:
        report = {"ok": not mistakes, "repos": len(loaded.repos), "unknown_users": strangers}
        print_json(report | {"mistakes": mistakes, "unmatched_excludes": unmatched})
    else:
        if strangers:
            warn(f"The policy names users who do not exist yet: {', '.join(strangers)}.")
        for each in unmatched:
            warn(str(each))
        for line in mistakes or [
            f"The policy loads and passes its tests. Repos: {len(loaded.repos)}."
        ]:
            click.echo(visible(line))
    raise SystemExit(1 if mistakes else 0)


@policy.command()
@click.argument("user")
@click.argument("name", metavar="REPO")
@click.argument("path", required=False)
@json_option
def explain(user: str, name: str, path: str | None, as_json: bool) -> None:
    """Say whether a user may read a repo or a path, and why."""
    if ":" in user:
        raise click.UsageError("Name a user, such as one of the group's members.")
    with own_installation() as installation:
        users = installation.store.users
        loaded, _ = lazy.policy_file.read_policy(installation.home.policy, warn)
        decision = loaded.explain(users.principal(user), name, path)
        if (known := users.find(user)) is None or known.disabled:
            warn(f"{user} cannot sign in: {'disabled' if known else 'there is no such user'}.")
    if as_json:
        print_json(decision)
    else:
        click.echo(visible(f"{'allowed' if decision.allowed else 'denied'}: {decision.reason}"))
