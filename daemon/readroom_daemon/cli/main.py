"""The `readroom` command. Commands import what is heavy only when they run, so help is quick."""

import atexit
import gc
import os
from typing import Any

import click

from readroom_daemon.cli import asking, audit, backup, completion, daemon, people, policy, searching
from readroom_daemon.cli.output import visible
from readroom_daemon.errors import ReadroomError


class Explaining(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ReadroomError as error:
            raise click.ClickException(visible(error.message)) from None
        except UnicodeError:
            raise click.ClickException("An argument or the input is not UTF-8 text.") from None
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(visible(str(error))) from None


@click.group(cls=Explaining, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="readroom", message="readroom %(version)s")
def readroom() -> None:
    """Ask a shared Ollama about the repositories that you may read."""


for command in (
    *(daemon.init, daemon.serve, daemon.doctor),
    *(people.user, people.token),
    *(policy.repo, policy.grant, policy.revoke, policy.policy),
    *(backup.backup, backup.restore, completion.completion),
    audit.audit,
    *(asking.login, asking.ask, asking.chat, asking.conversation, searching.search),
):
    readroom.add_command(command)


def main() -> None:
    os.umask(0o077)
    atexit.register(gc.freeze)  # Python's last collection of garbage would only delay the exit.
    readroom(prog_name="readroom")
