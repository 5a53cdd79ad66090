import asyncio
import gc
from contextlib import suppress

import pytest

from tests.support.deployment import eventually

pytestmark = pytest.mark.needs("docker")


class Relay:
    """A socket of our own in front of the engine's, which can be taken away."""

    def __init__(self, path, engine):
        self.path, self._engine, self._writers = path, engine, set()
        self._joins = set()

    async def open(self):
        self._server = await asyncio.start_unix_server(self._join, self.path)

    async def close(self):
        self._server.close()
        for writer in self._writers:
            writer.transport.abort()
        await asyncio.gather(*self._joins)

    async def _join(self, client_reader, client):
        self._joins.add(asyncio.current_task())
        engine_reader, engine = await asyncio.open_unix_connection(self._engine)
        self._writers |= {client, engine}
        await asyncio.gather(self._copy(client_reader, engine), self._copy(engine_reader, client))

    async def _copy(self, reader, writer):
        with suppress(OSError):
            while data := await reader.read(2**16):
                writer.write(data)
                await writer.drain()
        writer.close()


# The SDK leaves the socket of a refused connection to the garbage collector.
@pytest.mark.filterwarnings("ignore:unclosed <socket.socket:ResourceWarning")
async def test_the_daemon_recovers_when_the_engine_comes_back(deployment, monkeypatch):
    relay = Relay(deployment.folder / "r.sock", deployment.docker.api._custom_adapter.socket_path)
    await relay.open()
    monkeypatch.setenv("DOCKER_HOST", f"unix://{relay.path}")
    deployment.stock()
    await deployment.start(sandbox__spares=1)
    alice = deployment.alice
    await alice.open()
    await relay.close()
    (ended,) = await eventually(lambda: deployment.audit("session.ended"))
    assert ended["reason"] == "sandbox_lost"
    refused = await alice.request("POST", "sessions", {"repo": "shop"})
    assert refused.refusal == (503, "sandbox_unavailable")
    assert "Docker" in refused.body["error"]["message"]
    assert (await alice.request("GET", "repos")).status == 200
    await relay.open()
    assert (await alice.tool(await alice.open(), "list_files")).status == 200
    await deployment.app.runtime.sweep()
    await deployment.stop()
    await eventually(lambda: not deployment.containers())
    await relay.close()
    gc.collect()
