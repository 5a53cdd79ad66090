import asyncio
import signal

import pytest

from readroom_daemon.app import running_app
from readroom_daemon.core.errors import ConflictError
from readroom_daemon.sessions.session import State
from tests.support.clock import LONG_SECONDS, skip_ahead
from tests.support.deployment import eventually
from tests.support.scripted_ollama import Reply


def ids(deployment):
    return {container.id for container in deployment.containers()}


async def test_each_session_has_a_container_that_goes_with_it(shop):
    first, second = await shop.alice.open(), await shop.alice.open()
    assert len(shop.containers()) == 2
    assert (await shop.alice.request("DELETE", f"sessions/{first}")).status == 204
    assert len(shop.containers()) == 1
    assert (await shop.alice.tool(first, "list_files")).refusal == (404, "session_not_found")
    assert (await shop.alice.tool(second, "list_files")).status == 200


async def test_an_idle_session_expires_but_one_that_is_answering_does_not(
    deployment, ollama, monkeypatch
):
    deployment.stock()
    await deployment.start(limits__idle_seconds=LONG_SECONDS)
    ollama.queue(Reply("Slowly.", hold=(release := asyncio.Event())))
    session = await deployment.alice.open()
    asking = asyncio.create_task(deployment.alice.ask(session, "What is the tax rate?"))
    await eventually(lambda: ollama.active)
    await skip_ahead(monkeypatch)
    await deployment.app.sessions.review_all()
    release.set()
    assert (await asking).status == 200
    await skip_ahead(monkeypatch)
    await eventually(lambda: not deployment.containers())
    assert deployment.audit("session.ended")[0]["reason"] == "idle"


async def test_sandboxes_are_capped_spares_included(deployment):
    deployment.stock()
    await deployment.start(limits__sandboxes=2, sandbox__spares=4)
    alice = deployment.alice
    opened = await asyncio.gather(
        *(alice.request("POST", "sessions", {"repo": "shop"}) for _ in "abc")
    )
    assert sorted(each.status for each in opened) == [201, 201, 429]
    assert len(deployment.containers()) == 2
    await alice.request(
        "DELETE", f"sessions/{next(e for e in opened if e.status == 201).body['id']}"
    )
    await alice.open()


async def test_a_spare_serves_one_session_and_is_replaced(deployment):
    deployment.stock()
    await deployment.start(sandbox__spares=1)
    alice = deployment.alice
    await alice.request("DELETE", f"sessions/{await alice.open()}")
    (spare,) = await eventually(lambda: ids(deployment))
    session = await alice.open()
    await eventually(lambda: len(ids(deployment)) == 2)
    assert spare in ids(deployment)
    await alice.request("DELETE", f"sessions/{session}")
    assert len(ids(deployment) - {spare}) == len(ids(deployment)) == 1


async def test_a_spare_never_serves_other_rules(deployment):
    deployment.stock()
    deployment.grant("bob", paths=["web/"])
    await deployment.start(sandbox__spares=1)
    await deployment.alice.open()
    listing = await deployment.bob.tool(await deployment.bob.open(), "list_files")
    assert [entry["path"] for entry in listing.body["entries"]] == ["web"]
    await eventually(lambda: len(ids(deployment)) == 3)


async def test_shutdown_answers_those_waiting_and_leaves_no_container(deployment, ollama):
    deployment.stock()
    await deployment.spawn(sandbox__spares=1)
    ollama.queue(Reply(hang=True))
    alice = deployment.alice
    asking = asyncio.create_task(alice.ask(await alice.open(), "What is the tax rate?"))
    await ollama.until(lambda: ollama.active)
    assert await deployment.kill(signal.SIGTERM) == 0
    assert (await asking).refusal == (404, "session_ended")
    assert not deployment.containers()
    assert deployment.audit()[-1]["event"] == "daemon.stopped"


async def test_starting_sweeps_up_its_own_leftovers_only(shop):
    await shop.alice.open()
    image = shop.containers()[0].image
    await shop.stop()
    labels = [shop.home.instance.read_text(), f"other-{shop.home.instance.read_text()}"]
    _, foreign = (
        shop.docker.containers.create(image, "python3", labels={"readroom.instance": label})
        for label in labels
    )
    (shop.home.snapshots / "scratch-left").mkdir()
    try:
        await shop.start()
        assert not shop.containers()
        assert not (shop.home.snapshots / "scratch-left").exists()
    finally:
        foreign.remove()  # This fails if the sweep took it.


async def test_a_second_daemon_on_one_home_refuses(shop):
    with pytest.raises(ConflictError, match="already serving"):
        async with running_app(shop.installation):
            pass


async def test_a_session_goes_through_its_states_once_and_keeps_its_first_end_reason(shop):
    session_id = await shop.alice.open()
    (session,) = shop.app.sessions
    assert session.state is State.OPEN
    await session.worker.remove()
    await shop.app.sessions.review(session)
    assert (session.is_open, list(shop.app.sessions)) == (False, [])

    shop.policy.revoke("alice", "shop")
    await shop.app.sessions.review(session)
    await shop.app.sessions.end_all()
    assert (session.state, shop.app.pool.claimed) == (State.ENDED, 0)
    ended = [(record["session"], record["reason"]) for record in shop.audit("session.ended")]
    assert ended == [(session_id, "sandbox_lost")]
    with pytest.raises(RuntimeError, match="from ended to open"):
        session.enter(State.OPEN)
