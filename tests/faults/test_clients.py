"""Clients that stall, vanish or send nonsense, on sockets of their own."""

import asyncio
import json
import socket
import struct
from contextlib import asynccontextmanager

import pytest
from yarl import URL

from readroom_daemon.api import routing, streaming
from tests.support.clock import LONG_SECONDS
from tests.support.deployment import eventually
from tests.support.scripted_ollama import Reply

QUESTION = "What is the tax rate?"


@asynccontextmanager
async def sending(shop, data):
    """Yields a connection that has sent `data`. It ends with a reset, as a dead host's does."""
    loop, url = asyncio.get_running_loop(), URL(shop.url)
    with socket.socket() as connection:
        connection.setblocking(False)
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        await loop.sock_connect(connection, (url.host, url.port))
        await loop.sock_sendall(connection, data)
        yield connection


def post(user, path, body):
    payload = json.dumps(body)
    return (
        f"POST /api/v1/{path} HTTP/1.1\r\nHost: localhost\r\nAccept: text/event-stream\r\n"
        f"Authorization: Bearer {user.token}\r\nContent-Length: {len(payload)}\r\n\r\n{payload}"
    ).encode()


async def received(connection, until):
    data = b""
    async with asyncio.timeout(LONG_SECONDS):
        while until not in data:
            more = await asyncio.get_running_loop().sock_recv(connection, 1024)
            assert more, data
            data += more
    return data


async def test_a_reader_who_has_stopped_does_not_hold_the_model(shop, ollama):
    ollama.queue("word " * 1500, "The next answer.")
    slow, other = await shop.alice.open(), await shop.alice.open()
    async with sending(
        shop, post(shop.alice, f"sessions/{slow}/questions", {"question": QUESTION})
    ):
        await ollama.until(lambda: ollama.requests)
        assert (await shop.alice.ask(other, QUESTION)).body["answer"] == "The next answer."


async def test_a_reader_who_has_stopped_is_cut_off_and_keeps_the_session(shop, ollama, monkeypatch):
    monkeypatch.setattr(streaming, "STALLED_READER_SECONDS", 0.2)
    monkeypatch.setattr(streaming, "event", lambda *_: b" " * 2**22)  # Past the kernel's buffers.
    ollama.queue(Reply("word " * 20, hang=True), "The next answer.")
    session = await shop.alice.open()
    request = post(shop.alice, f"sessions/{session}/questions", {"question": QUESTION})
    async with sending(shop, request):
        (ended,) = await eventually(lambda: shop.audit("question.ended"))
    assert ended["outcome"] == "cancelled"
    assert (await shop.alice.ask(session, QUESTION)).status == 200


async def test_a_client_that_vanishes_from_the_queue_or_the_model_gives_up_its_place(shop, ollama):
    ollama.queue(Reply("It is", hang=True), "The next answer.")
    alice, sessions = shop.alice, [await shop.alice.open() for _ in range(2)]
    first, second = (
        post(alice, f"sessions/{s}/questions", {"question": QUESTION}) for s in sessions
    )
    async with sending(shop, first) as running:
        await received(running, b"event: text")
        async with sending(shop, second) as waiting:
            await received(waiting, b"event: queued")
        await eventually(lambda: shop.audit("question.ended"))
    await eventually(lambda: len(shop.audit("question.ended")) == 2)
    assert (await alice.ask(sessions[1], QUESTION)).body["answer"] == "The next answer."
    outcomes = [record["outcome"] for record in shop.audit("question.ended")]
    assert outcomes == ["cancelled", "cancelled", "answered"]


@pytest.mark.needs("docker")
async def test_a_client_that_vanishes_while_opening_leaves_nothing_behind(deployment):
    deployment.stock()
    await deployment.start(limits__idle_seconds=1)  # Some openings finish before they are left.
    await deployment.alice.open()
    for seconds in (0, 0.01, 0.03, 0.1):
        async with sending(deployment, post(deployment.alice, "sessions", {"repo": "shop"})):
            await asyncio.sleep(seconds)
    await eventually(lambda: not (deployment.containers() or deployment.app.pool.claimed))


async def test_a_body_that_never_arrives_is_refused(shop, monkeypatch):
    monkeypatch.setattr(routing, "BODY_SECONDS", 0.2)
    async with sending(shop, post(shop.alice, "sessions", {"repo": "shop"})[:-5]) as connection:
        assert (await received(connection, b"request_stalled")).startswith(b"HTTP/1.1 400")


async def test_requests_that_are_not_http_are_refused_and_stay_out_of_the_log(deployment):
    deployment.stock()
    await deployment.spawn()
    start = b"POST /auth/token HTTP/1.1\r\nHost: localhost\r\n"
    for nonsense in (
        b"MARKER\x00\xff\r\n\r\n",
        b"GET /" + b"MARKER" * 5000 + b" HTTP/1.1\r\n\r\n",
        start + b"Authorization: " + b"MARKER" * 5000 + b"\r\n\r\n",
        start + b"Content-Length: MARKER\r\n\r\n",
        start + b"Transfer-Encoding: chunked\r\n\r\nMARKER\r\n",
        start + b"Content-Encoding: gzip\r\nContent-Length: 6\r\n\r\nMARKER",
    ):
        async with sending(deployment, nonsense) as connection:
            assert b" 400 " in await received(connection, b"\r\n"), nonsense[:70]
    assert (await deployment.alice.request("GET", "me")).status == 200
    assert "MARKER" not in deployment.log.read_text()
