import asyncio

import pytest

from readroom_daemon.accounts.authenticator import JUST_CHECKED_SECONDS
from tests.support.clock import skip_ahead
from tests.support.deployment import eventually
from tests.support.repos import commit, git
from tests.support.scripted_ollama import Reply


async def test_a_repo_without_a_grant_looks_like_one_that_does_not_exist(shop):
    assert (await shop.bob.request("GET", "repos")).body == {"repos": []}
    assert [r["name"] for r in (await shop.alice.request("GET", "repos")).body["repos"]] == ["shop"]
    hidden = await shop.bob.request("POST", "sessions", {"repo": "shop"})
    missing = await shop.bob.request("POST", "sessions", {"repo": "nothing"})
    assert (hidden.status, hidden.body) == (404, missing.body)
    assert (await shop.bob.request("GET", "repos/shop/branches")).body == missing.body
    reasons = [each["reason"] for each in shop.audit("access.denied")]
    assert reasons == ["no_grant", "no_such_repo", "no_grant"]


@pytest.mark.parametrize("role", ["member", "admin"])
async def test_no_one_can_use_or_end_the_session_of_another(shop, role):
    carol = shop.add_user("carol", role)
    shop.grant("carol")
    session = await shop.alice.open()
    missing = await carol.tool("0" * 32, "list_files")
    for response in (
        await carol.tool(session, "list_files"),
        await carol.ask(session, "What is here?"),
        await carol.request("DELETE", f"sessions/{session}"),
    ):
        assert (response.status, response.body) == (404, missing.body)
    assert (await shop.alice.tool(session, "list_files")).status == 200


async def test_roles_give_no_access_to_code(shop):
    for role in ("admin", "auditor"):
        response = await shop.add_user(role, role).request("POST", "sessions", {"repo": "shop"})
        assert response.refusal == (404, "repo_not_found")


async def test_denied_outside_linked_and_missing_paths_are_refused_alike(shop):
    paths = ["../.env", ".env", ".env.local", "/etc/passwd", "billing/tax.py", "gone.py"]
    links = {f"link{number}": target for number, target in enumerate(paths)}
    for link, target in links.items():
        (shop.source / link).symlink_to(target)
    commit(shop.source, {".env.local": "A=1\n"})
    shop.grant("bob", exclude=["billing/"])
    session = await shop.bob.open()
    for alike in (paths, links):
        refusals = {path: await shop.bob.tool(session, "read_file", path=path) for path in alike}
        assert {each.refusal for each in refusals.values()} == {(404, "not_found")}
        assert len({r.body["error"]["message"].replace(p, "") for p, r in refusals.items()}) == 1
    assert (await shop.bob.tool(session, "search_code", query="TAX_RATE")).body["total"] == 0


async def test_a_group_grant_applies_without_a_restart(shop):
    shop.extend_policy('[groups]\nweb = ["bob"]\n[[grants]]\nto = ["group:web"]\nrepos = ["shop"]')
    assert (await shop.bob.request("POST", "sessions", {"repo": "shop"})).status == 201


async def test_a_broken_edit_keeps_the_last_good_policy_and_is_reported(shop):
    good = shop.home.policy.read_text()
    shop.extend_policy('[[grants]]\nto = ["bob"]\nrepos = ["shpo"]')
    assert len((await shop.alice.request("GET", "repos")).body["repos"]) == 1
    assert "shop" in shop.app.policy.problem
    assert shop.audit("policy.rejected")[0]["line"] == good.count("\n") + 4
    shop.home.policy.write_text(good)
    await shop.alice.request("GET", "repos")
    assert shop.app.policy.problem is None


WITHDRAWALS = {
    "grant_removed": lambda shop: shop.policy.revoke("alice", "shop"),
    "grant_narrowed": lambda shop: shop.grant("alice", exclude=["billing/"]),
    "user_disabled": lambda shop: shop.accounts.disable_user("alice"),
    "token_revoked": lambda shop: shop.accounts.revoke_token(shop.alice.token_id),
}


@pytest.mark.parametrize("reason", WITHDRAWALS)
async def test_withdrawing_access_ends_a_session_in_mid_answer(shop, ollama, reason):
    ollama.queue(Reply("The answer is", hang=True))
    asking = asyncio.create_task(shop.alice.ask(await shop.alice.open(), "What is the tax rate?"))
    await ollama.until(lambda: ollama.active)
    WITHDRAWALS[reason](shop)
    assert (await asking).refusal == (404, "session_ended")
    await ollama.until(lambda: ollama.abandoned)
    await eventually(lambda: not shop.containers())
    assert [each["reason"] for each in shop.audit("session.ended")] == [reason]


async def test_widening_a_grant_leaves_its_sessions_open(shop):
    shop.grant("bob", paths=["web/"])
    session = await shop.bob.open()
    shop.grant("bob", paths=["billing/"])
    assert (await shop.bob.tool(session, "read_file", path="web/app.py")).status == 200
    assert (
        await shop.bob.tool(await shop.bob.open(), "read_file", path="billing/tax.py")
    ).status == 200


async def test_old_versions_need_history_and_show_only_its_paths(shop):
    git(shop.source, "tag", "v1")
    git(shop.source, "branch", "side")
    old = git(shop.source, "rev-parse", "HEAD")
    commit(shop.source, {"web/app.py": "NEW = 1\n"})
    await shop.alice.open(ref="side")
    for ref in ("v1", old, "main~1", "--help"):
        response = await shop.alice.request("POST", "sessions", {"repo": "shop", "ref": ref})
        assert response.refusal == (404, "ref_not_found")
    shop.grant("alice", paths=["web/"], history=True)
    session = await shop.alice.open(ref="v1")
    assert "COOKIE" in (await shop.alice.tool(session, "read_file", path="web/app.py")).body["text"]
    assert (await shop.alice.tool(session, "read_file", path="billing/tax.py")).status == 404


async def test_wrong_expired_and_revoked_tokens_are_refused_alike_and_recorded(shop):
    expired = shop.accounts.create_token("alice", days=1e-9).token
    shop.accounts.revoke_token(shop.bob.token_id)
    responses = [
        await shop.alice.request("GET", "repos", headers={"Authorization": header})
        for header in ("", "Bearer rr_wrong", f"Bearer {expired}", f"Bearer {shop.bob.token}")
    ]
    assert {each.refusal for each in responses} == {(401, "unauthenticated")}
    assert [(each["reason"], each["user"]) for each in shop.audit("signin.failed")] == [
        ("token_unknown", None),
        ("token_expired", "alice"),
        ("token_revoked", "bob"),
    ]


async def test_failed_sign_ins_are_throttled_without_locking_anyone_out(shop):
    wrong = {"Authorization": "Bearer rr_wrong"}
    responses = [await shop.bob.request("GET", "repos", headers=wrong) for _ in range(25)]
    assert [each.status for each in responses] == [401] * 20 + [429] * 5
    assert int(responses[-1].headers["Retry-After"]) > 0
    assert (await shop.alice.request("GET", "repos")).status == 200


async def test_tokens_are_stored_only_as_hashes(shop):
    stored = b"".join(path.read_bytes() for path in shop.home.root.rglob("*") if path.is_file())
    assert shop.alice.token_id.encode() in stored
    assert shop.alice.token[3:].encode() not in stored


async def test_a_token_that_is_revoked_while_a_body_arrives_runs_no_tool(shop, monkeypatch):
    session = await shop.alice.open()
    checked, recognize = asyncio.Event(), shop.app.authenticator.recognize

    async def recognize_and_tell(*arguments):
        found = await recognize(*arguments)
        checked.set()
        return found

    async def slow_body():
        yield b'{"path": '
        await checked.wait()
        await skip_ahead(monkeypatch, JUST_CHECKED_SECONDS)
        shop.accounts.revoke_token(shop.alice.token_id)
        yield b'"billing/tax.py"}'

    monkeypatch.setattr(shop.app.authenticator, "recognize", recognize_and_tell)
    path = f"sessions/{session}/tools/read_file"
    assert (await shop.alice.request("POST", path, data=slow_body())).status == 404
    assert shop.audit("tool.called") == []
