import re

import pytest
from playwright.async_api import Error, expect

from readroom_policies.schema import Repo
from tests.daemon.accounts.provider import CLIENT, Provider
from tests.support.deployment import eventually
from tests.support.git_server import web_server
from tests.support.repos import write_files
from tests.web.browsing import IN_BROWSER, ask, button, clipboard, link, question_box

pytestmark = IN_BROWSER

ADMIN_PAGES = {
    "Status": "The model is idle.",
    "Repositories": "Read in place",
    "Users": "shop everything",
    "Audit log": "Intact",
    "Usage": "Questions a day",
}


async def test_an_invite_lands_ready_for_a_question_and_works_once(site, visitor):
    fragment = f"#invite={site.accounts.invite('alice')}"
    page = await visitor.open(fragment)

    await expect(question_box(page)).to_be_focused()
    assert page.url == f"{site.url}/"
    assert await page.evaluate("document.cookie") == ""
    await link(page, "Account").click()
    await button(page, "Sign out").click()
    await expect(page.get_by_label("Access token")).to_be_visible()
    assert site.audit("signin.failed") == []

    visitor.expect_status(401)
    await page.goto(f"{site.url}/{fragment}")
    await expect(page.get_by_role("alert")).to_contain_text("invite")
    page = await visitor.open("#sign-in-error=stale_attempt")
    await expect(page.get_by_role("alert")).to_contain_text("stale attempt")


async def test_single_sign_on_returns_to_the_address_wanted(site, visitor, monkeypatch):
    async with Provider() as provider:
        visitor.origins.append(provider.url)
        monkeypatch.setenv("READROOM_OIDC_CLIENT_SECRET", provider.secret)
        site.grant("oidc:staff")
        await site.stop()
        listen = site.url.removeprefix("http://")
        await site.start(server__listen=listen, oidc__issuer=provider.url, oidc__client_id=CLIENT)
        page = await visitor.open("#/ask?repo=shop&path=README.md")

        await link(page, "Continue with single sign-on").click()

        await expect(page.locator(".text")).to_contain_text("sells teapots")


async def test_a_token_signs_in_at_the_address_wanted_until_it_is_revoked(site, visitor):
    visitor.expect_status(401)
    page = await visitor.open("#/account")
    for token in ("not a token", f" {site.alice.token} "):
        await page.get_by_label("Access token").fill(token)
        await button(page, "Sign in").click()
        await expect(page.get_by_role("alert").or_(button(page, "Sign out"))).to_be_visible()

    await page.get_by_label("Label").fill("Laptop")
    await button(page, "Create token").click()
    await button(page, "Copy token").click()
    laptop = {"Authorization": f"Bearer {await clipboard(page)}"}
    assert (await site.bob.request("GET", "me", headers=laptop)).body["name"] == "alice"
    await button(page, "Close").click()
    await button(page, "Revoke Laptop").click()
    await button(page, "Revoke").click()
    await expect(button(page, "Revoke Laptop")).to_have_count(0)
    assert (await site.bob.request("GET", "me", headers=laptop)).status == 401

    await page.get_by_label("Client", exact=True).select_option("MCP")
    await expect(page.locator(".snippet")).to_contain_text(f"{site.url}/mcp")
    await page.get_by_label("Event").select_option("admin.acted")
    await expect(page.locator(".record summary").first).to_have_text("token revoke · alice")
    site.accounts.revoke_token(site.alice.token_id)
    await page.get_by_label("Event").select_option("signin")
    await expect(page.get_by_label("Access token")).to_be_visible()


async def test_an_admin_invites_disables_and_searches_the_log(site, visitor):
    await site.alice.ask(await site.alice.open(), "What is the TAX_RATE?")
    page = await visitor.open(user=site.add_user("root", "admin"))
    await expect(page.get_by_text("readroom grant root NAME")).to_be_visible()
    await link(page, "Admin").click()
    await expect(page.locator(".cards .badge")).to_have_text(["Working"] * 3)
    await expect(page.get_by_role("row", name="alice shop")).to_be_visible()

    await link(page, "Users").click()
    await page.get_by_label("Name").fill("carol")
    await button(page, "Add and invite").click()
    await expect(page.get_by_role("dialog")).to_contain_text("/#invite=")
    await button(page, "Close").click()
    await expect(page.get_by_role("row", name="carol")).to_contain_text("Invited")
    await button(page, "Disable: alice").click()
    await button(page, "Disable").click()
    await expect(button(page, "Enable: alice")).to_be_visible()
    await eventually(lambda: not list(site.app.sessions))

    await link(page, "Audit log").click()
    await page.get_by_label("Question holds").fill("tax_rate")
    await button(page, "Search").click()
    await expect(page.locator(".record summary")).to_have_text(["What is the TAX_RATE?"])
    log = next(site.home.audit.glob("*.jsonl"))
    log.write_bytes(log.read_bytes().replace(b"TAX_RATE", b"VAT_RATE"))
    await button(page, "Verify again").click()
    await expect(page.locator(".verdict")).to_contain_text("Tampered")


async def test_an_invite_is_offered_only_where_it_would_be_given(site, visitor):
    for name in ("newcomer", "granted"):
        site.accounts.add_user(name, "member")
    site.grant("granted")
    page = await visitor.open("#/admin/users", site.add_user("root", "admin"))

    await expect(button(page, "Invite: newcomer")).to_be_visible()
    await expect(button(page, "Invite: granted")).to_have_count(0)


async def test_add_and_invite_adds_nobody_whom_it_cannot_invite(site, visitor):
    site.extend_policy('[groups]\nweb = ["Dana"]')
    visitor.expect_status(403)
    page = await visitor.open("#/admin/users", site.add_user("root", "admin"))

    await page.get_by_label("Name", exact=True).fill("dana")
    await button(page, "Add and invite").click()

    await expect(page.get_by_role("dialog")).to_contain_text("readroom user invite dana")
    assert site.store.users.find("dana") is None


async def test_a_disabled_user_can_be_removed(site, visitor):
    site.accounts.disable_user("bob")
    page = await visitor.open("#/admin/users", site.add_user("root", "admin"))

    await button(page, "Remove: bob").click()
    await page.get_by_role("dialog").get_by_role("button", name="Remove").click()

    await expect(button(page, "Remove: bob")).to_have_count(0)
    assert site.store.users.find("bob") is None


async def test_the_admin_pages_name_an_exclude_that_matches_nothing(site, visitor):
    site.grant("alice", exclude=["<b>biling/"])
    page = await visitor.open("#/admin/users", site.add_user("root", "admin"))

    await expect(page.locator(".idle-excludes")).to_contain_text("'<b>biling/' of grant 1")


async def test_a_long_list_of_repos_and_a_whole_record_unfold_on_request(site, visitor):
    for name in "abcd":
        site.policy.add_repo(name, Repo(str(site.source)))
        site.grant("alice", name)
    page = await visitor.open("#/admin/users", site.add_user("root", "admin"))

    await page.get_by_text("5 repositories").click()
    await expect(page.get_by_role("row", name="alice")).to_contain_text("shop everything")
    await link(page, "Audit log").click()
    await page.locator(".record summary").first.click()
    await expect(page.locator(".record pre")).to_contain_text('"seq": ')


async def test_the_page_names_files_that_may_be_kept_but_is_not_kept_itself(site):
    async with site.http.get(site.url) as index:
        assert index.headers["Cache-Control"] == "no-store"
        script = re.search(r'src="(.*?)"', await index.text())[1]
    async with site.http.get(site.url + script) as found:
        assert "immutable" in found.headers["Cache-Control"]
    async with site.http.get(f"{site.url}{script}.gone") as missing:
        assert (missing.status, missing.headers["Cache-Control"]) == (404, "no-store")


async def test_an_admin_sees_why_a_sync_fails_and_syncs_again(site, visitor):
    async with web_server(site.folder, tls=False) as server:
        token_file = write_files(site.folder, {"token": "outdated"}) / "token"
        site.policy.add_repo(
            "far", Repo(f"{server.url}/shop", None, str(token_file), server.username)
        )
        page = await visitor.open("#/admin/repos", site.add_user("root", "admin"))

        await button(page, "Sync far now").click()
        await expect(page.get_by_role("row", name="far")).to_contain_text("Failing")
        token_file.write_text(server.token)
        await button(page, "Sync far now").click()

        await expect(page.get_by_role("row", name="far")).to_contain_text("Synced")


async def test_every_page_fits_a_phone_and_offers_an_auditor_no_change(site, visitor):
    auditor = site.add_user("carol", "auditor")
    site.grant("carol")
    page = await visitor.open(user=auditor)
    await page.set_viewport_size({"width": 360, "height": 720})

    async def assert_fits():
        panes = page.locator("html, main, .page, .thread, .bar")
        assert await panes.evaluate_all("all => all.every((e) => e.scrollWidth <= e.clientWidth)")

    await (await ask(page, "What is the TAX_RATE?")).locator(".sources a").first.click()
    await expect(page.locator(".band")).to_be_in_viewport()
    await assert_fits()
    await button(page, "Menu").click()
    await link(page, "Oversight").click()
    for name, text in ADMIN_PAGES.items():
        await link(page, name).click()
        await expect(page.locator(".page")).to_contain_text(text)
        await assert_fits()
        assert set(await page.locator(".page button").all_inner_texts()) <= {
            "Verify again",
            "Search",
        }
    await button(page, "Menu").click()
    await link(page, "Account").click()
    await expect(page.locator(".record").first).to_be_visible()
    await assert_fits()


async def test_the_theme_follows_the_system_until_it_is_switched(site, visitor):
    page = await visitor.open(user=site.bob)
    await page.emulate_media(color_scheme="dark")
    await expect(page.locator("body")).not_to_have_css("background-color", "rgb(255, 255, 255)")

    await button(page, "Switch between light and dark").click()
    await page.reload()

    await expect(page.get_by_text("Ask an admin for access")).to_be_visible()
    await expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")


async def test_the_browser_refuses_to_turn_text_into_markup(site, visitor):
    page = await visitor.open()

    with pytest.raises(Error, match="TrustedHTML"):
        await page.evaluate("document.body.innerHTML = '<b>text</b>'")

    await eventually(lambda: visitor.faults)  # So the other tests would notice a violation too.
    visitor.faults.clear()
