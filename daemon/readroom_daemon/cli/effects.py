"""Prints who gains or loses what, for the commands that edit the policy."""

from typing import TYPE_CHECKING

import click

from readroom_daemon.cli.output import print_json, visible

if TYPE_CHECKING:
    from readroom_policies.effects import Effect

allow_gains_option = click.option(
    "--allow-gains", is_flag=True, help="Go ahead even if someone can then read more."
)


def print_effects(effects: list["Effect"], as_json: bool) -> None:
    if as_json:
        print_json({"effects": effects})
        return
    lines = [line for effect in effects for line in effect.lines()]
    click.echo(visible("\n".join(lines)) or "Nobody gains or loses anything.")
