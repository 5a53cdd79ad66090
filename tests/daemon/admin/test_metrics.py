import asyncio
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from tests.support.deployment import eventually
from tests.support.scripted_ollama import Reply


async def scrape(user):
    async with user.send("GET", "/metrics") as response:
        assert response.status == 200
        return await response.text()


async def values(user):
    return {
        (sample.name.removeprefix("readroom_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(await scrape(user))
        for sample in family.samples
    }


async def test_metrics_need_a_token_and_count_refusals_without_names(shop):
    for header in ("", "Bearer wrong"):
        refused = await shop.bob.request("GET", "/metrics", headers={"Authorization": header})
        assert refused.status == 401
    session = await shop.alice.open()
    await shop.alice.tool(session, "list_files")
    await shop.alice.tool(session, "alice_shop")
    await shop.bob.request("GET", "repos/shop/branches")
    await shop.bob.request("GET", "/alice/shop")
    await shop.bob.request("POST", "/auth/token", {"token": shop.bob.token})
    text = await scrape(shop.bob)
    assert [word for word in ("alice", "bob", "shop", session) if word in text] == []
    seen = await values(shop.bob)
    for key in [
        ("sandboxes_in_use",),
        ("denials_total", "no_grant"),
        ("sign_ins_total", "token"),
        ("sign_in_failures_total", "token_unknown"),
        ("tool_calls_total", "ok", "list_files"),
        ("tool_calls_total", "unknown_tool", "unknown"),
        ("requests_total", "GET /api/v1/repos/{repo}/branches", "404"),
        ("request_seconds_count", "POST /api/v1/sessions"),
    ]:
        assert seen[key] == 1, key


async def test_the_queue_its_waits_and_the_models_tokens_are_measured(shop, ollama):
    release = asyncio.Event()
    ollama.queue(Reply("One.", hold=release), "Two.")
    sessions = [await shop.alice.open(), await shop.alice.open()]
    asking = asyncio.gather(*(shop.alice.ask(each, "How is tax added?") for each in sessions))
    await eventually(lambda: shop.app.queue.status().waiting)
    busy = await values(shop.bob)
    release.set()
    answers = [each.body for each in await asking]
    done = await values(shop.bob)
    assert (busy["queue_running",], busy["queue_waiting",], done["queue_waiting",]) == (1, 1, 0)
    assert busy["queue_longest_wait_seconds",] > 0
    assert done["questions_total", "answered"] == done["queue_wait_seconds_count",] == 2
    assert done["queue_wait_seconds_sum",] > 0
    for kind in ("prompt", "output"):
        spent = sum(answer["usage"][f"{kind}_tokens"] for answer in answers)
        assert done["model_tokens_total", kind] == spent > 0


async def test_every_metric_is_documented(shop):
    manual = (Path(__file__).parents[3] / "docs/reference/metrics.md").read_text("utf-8")
    declared = [
        line.split()[2] for line in (await scrape(shop.bob)).splitlines() if "# TYPE" in line
    ]
    own = [name for name in declared if "readroom_" in name and not name.endswith("_created")]
    assert own
    assert [name for name in own if f"`{name}`" not in manual] == []
