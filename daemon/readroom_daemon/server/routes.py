"""The aiohttp application."""

from aiohttp import web

from readroom_daemon.api import (
    account,
    admin,
    clients,
    conversations,
    metrics,
    openapi,
    sessions,
    sign_in,
)
from readroom_daemon.api.identity import SERVICE
from readroom_daemon.api.middleware import add_protective_headers, pacing, reporting, same_site
from readroom_daemon.api.routing import json_response
from readroom_daemon.app import Service
from readroom_daemon.web import pages

HEALTH = "/healthz"
ROUTES = (*sessions.routes, *conversations.routes, *account.routes, *admin.routes)


def create_app(service: Service) -> web.Application:
    app = web.Application(
        middlewares=[reporting, same_site, pacing(HEALTH)],
        client_max_size=service.installation.settings.limits.request_bytes,
    )
    app[SERVICE] = service
    app.on_response_prepare.append(add_protective_headers)
    app.router.add_get(HEALTH, _health)
    for route in ROUTES:
        app.router.add_route(route.method, route.path, route.serve)
    for front_end in (sign_in, metrics, clients, pages):
        front_end.attach(app)
    openapi.attach(app, ROUTES)
    return app


async def _health(_: web.Request) -> web.Response:
    return json_response({"status": "ok"})
