"""The `readroom` command. Commands reach what is slow to import through `lazy`."""

import atexit
import gc
import os
from typing import Any

import click

from readroom_daemon.cli import asking, audit, backup, completion, daemon, policy, searching, users
from readroom_daemon.cli.operator import require_linux
from readroom_daemon.cli.output import allow_any_text, visible
from readroom_daemon.core.errors import ReadroomError

CLIENT_COMMANDS = (
    asking.login,
    asking.ask,
    asking.chat,
    asking.conversation,
    searching.search,
    completion.completion,
)
"""These run on Windows and macOS too."""


class CommandGroup(click.Group):
    """Refuses server commands off Linux, and prints failures without a traceback."""

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        will_run = not ctx.resilient_parsing and set(rest).isdisjoint(ctx.help_option_names)
        if name and will_run and command not in CLIENT_COMMANDS:
            require_linux(name)
        return name, command, rest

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


@click.group(cls=CommandGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="readroom", message="readroom %(version)s")
def readroom() -> None:
    """Ask a shared Ollama about the repositories that you may read."""


for command in (
    daemon.init,
    daemon.serve,
    daemon.doctor,
    users.user,
    users.token,
    policy.repo,
    policy.grant,
    policy.revoke,
    policy.policy,
    backup.backup,
    backup.restore,
    audit.audit,
    *CLIENT_COMMANDS,
):
    readroom.add_command(command)


def main() -> None:
    os.umask(0o077)
    atexit.register(gc.freeze)  # Python's last collection of garbage would only delay the exit.
    allow_any_text()
    # On Windows, click would put file names in place of a question's `*` and `?`.
    readroom(prog_name="readroom", windows_expand_args=False)
