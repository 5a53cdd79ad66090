"""Listens for HTTP requests, and stops cleanly on a signal."""

import asyncio
import gc
import resource
import signal
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import structlog
from aiohttp import web

from readroom_daemon.access.file_source import wait_for_writer
from readroom_daemon.admin.installation import Installation
from readroom_daemon.app import App, running_app
from readroom_daemon.core.errors import InvalidError, UnavailableError
from readroom_daemon.core.settings import ServerSettings
from readroom_daemon.server.routes import create_application

log = structlog.get_logger()

SHUTDOWN_SECONDS = 2


async def serve(installation: Installation) -> None:
    """Runs until SIGINT or SIGTERM."""
    await wait_for_writer(installation.home.policy)  # While a signal still ends the wait.
    _raise_descriptor_limit()
    stop = asyncio.Event()
    for stop_signal in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(stop_signal, stop.set)
    async with running_app(installation) as app, listening(app) as port:
        gc.freeze()  # Or each full collection would stall requests to go through every module.
        log.info("daemon.listening", host=installation.settings.server.host, port=port)
        await stop.wait()
    log.info("daemon.stopped")


@asynccontextmanager
async def listening(app: App) -> AsyncIterator[int]:
    """Yields the port."""
    settings = app.installation.settings.server
    runner = web.AppRunner(
        create_application(app),
        access_log=None,
        handler_cancellation=True,
        shutdown_timeout=SHUTDOWN_SECONDS,
    )
    await runner.setup()
    try:
        await _listen(runner, settings)
        yield runner.addresses[0][1]
    finally:
        await runner.cleanup()


async def _listen(runner: web.AppRunner, settings: ServerSettings) -> None:
    site = web.TCPSite(runner, settings.host, settings.port, ssl_context=_tls(settings))
    try:
        await site.start()
    except OSError as error:
        raise UnavailableError(
            "cannot_listen",
            f"Cannot listen on {settings.listen} ({error.strerror}). Change server.listen.",
        ) from None


def _tls(settings: ServerSettings) -> ssl.SSLContext | None:
    if settings.tls_certificate is None:
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(settings.tls_certificate, settings.tls_key, password="")
    except OSError as error:
        raise InvalidError(
            "invalid_settings",
            "server.tls_certificate and server.tls_key must name a PEM certificate and its "
            f"unencrypted key ({error.strerror}).",
        ) from None
    return context


def _raise_descriptor_limit() -> None:
    """The usual 1,024 is soon reached: each sandbox and each client holds a socket."""
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):  # macOS reports a hard limit that it will not grant.
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
