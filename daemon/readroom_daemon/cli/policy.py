"""`repo`, `grant`, `revoke` and `policy`."""

from pathlib import Path

import click

from readroom_daemon.cli.operator import administration, tell, warn
from readroom_daemon.cli.output import json_option, print_json, print_table, visible


@click.group()
def repo() -> None:
    """Register the repositories that grants can name."""


@repo.command("add")
@click.argument("name")
@click.argument("source", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--ref", help="The branch that sessions open by default.")
def add_repo(name: str, source: Path, ref: str | None) -> None:
    """Register a git repository or a plain folder."""
    from readroom_policies.policy import Repo

    with administration() as admin:
        admin.add_repo(name, Repo(source=str(source.resolve()), ref=ref))
    tell(f"{name} is registered. `readroom grant USER {name}` lets someone read it.")


@repo.command("list")
@json_option
def list_repos(as_json: bool) -> None:
    """List the repos."""
    from readroom_daemon.policy_file import read_policy

    with administration() as admin:
        repos = sorted(read_policy(admin.home.policy)[0].repos.items())
    if as_json:
        print_json({"repos": [{"name": n, "source": r.source, "ref": r.ref} for n, r in repos]})
    else:
        print_table(("NAME", "REF", "SOURCE"), ((n, r.ref, r.source) for n, r in repos))


@repo.command("remove")
@click.argument("name")
def remove_repo(name: str) -> None:
    """Unregister a repo and its grants. The source is left alone."""
    with administration() as admin:
        admin.remove_repo(name)
    tell(f"{name} is removed.")


@click.command()
@click.argument("user")
@click.argument("name", metavar="REPO")
@click.option("--path", "paths", multiple=True, help="Only these paths, from the repo's root.")
@click.option("--exclude", multiple=True, help="Never these paths, at any depth.")
@click.option("--history", is_flag=True, help="Also log, blame, diff, tags and old commits.")
def grant(
    user: str, name: str, paths: tuple[str, ...], exclude: tuple[str, ...], history: bool
) -> None:
    """Let a user, or group:NAME, read a repo."""
    with administration() as admin:
        admin.grant(user, name, paths, exclude, history)
    tell(f"{user} may read {name}." + (" Grants add up: this narrows no other." if paths else ""))


@click.command()
@click.argument("user")
@click.argument("name", metavar="REPO")
def revoke(user: str, name: str) -> None:
    """Take a repo away from a user, or group:NAME."""
    with administration() as admin:
        admin.revoke(user, name)
    tell(f"{user} may no longer read {name}.")


@click.group()
def policy() -> None:
    """Check policy.toml, and ask it why."""


@policy.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path), required=False)
@json_option
def check(file: Path | None, as_json: bool) -> None:
    """Load the policy, or a draft in FILE, as the daemon would."""
    from readroom_daemon.policy_file import read_policy

    with administration() as admin:
        loaded, _ = read_policy(file or admin.home.policy)
        strangers = sorted(name for name in loaded.named_users() if not admin.users.find(name))
    if as_json:
        print_json({"ok": True, "repos": len(loaded.repos), "unknown_users": strangers})
        return
    if strangers:
        warn(f"The policy names users who do not exist yet: {', '.join(strangers)}.")
    click.echo(f"The policy loads and passes its tests. Repos: {len(loaded.repos)}.")


@policy.command()
@click.argument("user")
@click.argument("name", metavar="REPO")
@click.argument("path", required=False)
@json_option
def explain(user: str, name: str, path: str | None, as_json: bool) -> None:
    """Say whether a user may read a repo or a path, and why."""
    from readroom_daemon.policy_file import read_policy
    from readroom_policies.policy import Principal

    with administration() as admin:
        decision = read_policy(admin.home.policy)[0].explain(Principal(user), name, path)
        if (known := admin.users.find(user)) is None or known.disabled:
            warn(f"{user} cannot sign in: {'disabled' if known else 'there is no such user'}.")
    if as_json:
        print_json(decision)
    else:
        click.echo(visible(f"{'allowed' if decision.allowed else 'denied'}: {decision.reason}"))
