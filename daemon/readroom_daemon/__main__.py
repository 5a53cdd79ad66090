"""Runs the `readroom` command, for `python -m readroom_daemon`."""

from readroom_daemon.cli.main import main

main()
