"""`readroom init`, `serve` and `doctor`."""

import os
from typing import TYPE_CHECKING

import click

from readroom_daemon import lazy
from readroom_daemon.cli.operator import tell, warn
from readroom_daemon.cli.output import json_option, print_json, visible

if TYPE_CHECKING:
    from readroom_daemon.admin.doctor.finding import Finding


@click.command()
def init() -> None:
    """Create the daemon's home, and try a sandbox. Safe to repeat."""
    home = lazy.home.Home.from_environment()
    lazy.installation.initialize(home)
    tell(f"Readroom's home is {home.root}")
    settings = lazy.settings_file.load_settings(home.settings, os.environ).sandbox
    if runtime := lazy.sandbox_check.find_working_runtime(home, settings, tell):
        lazy.installation.record_runtime(home, runtime)
        tell(f"Sandboxes run in {runtime}")
    else:
        setting = " or change sandbox.runtime," if settings.runtime else ""
        warn(f"Nothing runs without a sandbox. Mend that,{setting} and run `readroom init` again.")


@click.command()
def serve() -> None:
    """Run the daemon in the foreground."""
    lazy.logs.configure()
    with lazy.installation.opened(lazy.home.Home.from_environment()) as installation:
        lazy.asyncio.run(lazy.server.serve(installation))


@click.command()
@json_option
def doctor(as_json: bool) -> None:
    """Check the sandbox, Ollama, the model and the repos."""

    async def collect() -> list["Finding"]:
        findings = []
        async for finding in lazy.doctor.examine(lazy.home.Home.from_environment(), os.environ):
            findings.append(finding)
            if not as_json:
                click.echo(visible(f"{finding.verdict:<8} {finding.subject}: {finding.detail}"))
        return findings

    findings = lazy.asyncio.run(collect())
    healthy = all(finding.verdict != "problem" for finding in findings)
    if as_json:
        print_json({"ok": healthy, "findings": findings})
    raise SystemExit(0 if healthy else 1)
