"""`readroom completion`: scripts for tab completion in shells."""

import click
from click.shell_completion import BashComplete, FishComplete, ShellComplete, ZshComplete

SHELLS: dict[str, type[ShellComplete]] = {
    "bash": BashComplete,
    "zsh": ZshComplete,
    "fish": FishComplete,
}


@click.command()
@click.argument("shell", type=click.Choice(list(SHELLS), case_sensitive=False))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print a completion script, as in: eval "$(readroom completion bash)"."""
    root = context.find_root().command
    click.echo(SHELLS[shell](root, {}, "readroom", "_READROOM_COMPLETE").source())
