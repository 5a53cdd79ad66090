"""`backup` and `restore`."""

import os
import sys
import tempfile
from pathlib import Path
from typing import BinaryIO

import click

from readroom_daemon.cli.operator import tell


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
def backup(file: Path) -> None:
    """Save the home to FILE (.tar.gz), or to stdout for `-`. The daemon may be running."""
    from readroom_daemon.backup import write_backup
    from readroom_daemon.home import Home

    home = Home.from_environment()
    if str(file) == "-":
        if sys.stdout.isatty():
            raise click.UsageError("Name a file, or redirect the output.")
        write_backup(home, sys.stdout.buffer)
        return
    if os.path.lexists(file):
        raise click.ClickException(f"{file} exists. Choose another name, or remove it first.")
    if not file.parent.is_dir():
        raise click.ClickException(f"There is no folder {file.parent}. Create it first.")
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=".") as scratch:
        draft = Path(scratch, "draft")
        with draft.open("wb") as output:
            write_backup(home, output)
            output.flush()
            os.fsync(output.fileno())
        draft.rename(file)
    tell(f"Saved {home.root} to {file}. It holds keys and conversations, so keep it private.")


@click.command()
@click.argument("file", type=click.File("rb"))
def restore(file: BinaryIO) -> None:
    """Fill a new or empty home from FILE, or from stdin for `-`."""
    from readroom_daemon.backup import restore_backup
    from readroom_daemon.home import Home

    home = Home.from_environment()
    restore_backup(file, home)
    tell(f"Restored {home.root}. Check it with `readroom audit verify` and `readroom doctor`.")
