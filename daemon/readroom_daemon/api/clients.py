from aiohttp import web


def attach(app: web.Application) -> None:
    pass
