import json
import re

from playwright.async_api import expect

from tests.support.repos import commit
from tests.web.browsing import IN_BROWSER, button, clipboard, link, marked_lines, question_box

pytestmark = IN_BROWSER


def tool_calls(site, tool):
    return [record for record in site.audit("tool.called") if record["tool"] == tool]


async def test_the_keyboard_alone_browses_searches_and_outlines_with_ollama_down(site, visitor):
    await site.ollama.stop()
    page = await visitor.open(user=site.alice)
    await expect(question_box(page)).to_be_focused()

    async def press(*keys):
        for key in keys:
            await page.keyboard.press(key)

    await press("Escape", "t")
    await expect(link(page, "README.md")).to_be_visible()
    await press("ArrowDown", "ArrowRight")
    await expect(link(page, "tax.py")).to_be_visible()
    await press("ArrowDown", "Enter")
    await expect(page.locator(".text .function-token")).to_have_text("add_tax")
    await press("o")
    await expect(link(page, "add_tax")).to_be_visible()
    await press("ArrowDown", "ArrowDown", "Enter")
    assert (await marked_lines(page))[0] == "def add_tax(net):"
    await press("l", "1", "Enter")
    assert await marked_lines(page) == ["TAX_RATE = 0.21"]

    await press("Control+k")
    await page.keyboard.type("set_cook")
    await expect(page.locator("mark")).to_have_text(["set_cook"])
    await press("ArrowDown", "Enter")
    await expect(page).to_have_url(re.compile(r"path=web/app\.py&lines=5$"))
    await press("Escape")
    await expect(question_box(page)).to_be_focused()

    used = {record["tool"] for record in site.audit("tool.called") if record["caller"] == "user"}
    assert used == {"list_files", "read_file", "highlight", "outline", "search_code"}


async def test_a_link_to_lines_opens_them_and_says_when_the_code_has_moved_on(site, visitor):
    page = await visitor.open("#/ask?repo=shop&path=billing/tax.py", site.alice)
    await page.locator(".numbers").click(position={"x": 20, "y": 70})
    await page.locator(".numbers").click(position={"x": 20, "y": 90}, modifiers=["Shift"])
    await button(page, "Copy a link to these lines").click()
    fragment = (await clipboard(page)).removeprefix(f"{site.url}/")
    await page.go_back()
    await expect(page.get_by_label("Go to lines")).to_have_value("4")
    assert await marked_lines(page) == ["def add_tax(net):"]

    commit(site.source, {"billing/tax.py": "TAX_RATE = 0\n"})
    site.grant("alice", history=True)
    later = await visitor.open(fragment)
    await expect(later.locator(".viewer")).to_contain_text("This file ends at line 1.")
    await link(later, "Open that commit").click()

    assert await marked_lines(later) == ["def add_tax(net):", "    return net * (1 + TAX_RATE)"]


async def test_a_long_file_is_coloured_only_where_it_is_seen(site, visitor):
    commit(site.source, {"long.py": "".join(f"x = {line}\r\n" for line in range(1, 30_001))})
    page = await visitor.open("#/ask?repo=shop&path=long.py&lines=9001-9002", site.alice)

    assert await marked_lines(page) == ["x = 9001", "x = 9002"]
    await expect(page.locator(".constant-token", has_text="9001")).to_be_in_viewport()
    spans = [span for record in tool_calls(site, "highlight") for span in record["released"]]
    assert sum(span["end_line"] - span["start_line"] + 1 for span in spans) <= 1000
    await expect(page.locator(".partial")).to_contain_text("Lines 1 to 20,000 of 30,000")
    await expect(page.locator(".text", has_text="x = 8900")).to_be_attached()
    shown = await page.locator(".text").all_text_contents()
    assert "".join(shown) == "".join(f"x = {line}\n" for line in range(1, 20_001))
    await button(page, "Later").click()
    await expect(page.locator(".text").last).to_contain_text("x = 30000")


async def test_search_pages_through_matches_and_explains_a_bad_pattern(site, visitor):
    commit(site.source, {"teapots.txt": "a teapot\n" * 59})
    page = await visitor.open(user=site.alice)
    await button(page, "Search code").click()

    await page.get_by_role("searchbox").fill("TEAPOT")
    await expect(page.get_by_text("60 matching lines")).to_be_visible()
    await button(page, "Show more").click()
    await expect(page.locator(".hits a")).to_have_count(60)
    await page.get_by_label("Match case").check()
    await expect(page.get_by_text("No lines match.")).to_be_visible()
    await page.get_by_label("Kind of search").select_option("words")
    await page.get_by_role("searchbox").fill("add tax")
    await expect(page.locator(".hits h3").first).to_have_text("billing/tax.py")

    visitor.expect_status(400)
    await page.get_by_role("searchbox").fill("tax(")
    await page.get_by_label("Kind of search").select_option("regex")
    await expect(page.locator(".results").get_by_role("alert")).to_be_visible()


async def test_left_out_files_and_extracted_text_are_marked(site, visitor):
    cell = {"cell_type": "code", "metadata": {}, "outputs": [], "source": ["paid_rows = 1"]}
    notebook = json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 5})
    commit(site.source, {"logo.png": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0", "paid.ipynb": notebook})
    page = await visitor.open("#/ask?repo=shop&path=paid.ipynb", site.alice)
    await expect(page.locator(".viewer")).to_contain_text("extracted from the file")

    visitor.expect_status(404)
    await button(page, "Files").click()
    await page.locator(".browser a", has_text="left out").click()
    await expect(page.locator(".viewer")).to_contain_text("left out: it is a binary file")

    await button(page, "Search").last.click()
    await page.get_by_role("searchbox").fill("zzz")
    await expect(page.locator(".results")).to_contain_text("not searched: logo.png")
    await page.get_by_role("searchbox").fill("paid_rows")
    await expect(page.locator(".hits h3")).to_contain_text("extracted text")
