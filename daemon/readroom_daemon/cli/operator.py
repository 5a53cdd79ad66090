"""Opens the home for the commands that run on the daemon's host."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from readroom_daemon import lazy
from readroom_daemon.cli.output import visible

if TYPE_CHECKING:
    from readroom_daemon.accounts.editor import AccountEditor
    from readroom_daemon.admin.installation import Installation
    from readroom_daemon.admin.policy_editor import PolicyEditor
    from readroom_daemon.audit.actions import Actor


@contextmanager
def own_installation() -> Iterator["Installation"]:
    home = lazy.home.Home.from_environment()
    home.require_owner()
    with lazy.installation.opened(home) as installation:
        yield installation


@contextmanager
def account_editor() -> Iterator["AccountEditor"]:
    with own_installation() as installation:
        yield installation.account_editor(operator(), warn)


@contextmanager
def policy_editor() -> Iterator["PolicyEditor"]:
    with own_installation() as installation:
        yield installation.policy_editor(operator(), warn)


def operator() -> "Actor":
    return lazy.actions.Actor(os_user=_os_user())


def require_linux(command: str) -> None:
    if sys.platform != "linux":
        raise click.ClickException(
            f"`readroom {command}` needs Linux. Run it on the daemon's host, or in its container. "
            "From this computer, use login, ask, chat, search and conversation."
        )


def tell(message: str) -> None:
    click.echo(visible(message), err=True)


def warn(message: str) -> None:
    tell(f"Warning: {message}")


def _os_user() -> str:
    try:
        name = lazy.pwd.getpwuid(os.getuid()).pw_name
    except KeyError:  # A container's user often has no entry.
        name = f"uid {os.getuid()}"
    sudoer = os.environ.get("SUDO_USER")
    return f"{name} (sudo by {sudoer})" if sudoer else name
