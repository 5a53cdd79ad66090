"""The app's files, read once, and served at addresses that change whenever any of them does."""

import hashlib
from pathlib import Path, PurePath
from string import Template

from aiohttp import hdrs, web

STATIC = Path(__file__).with_name("static")
TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


class Assets:
    """Serves the web app's page, scripts and styles from memory."""

    def __init__(self) -> None:
        paths = sorted(path for path in STATIC.rglob("*") if path.suffix in TYPES)
        self._files = {path.relative_to(STATIC).as_posix(): path.read_bytes() for path in paths}
        self._edition = hashlib.sha256(b"".join(self._files.values())).hexdigest()[:16]
        folder = f"/static/{self._edition}"
        # Unless the page names every script, each level of imports costs a round trip.
        scripts = (f"{folder}/{name}" for name in self._files if name.endswith(".js"))
        preloads = "".join(f'<link rel="modulepreload" href="{each}">' for each in scripts)
        page = Template((STATIC / "index.html").read_text("utf-8"))
        self._index = page.substitute(static=folder, preloads=preloads)

    async def index(self, _: web.Request) -> web.Response:
        return web.Response(text=self._index, content_type="text/html")

    async def file(self, request: web.Request) -> web.Response:
        name = request.match_info["name"]
        if request.match_info["edition"] != self._edition or name not in self._files:
            raise web.HTTPNotFound
        return web.Response(
            body=self._files[name],
            content_type=TYPES[PurePath(name).suffix],
            headers={hdrs.CACHE_CONTROL: "max-age=31536000, immutable"},
        )
