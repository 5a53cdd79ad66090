"""`readroom backup` and `readroom restore`."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import click

from readroom_daemon import lazy
from readroom_daemon.cli.operator import tell, warn


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
def backup(file: Path) -> None:
    """Save the home to FILE (.tar.gz), or to stdout for `-`. The daemon may be running."""
    home = lazy.home.Home.from_environment()
    with _output(file) as output:
        left_out = lazy.backup.write_backup(home, output, warn)
    for path, reason in left_out.items():
        tell(f"Left out {path}: {reason}.")
    if str(file) != "-":
        tell(f"Saved {home.root} to {file}. It holds keys and conversations, so keep it private.")


@contextmanager
def _output(file: Path) -> Iterator[BinaryIO]:
    """The file appears only once it is whole."""
    if str(file) == "-":
        if sys.stdout.isatty():
            raise click.UsageError("Name a file, or redirect the output.")
        yield sys.stdout.buffer
        return
    if os.path.lexists(file):
        raise click.ClickException(f"{file} exists. Choose another name, or remove it first.")
    if not file.parent.is_dir():
        raise click.ClickException(f"There is no folder {file.parent}. Create it first.")
    with lazy.files.replacing(file) as output:
        yield output


@click.command()
@click.argument("file", type=click.File("rb"))
def restore(file: BinaryIO) -> None:
    """Fill a new or empty home from FILE, or from stdin for `-`."""
    home = lazy.home.Home.from_environment()
    for change in lazy.backup.restore_backup(file, home):
        tell(change)
    tell(f"Restored {home.root}. Check it with `readroom audit verify` and `readroom doctor`.")
