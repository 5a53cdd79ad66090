"""`GET /metrics`, for any caller with a token."""

from aiohttp import hdrs, web
from prometheus_client.exposition import choose_encoder

from readroom_daemon.admin.metrics import Metrics
from readroom_daemon.api.identity import identify

METRICS_KEY = web.AppKey("metrics", Metrics)


def attach(app: web.Application, metrics: Metrics) -> None:
    app[METRICS_KEY] = metrics
    app.router.add_get("/metrics", _scrape)


async def _scrape(request: web.Request) -> web.Response:
    await identify(request)
    encode, content_type = choose_encoder(request.headers.get(hdrs.ACCEPT, ""))
    body = encode(request.app[METRICS_KEY].registry)
    return web.Response(body=body, headers={hdrs.CONTENT_TYPE: content_type})
