"""`ask --path`: the whole daemon, in this process, over a private home in the user's cache."""

import asyncio
import logging
import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import msgspec
import platformdirs
from msgspec.structs import replace

from readroom_daemon.admin.installation import Installation, initialize, opened
from readroom_daemon.admin.sandbox_check import with_working_runtime
from readroom_daemon.answering.answer import EVENT_NAMES
from readroom_daemon.app import running_app
from readroom_daemon.audit.actions import Actor
from readroom_daemon.cli.display import Display
from readroom_daemon.cli.operator import tell, warn
from readroom_daemon.conversations.attachments import Attachment
from readroom_daemon.core import logs
from readroom_daemon.core.files import write_atomically
from readroom_daemon.core.home import Home
from readroom_daemon.core.locks import locked
from readroom_daemon.core.settings import AuditSettings, RuntimeName, Settings
from readroom_daemon.core.settings_file import load_settings
from readroom_daemon.sessions.targets import SessionRequest
from readroom_policies.schema import Repo

USER = "me"
REPO = "folder"
CACHE_MB = 4000


def ask_folder(
    folder: Path,
    question: str,
    attachments: list[dict[str, str]],
    model: str | None,
    display: Display,
) -> Any:
    logs.configure(logging.ERROR)
    settings = load_settings(Home.from_environment().settings, os.environ)

    def ask_in(runtime: RuntimeName) -> Any:
        tell(f"Sandboxes run in {runtime}")
        with opened(home, _for_one_user(settings, runtime, model)) as installation:
            accounts = installation.account_editor(Actor(), warn)
            policy = installation.policy_editor(Actor(), warn)
            write_atomically(home.policy, b"")
            accounts.add_user(USER, "member")
            policy.add_repo(REPO, Repo(source=str(folder)))
            policy.grant(USER, REPO, (), (), history=False)
            token = accounts.create_token(USER, days=1).token
            attached = msgspec.convert(attachments, list[Attachment])
            return asyncio.run(_ask(installation, token, question, attached, display))

    with _private_home() as home:
        return with_working_runtime(home, settings.sandbox, ask_in, tell)


async def _ask(
    installation: Installation,
    token: str,
    question: str,
    attachments: list[Attachment],
    display: Display,
) -> Any:
    plain = msgspec.to_builtins
    async with running_app(installation, working_trees=True) as app:
        caller = await app.authenticator.authenticate(token, None)
        session = await app.sessions.open(
            caller, SessionRequest(REPO, save=False), lambda step: display("progress", plain(step))
        )
        display.session(plain(session.info(notices=[])))
        answer = await app.questions.ask(
            caller,
            session.id,
            question,
            lambda e: display(EVENT_NAMES[type(e)], plain(e)),
            attachments=attachments,
        )
        return plain(answer)


def _for_one_user(settings: Settings, runtime: RuntimeName, model: str | None) -> Settings:
    """The user's own settings, if they have any, less what only a team needs."""
    return replace(
        settings,
        model=replace(settings.model, name=model or settings.model.name),
        sandbox=replace(settings.sandbox, runtime=runtime, spares=0),
        snapshots=replace(settings.snapshots, disk_mb=min(settings.snapshots.disk_mb, CACHE_MB)),
        audit=AuditSettings(retention_days=30),
    )


@contextmanager
def _private_home() -> Iterator[Home]:
    """Keeps snapshots between runs. A run that finds the home in use takes a passing one."""
    cache = platformdirs.user_cache_path("readroom", ensure_exists=True).resolve()
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(cache / "folders.lock", wait=False))
            home = Home(cache / "folders")
        except BlockingIOError:
            home = Home(Path(stack.enter_context(tempfile.TemporaryDirectory(dir=cache))))
        initialize(home)
        yield home
