"""Runs every check, in the order in which a question meets its subjects."""

import asyncio
from collections.abc import AsyncIterator, Mapping

from readroom_daemon.admin.doctor.finding import Finding
from readroom_daemon.admin.doctor.home import check_home
from readroom_daemon.admin.doctor.model import check_model
from readroom_daemon.admin.doctor.repos import check_repos
from readroom_daemon.admin.doctor.sandbox import check_sandbox
from readroom_daemon.core.errors import ReadroomError
from readroom_daemon.core.home import Home
from readroom_daemon.core.settings_file import load_settings


async def examine(home: Home, environment: Mapping[str, str]) -> AsyncIterator[Finding]:
    try:
        home.require()
        settings = load_settings(home.settings, environment)
    except ReadroomError as error:
        yield Finding("home", "problem", error.message)
        return
    yield await asyncio.to_thread(check_home, home, settings)
    async for finding in check_repos(home, settings):
        yield finding
    yield await check_sandbox(home, settings)
    async for finding in check_model(environment.get("OLLAMA_HOST"), settings.model):
        yield finding
