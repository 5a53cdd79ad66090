"""Real git servers on loopback, which serve the repositories in one folder."""

import asyncio
import base64
import os
import secrets
import shlex
import ssl
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from subprocess import DEVNULL, PIPE

import asyncssh
import trustme
from aiohttp import web
from aiohttp.test_utils import RawTestServer

SEALED = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


@dataclass
class WebServer:
    """`git http-backend`, behind Basic authentication."""

    root: object
    username: str = "deploy"
    token: str = field(default_factory=lambda: secrets.token_hex(16))
    url: str = ""
    ca_file: object = None
    requests: list = field(default_factory=list)
    intercept: object = None
    """An async function of the request. A response from it replaces git's."""

    @property
    def basic(self):
        return base64.b64encode(f"{self.username}:{self.token}".encode()).decode()

    async def handle(self, request):
        self.requests.append(request)
        if self.intercept and (response := await self.intercept(request)) is not None:
            return response
        if request.headers.get("Authorization") != f"Basic {self.basic}":
            return web.Response(status=401, headers={"WWW-Authenticate": 'Basic realm="git"'})
        variables = {
            "GIT_PROJECT_ROOT": str(self.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": request.headers.get("Git-Protocol", ""),
            "PATH_INFO": request.path,
            "QUERY_STRING": request.query_string,
            "REQUEST_METHOD": request.method,
            "CONTENT_TYPE": request.content_type,
        }
        body = await request.read()
        backend = await asyncio.create_subprocess_exec(
            "git", "http-backend", env=SEALED | variables, stdin=PIPE, stdout=PIPE, stderr=DEVNULL
        )
        output, _ = await backend.communicate(body)
        head, _, content = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().split("\r\n"))
        status = int(headers.pop("Status", "200")[:3])
        return web.Response(status=status, headers=headers, body=content)


@asynccontextmanager
async def web_server(root, tls=True):
    server, context = WebServer(root), None
    if tls:
        authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert("127.0.0.1").configure_cert(context)
        server.ca_file = root / "authority.crt"
        authority.cert_pem.write_to_path(server.ca_file)
    listener = RawTestServer(server.handle)
    await listener.start_server(ssl=context, access_log=None)
    async with listener:
        server.url = str(listener.make_url(""))
        yield server


@dataclass
class SshServer:
    port: int
    key: str
    known_hosts: str

    @property
    def url(self):
        return f"ssh://git@127.0.0.1:{self.port}"


def new_key():
    return asyncssh.generate_private_key("ssh-ed25519")


@asynccontextmanager
async def ssh_server(root):
    """Runs `git upload-pack` for whoever holds its one client key."""

    async def upload(client):
        _, path = shlex.split(client.command)
        process = await asyncio.create_subprocess_exec(
            "git", "upload-pack", root / path.lstrip("/"), env=SEALED, stdin=PIPE, stdout=PIPE
        )
        feeding = asyncio.create_task(_pump(client.stdin, process.stdin))
        await _pump(process.stdout, client.stdout)
        feeding.cancel()
        process.stdin.close()
        client.exit(await process.wait())

    host_key, client_key = new_key(), new_key()
    allowed = asyncssh.import_authorized_keys(client_key.export_public_key().decode())
    async with asyncssh.listen(
        "127.0.0.1",
        0,
        server_host_keys=[host_key],
        authorized_client_keys=allowed,
        process_factory=upload,
        encoding=None,
        gss_host=None,
    ) as listener:
        port = listener.get_port()
        known_hosts = f"[127.0.0.1]:{port} {host_key.export_public_key().decode()}"
        yield SshServer(port, client_key.export_private_key().decode(), known_hosts)


async def _pump(source, sink):
    while data := await source.read(2**16):
        sink.write(data)
        await sink.drain()
