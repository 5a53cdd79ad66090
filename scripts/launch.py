"""What `scripts/start` does once the project is installed. Every step is safe to repeat."""

import os
import re
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import click
import httpx

from readroom_daemon.access.policy_file import read_policy
from readroom_daemon.accounts.editor import invite_link
from readroom_daemon.cli.client import Client, saved_login
from readroom_daemon.cli.operator import account_editor, operator, own_installation, warn
from readroom_daemon.core.caller import Caller
from readroom_daemon.core.errors import ReadroomError
from readroom_daemon.core.home import Home
from readroom_daemon.core.locks import locked
from readroom_daemon.core.settings import ServerSettings
from readroom_daemon.core.settings_file import load_settings
from readroom_daemon.llm.ollama.address import parse_address
from readroom_daemon.store.tokens import Rejection
from readroom_policies.policy import Principal
from readroom_policies.schema import Repo
from scripts import local_ollama
from scripts.local_ollama import say
from scripts.model_choice import is_standing_in, provide_model, regain_default
from scripts.ollama_api import OllamaApi

ADMIN = "admin"
PULL_AGAIN_SECONDS = 300
CHECKOUT = Path(__file__).resolve().parents[1]
READROOM = str(Path(sys.executable).with_name("readroom"))


@click.command()
@click.argument("repo", type=click.Path(exists=True, file_okay=False), default=str(CHECKOUT))
@click.option("--ask", "question", help="Answer this question, and exit.")
def launch(repo: str, question: str | None) -> None:
    """Set up Readroom on REPO (this checkout by default), and serve."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    os.umask(0o077)
    try:
        with ExitStack() as stack:
            raise SystemExit(_run(stack, Path(repo).resolve(), question))
    except ReadroomError as error:
        raise click.ClickException(error.message) from None
    except httpx.HTTPError:
        raise click.ClickException("Ollama broke off. Check it, and run this again.") from None
    except KeyboardInterrupt:
        say("Stopped.")


def _run(stack: ExitStack, source: Path, question: str | None) -> int:
    api = OllamaApi(parse_address(os.environ.get("OLLAMA_HOST")))
    if failed := subprocess.call([READROOM, "init"]):
        return failed
    home = Home.from_environment()
    settings = load_settings(home.settings, os.environ)
    if not api.answers():
        stack.enter_context(local_ollama.serving(api))
    provide_model(api, home)
    if _is_served(home) and load_settings(home.settings, os.environ).model != settings.model:
        say("The daemon is already running. Restart it to change its model.")
    name = _register(source)
    daemon = None if _is_served(home) else stack.enter_context(_daemon(settings.server, question))
    client = _log_in(settings.server.url)
    if question is not None:
        login = {"READROOM_URL": client.url, "READROOM_TOKEN": client.token}
        return subprocess.call([READROOM, "ask", "--", name, question], env=os.environ | login)
    with account_editor() as accounts:
        _print_next_steps(name, client, invite_link(settings.server, accounts.invite(ADMIN)))
    if daemon and wait_for_default_model(daemon, api, home):
        daemon.terminate()  # It reads its settings only when it starts.
        daemon.wait()
        daemon = stack.enter_context(_daemon(settings.server, question))
    return daemon.wait() if daemon else 0


def wait_for_default_model(daemon: "subprocess.Popen[bytes]", api: OllamaApi, home: Home) -> bool:
    """True once the default has replaced the stand-in. False if there is nothing to wait for."""
    with suppress(ReadroomError):  # Settings that are being edited must not stop the daemon.
        while is_standing_in(home):
            with suppress(subprocess.TimeoutExpired):
                daemon.wait(PULL_AGAIN_SECONDS)
                return False
            if is_standing_in(home) and regain_default(api, home):
                return True
    return False


def _register(source: Path) -> str:
    with own_installation() as installation:
        installation.account_editor(operator(), warn).add_user(ADMIN, "admin")
        editor = installation.policy_editor(operator(), warn)
        policy, _ = read_policy(installation.home.policy)
        known = {repo.source: name for name, repo in policy.repos.items()}
        name = known.get(str(source)) or _free_name(source, set(policy.repos))
        if name not in policy.repos:
            editor.add_repo(name, Repo(source=str(source)))
        if policy.access(Principal(ADMIN), name) is None:
            editor.grant(ADMIN, name, (), (), history=True)
    return name


def _free_name(source: Path, taken: set[str]) -> str:
    stem = "-".join(re.findall(r"[A-Za-z0-9]+", source.name.removesuffix(".git")))[:40] or "repo"
    names = (stem, *(f"{stem}-{number}" for number in range(2, len(taken) + 3)))
    return next(name for name in names if name not in taken)


def _log_in(url: str) -> Client:
    """A saved login for another daemon, or for another user, is left as it is."""
    saved = saved_login()
    with own_installation() as installation:
        tokens, accounts = installation.store.tokens, installation.account_editor(operator(), warn)
        holder = tokens.recognize(saved.token) if saved and saved.url == url else None
        if saved and isinstance(holder, Caller) and holder.name == ADMIN:
            return saved
        client = Client(url, accounts.create_token(ADMIN, "scripts/start").token)
    if saved is None or isinstance(holder, Rejection):
        client.save()
    return client


def _is_served(home: Home) -> bool:
    try:
        with locked(home.daemon_lock, wait=False):
            return False
    except BlockingIOError:
        return True


def _is_listening(server: ServerSettings) -> bool:
    try:
        socket.create_connection((server.host, server.port), timeout=5).close()
    except OSError:
        return False
    return True


@contextmanager
def _daemon(server: ServerSettings, question: str | None) -> Iterator["subprocess.Popen[bytes]"]:
    if _is_listening(server):
        raise click.ClickException(
            f"{server.listen} is taken. Stop its user, or set server.listen."
        )
    say("Starting the daemon")
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen([READROOM, "serve"], stderr=log if question else None) as daemon,
    ):
        try:
            while not _is_listening(server):
                if daemon.poll() is not None:
                    log.seek(0)
                    raise click.ClickException(f"The daemon did not start.\n{log.read()}")
                time.sleep(0.1)
            yield daemon
        finally:
            daemon.terminate()


def _print_next_steps(name: str, client: Client, link: str) -> None:
    command = shlex.quote(os.path.relpath(READROOM))
    say(f"\nReadroom is serving {name}. This link signs you in, once:\n\n  {link}\n")
    say("Or, in another terminal:\n")
    if saved_login() != client:
        say(f"  export READROOM_URL={client.url} READROOM_TOKEN=$({command} token create {ADMIN})")
    say(f'  {command} ask {name} "What does this repo do?"\n  {command} chat {name}\n')


if __name__ == "__main__":
    launch(prog_name="scripts/start")
