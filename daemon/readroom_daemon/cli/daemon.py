"""`init`, `serve` and `doctor`."""

import os

import click

from readroom_daemon.cli.operator import tell, warn
from readroom_daemon.cli.output import json_option, print_json, visible


@click.command()
def init() -> None:
    """Create the daemon's home, and try a sandbox. Safe to repeat."""
    from readroom_daemon.admin.installation import initialize, record_runtime
    from readroom_daemon.admin.sandbox_check import find_working_runtime
    from readroom_daemon.core.home import Home
    from readroom_daemon.core.settings_file import load_settings

    home = Home.from_environment()
    initialize(home)
    tell(f"Readroom's home is {home.root}")
    settings = load_settings(home.settings, os.environ).sandbox
    if runtime := find_working_runtime(home, settings, tell):
        record_runtime(home, runtime)
        tell(f"Sandboxes run in {runtime}")
    else:
        setting = " or change sandbox.runtime," if settings.runtime else ""
        warn(f"Nothing runs without a sandbox. Mend that,{setting} and run `readroom init` again.")


@click.command()
def serve() -> None:
    """Run the daemon in the foreground."""
    import asyncio

    from readroom_daemon.admin.installation import opened
    from readroom_daemon.core import logs
    from readroom_daemon.core.home import Home
    from readroom_daemon.server import listening as server

    logs.configure()
    with opened(Home.from_environment()) as installation:
        asyncio.run(server.serve(installation))


@click.command()
@json_option
def doctor(as_json: bool) -> None:
    """Check the sandbox, Ollama, the model and the repos."""
    import asyncio

    from readroom_daemon.admin.doctor.examine import examine
    from readroom_daemon.admin.doctor.finding import Finding
    from readroom_daemon.core.home import Home

    async def collect() -> list[Finding]:
        findings = []
        async for finding in examine(Home.from_environment(), os.environ):
            findings.append(finding)
            if not as_json:
                click.echo(visible(f"{finding.verdict:<8} {finding.subject}: {finding.detail}"))
        return findings

    findings = asyncio.run(collect())
    healthy = all(finding.verdict != "problem" for finding in findings)
    if as_json:
        print_json({"ok": healthy, "findings": findings})
    raise SystemExit(0 if healthy else 1)
