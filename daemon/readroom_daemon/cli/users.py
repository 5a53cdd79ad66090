"""`readroom user` and `readroom token`."""

from typing import TYPE_CHECKING

import click

from readroom_daemon import lazy
from readroom_daemon.accounts.lifetimes import INVITE_HOURS, MAX_INVITE_HOURS, TOKEN_DAYS
from readroom_daemon.cli.effects import allow_gains_option, print_effects
from readroom_daemon.cli.operator import account_editor, operator, own_installation, tell, warn
from readroom_daemon.cli.output import json_option, print_json, print_table

if TYPE_CHECKING:
    from readroom_daemon.core.caller import Role
    from readroom_daemon.store.tokens import Token

ROLES = click.Choice(["member", "auditor", "admin"], case_sensitive=False)


@click.group()
def user() -> None:
    """Add, invite, list, disable and remove users."""


@user.command("add")
@click.argument("name")
@click.option("--role", type=ROLES, default="member", help="No role gives access to code.")
def add_user(name: str, role: "Role") -> None:
    """Add a user. They can read nothing until a grant names them."""
    with account_editor() as accounts:
        added = accounts.add_user(name, role, exist_ok=False)
    tell(f"{added.name} is a user, with the role {added.role}.")


@user.command()
@click.argument("name")
@click.option("--role", type=ROLES, help="For a new user, who is a member otherwise.")
@click.option(
    "--hours",
    type=click.FloatRange(0, MAX_INVITE_HOURS, min_open=True),
    default=INVITE_HOURS,
    show_default=True,
    help="How long the link lasts.",
)
@json_option
def invite(name: str, role: "Role | None", hours: float, as_json: bool) -> None:
    """Print a link that signs one browser in. Adds the user if need be."""
    with own_installation() as installation:
        accounts = installation.account_editor(operator(), warn)
        invited = installation.store.users.find(name)
        if invited is None or role not in (None, invited.role):
            invited = accounts.add_user(name, role or "member")
        link = lazy.account_editor.invite_link(
            installation.settings.server, accounts.invite(name, hours)
        )
    if as_json:
        print_json({"user": invited.name, "link": link})
    else:
        click.echo(link)
        tell(f"Whoever opens this first, within {hours:g} hours, is signed in as {invited.name}.")


@user.command("list")
@json_option
def list_users(as_json: bool) -> None:
    """List the users."""
    with own_installation() as installation:
        users = installation.store.users.all()
    if as_json:
        print_json({"users": users})
        return
    print_table(
        ("NAME", "ROLE", "STATE", "CREATED", "SUBJECT"),
        (
            (
                u.name,
                u.role,
                "disabled" if u.disabled else "active",
                u.created.date(),
                u.account and u.account.subject,
            )
            for u in users
        ),
    )


@user.command("role")
@click.argument("name")
@click.argument("role", type=ROLES)
def set_role(name: str, role: "Role") -> None:
    """Change a user's role."""
    with account_editor() as accounts:
        tell(f"{accounts.set_role(name, role).name} has the role {role}.")


@user.command()
@click.argument("name")
def disable(name: str) -> None:
    """Shut a user out, and end their sessions."""
    with account_editor() as accounts:
        tell(f"{accounts.disable_user(name).name} is disabled.")


@user.command()
@click.argument("name")
def enable(name: str) -> None:
    """Let a disabled user in again."""
    with account_editor() as accounts:
        tell(f"{accounts.enable_user(name).name} is enabled.")


@user.command()
@click.argument("name")
@allow_gains_option
@json_option
def remove(name: str, allow_gains: bool, as_json: bool) -> None:
    """Erase a user for good, with their tokens, conversations and place in the policy."""
    with account_editor() as accounts:
        effects = accounts.remove_user(name, allow_gains=allow_gains)
    print_effects(effects, as_json)
    tell(f"{name} is removed. The audit log keeps its records of them.")


@click.group()
def token() -> None:
    """Create, list and revoke bearer tokens."""


@token.command("create")
@click.argument("name", metavar="USER")
@click.option(
    "--days", type=float, default=TOKEN_DAYS, show_default=True, help="How long it lasts."
)
@click.option("--label", default="", help="What it is for.")
@json_option
def create_token(name: str, days: float, label: str, as_json: bool) -> None:
    """Print a new token. It is not stored, and cannot be shown again."""
    with account_editor() as accounts:
        new = accounts.create_token(name, label, days)
    if as_json:
        print_json(new)
    else:
        click.echo(new.token)


@token.command("list")
@click.argument("name", metavar="[USER]", required=False)
@json_option
def list_tokens(name: str | None, as_json: bool) -> None:
    """List bearer tokens, signed-in browsers and invites by their ids."""
    with own_installation() as installation:
        store = installation.store
        tokens = store.tokens.all(None if name is None else store.users.get(name).name)
    if as_json:
        print_json({"tokens": tokens})
        return
    print_table(
        ("ID", "USER", "KIND", "CREATED", "EXPIRES", "LABEL"),
        ((t.id, t.user, t.kind, t.created.date(), _expiry(t), t.label) for t in tokens),
    )


@token.command("revoke")
@click.argument("token_id", metavar="ID")
def revoke_token(token_id: str) -> None:
    """Revoke a token, and end the sessions that used it."""
    with account_editor() as accounts:
        accounts.revoke_token(token_id)
    tell("The token is revoked.")


def _expiry(listed: "Token") -> object:
    return "revoked" if listed.revoked else listed.expires.date()
