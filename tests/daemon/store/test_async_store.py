import asyncio
import sqlite3
import threading

from readroom_daemon.server.routes import ROUTES
from readroom_daemon.store.async_store import AsyncStore
from tests.daemon.accounts.browser import signed_in
from tests.support.clock import LONG_SECONDS


async def test_no_route_runs_sql_on_the_event_loop(deployment, monkeypatch):
    deployment.stock()
    deployment.accounts.add_user("erin", "member")
    root = deployment.add_user("root", "admin")
    deployment.grant("root", history=True)
    deployment.extend_policy("[[limits]]\ndaily_tokens = 1000000")
    statements, connect = [], sqlite3.connect

    def traced(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_trace_callback(lambda sql: statements.append((threading.get_ident(), sql)))
        return connection

    monkeypatch.setattr(sqlite3, "connect", traced)
    await deployment.start()
    opened = (await root.request("POST", "sessions", {"repo": "shop"})).body
    await root.ask(opened["id"], "What is TAX_RATE?")
    bodies = {
        "sessions": {"conversation": opened["conversation"]},
        "questions": {"question": "What is TAX_RATE?"},
        "highlight": {"path": "billing/tax.py"},
        "markdown": {"text": "a"},
        "users": {"name": "carol"},
        "invites": {"name": "dave"},
        "role": {"role": "auditor"},
        "standing": {"disabled": False},
    }
    ids = {
        "sessions": opened["id"],
        "conversations": opened["conversation"],
        "me": deployment.accounts.create_token("root").id,
    }
    statements.clear()  # The daemon opens its database before it starts its loop.

    failed = {}
    others = [route for route in ROUTES if route.method != "DELETE"]
    deletions = [route for route in ROUTES if route.method == "DELETE"]
    deletions.sort(key=lambda route: route.path.endswith("{name}"))  # The user goes last.
    for route in [*others, *deletions]:
        subject, last = route.path.split("/")[3], route.path.rpartition("/")[2]
        path = route.path.format(id=ids.get(subject), repo="shop", name="erin", tool="history")
        body = bodies.get(last) if route.takes and route.has_body else None
        if (reply := await root.request(route.method, path, body)).status >= 400:
            failed[route.path] = reply.refusal[1]
    browser = await signed_in(deployment, root)
    await browser.visit("/visitor")
    await browser.visit("/auth/logout", {})
    await deployment.app.conversations.expire()

    assert failed == {"/api/v1/admin/repos/{repo}/sync": "not_mirrored"}
    assert len(statements) > len(ROUTES)
    assert [sql for thread, sql in statements if thread == threading.get_ident()] == []


async def test_a_read_does_not_wait_for_a_write(deployment):
    deployment.add_user("alice")
    store, disk = AsyncStore(deployment.store), threading.Event()
    writing = asyncio.create_task(store.write(lambda _: disk.wait(LONG_SECONDS)))
    await asyncio.sleep(0)
    assert (await store.read(lambda each: each.users.get("alice"))).name == "alice"
    assert not writing.done()
    disk.set()
    assert await writing
    await store.close()
