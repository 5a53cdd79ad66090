"""Builds the aiohttp application, and gives each group of routes the use case that it needs."""

from functools import cache

from aiohttp import web

from readroom_daemon.admin.metrics import Metrics
from readroom_daemon.api import (
    account,
    admin,
    clients,
    conversations,
    metrics,
    openapi,
    questions,
    repos,
    sessions,
    sign_in,
    tools,
)
from readroom_daemon.api.identity import AUTHENTICATOR, SERVER
from readroom_daemon.api.middleware import add_protective_headers, pacing, reporting, same_site
from readroom_daemon.api.routing import json_response
from readroom_daemon.api.schemas import Schema
from readroom_daemon.app import App
from readroom_daemon.web import pages

HEALTH = "/healthz"
ROUTES = (
    *repos.routes,
    *sessions.routes,
    *questions.routes,
    *tools.routes,
    *conversations.routes,
    *account.routes,
    *admin.status_routes,
    *admin.repo_routes,
    *admin.user_routes,
    *admin.audit_routes,
)


def create_application(app: App) -> web.Application:
    settings = app.installation.settings
    http = web.Application(
        middlewares=[reporting, same_site, pacing(HEALTH)],
        client_max_size=settings.limits.request_bytes,
    )
    http[AUTHENTICATOR], http[SERVER] = app.authenticator, settings.server
    http.on_response_prepare.append(add_protective_headers)
    http.on_shutdown.append(lambda _: app.sessions.end_all())
    http.router.add_get(HEALTH, _health)

    repos.routes.attach(http, app.catalog)
    sessions.routes.attach(http, app.sessions)
    questions.routes.attach(http, app.questions)
    tools.routes.attach(http, app.tools)
    conversations.routes.attach(http, app.conversations)
    account.routes.attach(http, app.own_account)
    admin.status_routes.attach(http, app.status)
    admin.repo_routes.attach(http, app.repo_admin)
    admin.user_routes.attach(http, app.user_admin)
    admin.audit_routes.attach(http, app.audit_admin)
    openapi.attach(http, api_description)

    counts = Metrics(app.queue, app.pool, app.policy, settings.limits)
    app.installation.audit.observe(counts.count_event)
    metrics.attach(http, counts)
    sign_in.attach(http, app.sign_in, settings.oidc)
    clients.attach(http, app.sessionless)
    pages.attach(http)
    return http


@cache
def api_description() -> Schema:
    """The OpenAPI document."""
    return openapi.describe_api(ROUTES)


async def _health(_: web.Request) -> web.Response:
    return json_response({"status": "ok"})
