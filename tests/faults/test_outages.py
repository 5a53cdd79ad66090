import asyncio

import pytest

from tests.support.clock import LONG_SECONDS, skip_ahead
from tests.support.deployment import Deployment, eventually
from tests.support.scripted_ollama import Reply

QUESTION = "What is the tax rate?"


@pytest.mark.parametrize(
    "fault", [Reply(hang=True), Reply("It is", hang=True), Reply("It is", die=True)]
)
async def test_a_failing_ollama_costs_one_question_and_no_more(
    deployment, ollama, fault, monkeypatch
):
    deployment.stock()
    await deployment.start(model__silence_seconds=LONG_SECONDS)
    session = await deployment.alice.open()
    ollama.default = fault
    asking = asyncio.create_task(deployment.alice.ask(session, QUESTION))
    if fault.hang:
        await eventually(lambda: ollama.active)
        await skip_ahead(monkeypatch)
    failed = await asking
    assert (failed.status, "Ollama" in failed.body["error"]["message"]) == (503, True)
    ollama.default = "It is 21%."
    assert (await deployment.alice.ask(session, QUESTION)).body["answer"] == "It is 21%."


@pytest.mark.needs("docker")
async def test_a_builder_out_of_memory_fails_its_own_repo_only(deployment):
    deployment.stock()
    deployment.add_repo("heavy", {"words.txt": "many words on a line\n" * 4_500_000})
    deployment.grant("bob", "heavy")
    await deployment.start(sandbox__builder_memory_mb=256)
    session = await deployment.alice.open()
    refused = await deployment.bob.request("POST", "sessions", {"repo": "heavy"})
    assert (refused.status, "memory" in refused.body["error"]["message"]) == (503, True)
    assert (await deployment.alice.tool(session, "list_files")).status == 200
    assert len(deployment.containers()) == len(list(deployment.home.snapshots.iterdir())) == 1


@pytest.mark.needs("docker")
async def test_two_homes_on_one_engine_leave_each_other_alone(shop, tmp_path, monkeypatch, ollama):
    session = await shop.alice.open()
    async with Deployment(tmp_path / "other", monkeypatch, ollama.url) as other:
        other.stock()
        await other.start()
        await other.alice.open()
        await shop.app.runtime.sweep()
        assert (len(shop.containers()), len(other.containers())) == (1, 1)
        await other.stop()
        await eventually(lambda: not other.containers())
    assert (await shop.alice.tool(session, "list_files")).status == 200


@pytest.mark.needs("docker")
async def test_a_copy_of_a_home_leaves_the_originals_containers_alone(
    shop, tmp_path, monkeypatch, ollama
):
    session = await shop.alice.open()
    async with Deployment(tmp_path / "copy", monkeypatch, ollama.url) as copy:
        copy.home.instance.write_text(shop.home.instance.read_text())
        await copy.start()
    assert (await shop.alice.tool(session, "list_files")).status == 200
