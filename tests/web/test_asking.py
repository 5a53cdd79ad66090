import asyncio
import re

from playwright.async_api import expect

from readroom_sandbox.host.sandbox import Sandbox
from tests.support.deployment import eventually
from tests.support.repos import commit, git
from tests.support.scripted_ollama import Reply, calls, prompt_of
from tests.web.browsing import (
    IN_BROWSER,
    ask,
    button,
    clipboard,
    link,
    marked_lines,
    question_box,
    send,
)

pytestmark = IN_BROWSER

ANSWER = "It is **21%**, in billing/tax.py:1 and not web/gone.py:7.\n\n```python\nreturn 1\n```"


async def test_an_answer_shows_its_queue_sources_steps_and_text_then_its_citations(site, visitor):
    ahead, ending = asyncio.Event(), asyncio.Event()
    site.ollama.queue(Reply("First.", hold=ahead), calls("read_file", path="README.md"))
    site.ollama.queue(Reply(ANSWER, hold=ending))
    rival = asyncio.create_task(site.alice.ask(await site.alice.open(save=False), "Who is first?"))
    await site.ollama.until(lambda: site.ollama.active)
    page = await visitor.open(user=site.alice)

    await send(page, "What is the TAX_RATE?")
    await expect(page.get_by_text("number 1 in the queue")).to_be_visible()
    await expect(page.locator(".steps")).to_contain_text("billing/tax.py")
    ahead.set()
    await rival
    await expect(page.locator(".steps li").last).to_contain_text("Read path=README.md")
    await expect(page.locator(".streaming .prose strong")).to_have_text("21%")
    await expect(page.locator(".prose .keyword-token")).to_have_text("return")
    ending.set()

    await expect(page.locator(".sources .unverified")).to_have_text("web/gone.py:7unverified")
    await page.locator(".prose a.verified").click()
    assert await marked_lines(page) == ["TAX_RATE = 0.21"]
    await button(page, "Copy answer").click()
    assert await clipboard(page) == f"{ANSWER}\n\n- billing/tax.py:1\n- web/gone.py:7 (unverified)"
    visitor.expect_status(404)
    await page.locator(".prose a.unverified").click()
    await expect(page.locator(".source")).to_contain_text("without having been shown them")
    await expect(page.locator(".source")).to_contain_text("There is no such file")


async def test_stop_reaches_the_model_and_the_question_can_be_asked_again(site, visitor):
    site.ollama.queue(Reply("Let me think about it", hang=True), Reply(status=500, error="no"))
    page = await visitor.open(user=site.alice)
    await send(page, "What is the TAX_RATE?")
    await expect(page.locator(".prose")).to_contain_text("Let me think")

    await button(page, "Stop").click()
    await site.ollama.until(lambda: site.ollama.abandoned == 1)
    await button(page, "Ask again").click()
    await expect(page.get_by_role("alert")).to_contain_text("Ollama")
    await button(page, "Try again").click()

    await expect(page.locator(".prose")).to_have_text(site.ollama.default)


async def test_a_conversation_outlives_its_session_and_can_be_deleted(site, visitor):
    visitor.expect_status(404)  # The page learns that its session has gone.
    site.ollama.queue("It is 21 percent.")
    page = await visitor.open(user=site.alice)
    await ask(page, "What is the TAX_RATE?")
    await site.app.sessions.end_all()

    await ask(page, "Who uses it?")
    assert "It is 21 percent." in prompt_of(site.ollama.requests[-1])
    await link(page, "New conversation").click()
    await expect(page.get_by_role("heading", name="Ask about shop")).to_be_visible()
    await link(page, "What is the TAX_RATE?").click()
    await expect(page.locator(".question")).to_have_text(["What is the TAX_RATE?", "Who uses it?"])

    await button(page, "Delete: What is the TAX_RATE?").click()
    await button(page, "Delete").click()
    await expect(page.get_by_text("Your conversations will appear here")).to_be_visible()
    assert (await site.alice.request("GET", "conversations")).body["conversations"] == []
    await expect(page.locator(".version code")).to_be_visible()
    await page.goto("about:blank")
    await eventually(lambda: not list(site.app.sessions))


async def test_an_answer_goes_on_while_the_user_looks_elsewhere(site, visitor):
    ending = asyncio.Event()
    site.ollama.queue(Reply("It is 21 percent.", hold=ending))
    page = await visitor.open(user=site.alice)
    await send(page, "What is the TAX_RATE?")
    await expect(link(page, "answering")).to_be_visible()

    await link(page, "New conversation").click()
    await question_box(page).fill("A draft")
    ending.set()
    await expect(link(page, "just now")).to_be_visible()
    await expect(question_box(page)).to_have_value("A draft")
    await link(page, "just now").click()

    await expect(page.locator(".prose")).to_have_text("It is 21 percent.")


async def test_closing_a_tab_spares_the_answer_in_another_and_the_last_ends_the_session(
    site, visitor
):
    first = await visitor.open(user=site.alice)
    await ask(first, "What is the TAX_RATE?")
    second = await visitor.open(first.url.removeprefix(f"{site.url}/"))
    await expect(second.locator(".version code")).to_be_visible()
    site.ollama.queue(Reply("The cart does.", hold=(ending := asyncio.Event())))
    await send(second, "Who uses it?")
    await expect(second.locator(".streaming")).to_contain_text("The cart")

    await first.goto("about:blank")
    await link(second, "Account").click()
    await expect(second.locator(".record").first).to_be_visible()
    ending.set()
    await second.go_back()

    await expect(button(second, "Copy answer")).to_have_count(2)
    site.ollama.queue(Reply("So", hang=True))
    await send(second, "And why?")
    await site.ollama.until(lambda: site.ollama.active)
    await second.goto("about:blank")
    await eventually(lambda: not list(site.app.sessions))


async def test_closing_a_tab_while_its_session_opens_leaves_none(site, visitor, monkeypatch):
    starting = asyncio.Event()

    async def start_slowly(*_):
        starting.set()
        await asyncio.Event().wait()

    monkeypatch.setattr(Sandbox, "start", start_slowly)
    page = await visitor.open(user=site.alice)
    await starting.wait()
    assert site.app.pool.claimed == 1

    await page.close()

    await eventually(lambda: site.app.pool.claimed == 0)


async def test_a_long_conversation_formats_only_the_answers_near_the_view(site, visitor):
    site.ollama.default = "It is **21%**." + "\n\nIndeed." * 10
    session = (await site.alice.request("POST", "sessions", {"repo": "shop"})).body
    for number in range(20):
        await site.alice.ask(session["id"], f"What is TAX_RATE {number}?")
    page = await visitor.open(f"#/c/{session['conversation']}", site.alice)
    answers = page.locator(".prose")

    await expect(answers.last.locator("strong")).to_be_in_viewport()
    await expect(answers.first).to_contain_text("**21%**")
    await answers.first.scroll_into_view_if_needed()

    await expect(answers.first.locator("strong")).to_have_text("21%")


async def test_a_narrowed_grant_takes_the_conversation_off_the_screen(site, visitor):
    page = await visitor.open(user=site.alice)
    await ask(page, "What is the TAX_RATE?")

    site.grant("alice", exclude=["billing/"])
    await page.evaluate("dispatchEvent(new Event('focus'))")

    await expect(page.get_by_role("main")).to_contain_text("Your access has narrowed")
    await expect(page.locator("html")).not_to_contain_text("TAX_RATE")
    visitor.expect_status(403)
    await page.reload()
    await expect(page.get_by_role("main")).to_contain_text("Your access has narrowed")


async def test_choosing_a_branch_keeps_the_draft_and_asks_about_that_branch(site, visitor):
    git(site.source, "switch", "--create", "cheaper")
    cheaper = commit(site.source, {"billing/tax.py": "TAX_RATE = 0.05\n"})
    git(site.source, "switch", "main")
    page = await visitor.open(user=site.alice)
    await question_box(page).fill("What is the TAX_RATE?")

    await page.get_by_label("Branch").select_option("cheaper")
    await expect(page.locator(".version")).to_have_text(cheaper[:7])
    await button(page, "Send").click()

    await expect(button(page, "Copy answer")).to_be_visible()
    assert "TAX_RATE = 0.05" in prompt_of(site.ollama.requests[0])


async def test_text_from_a_file_a_name_a_question_or_the_model_stays_text(site, visitor):
    markup = "<img src=picture.png onerror=window.ran=1>"
    commit(site.source, {f"{markup}.html": f"{markup}\nif admin\u202e\x1b[0m\n"})
    site.ollama.queue(f"{markup} ![chart]({site.url}/picture.png) [more]({site.url}/more) a\u202eb")
    page = await visitor.open(user=site.alice)
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))

    exchange = await ask(page, markup)
    await button(page, "Browse files").click()
    await page.locator(".browser a", has_text=markup).click()

    await expect(exchange.locator(".prose p").first).to_have_text(
        f"{markup} chart ({site.url}/picture.png) more ({site.url}/more) a\u2039U+202E\u203ab"
    )
    await expect(page.locator(".text .tag-token")).to_have_text("img")
    await expect(page.locator(".text .hidden-character")).to_contain_text(["U+202E", "U+001B"])
    await expect(page.locator(".prose a, main img, .conversations img")).to_have_count(0)
    assert not [url for url in fetched if url.endswith(("/picture.png", "/more"))]
    assert not await page.evaluate("'ran' in window")


async def test_a_resumed_conversation_says_what_limits_it(site, visitor):
    site.grant("bob", paths=["web/"])
    page = await visitor.open(user=site.bob)
    await ask(page, "Who calls start_session?")
    await expect(page.locator(".banner .notice")).to_have_text([re.compile("covers part of")])
    newer = commit(site.source, {"web/new.py": "x = 1\n"})
    await page.close()
    (saved,) = (await site.bob.request("GET", "conversations")).body["conversations"]
    page = await visitor.open(f"#/c/{saved['id']}")
    notices = page.locator(".banner .notice")
    await expect(notices).to_contain_text(["covers part of", f"moved to {newer[:12]}"])
    visitor.expect_status(404)
    git(site.source, "reset", "--hard", "HEAD~")
    git(site.source, "commit", "--amend", "--message", "Rewritten")
    await eventually(lambda: "commit_gone" in str(site.audit("session.ended")))
    await ask(page, "And now?")
    await expect(notices).to_contain_text(["covers part of", "newer content"])
    await expect(notices).to_have_count(2)
