import asyncio
import json
import re

import pytest

from readroom_daemon.audit.actions import Actor
from readroom_daemon.server.routes import ROUTES
from tests.support.scripted_ollama import Reply

BODIES = {
    "role": {"role": "admin"},
    "standing": {"disabled": True},
    "users": {"name": "dave"},
    "invites": {"name": "dave"},
}

ADMIN_ROUTES = [route for route in ROUTES if "/admin/" in route.path]


@pytest.fixture
def root(shop):
    return shop.add_user("root", "admin")


async def shown(user, page):
    response = await user.request("GET", f"admin/{page}")
    assert response.status == 200, response.body
    return response.body


async def test_a_member_may_use_no_route_and_an_auditor_changes_nothing(shop):
    auditor = shop.add_user("carol", "auditor")
    changes = len(shop.audit("admin.acted"))

    for route in ADMIN_ROUTES:
        path = route.path.format(name="bob", repo="shop")
        body = BODIES.get(path.rpartition("/")[2])
        assert (await shop.alice.request(route.method, path, body)).refusal == (
            403,
            "role_required",
        )
        status = (await auditor.request(route.method, path, body)).status
        assert status == (200 if route.method == "GET" else 403), path

    assert len(shop.audit("admin.acted")) == changes


async def test_an_admin_sees_who_asks_but_no_code_or_answer(shop, root, ollama):
    ending = asyncio.Event()
    ollama.queue(Reply("A fifth, roughly.", hold=ending))
    asking = asyncio.create_task(shop.alice.ask(await shop.alice.open(), "What is the TAX_RATE?"))
    await ollama.until(lambda: ollama.active)
    activity = await shown(root, "activity")
    ending.set()
    await asking

    assert [entry["user"] for entry in activity["queue"]["running"]] == ["alice"]
    assert [(each["repo"], each["asking"]) for each in activity["sessions"]] == [("shop", True)]
    (row,) = (await shown(root, "usage?since=1d"))["usage"]
    assert (row["user"], row["questions"]) == ("alice", 1)
    (record,) = (await shown(root, "audit?user=alice&path=billing&since=1h"))["records"]
    assert record["tool"] == "evidence"
    assert (await root.request("GET", "admin/audit?since=soon")).refusal == (400, "invalid_time")
    pages = [(await root.request("GET", r.path)).body for r in ADMIN_ROUTES if r.method == "GET"]
    assert not re.search(r"A fifth|= 0\.21", json.dumps(pages))


async def test_health_names_a_missing_model_and_a_rejected_policy(shop, root, ollama):
    assert all(check["ok"] for check in (await shown(root, "health")).values())

    ollama.models.clear()
    shop.extend_policy("[[grants")
    health = await shown(root, "health")

    assert [name for name, check in health.items() if not check["ok"]] == ["model", "policy"]
    assert "policy.toml, line" in health["policy"]["detail"]


async def test_the_users_list_says_who_reads_what_and_why(shop, root):
    shop.extend_policy('[groups]\nfront = ["bob"]')
    shop.grant("group:front", paths=["web/"], exclude=["*.sql"])

    reads = {user["name"]: user["reads"] for user in (await shown(root, "users"))["users"]}

    assert reads["root"] == []
    assert reads["bob"] == [
        {"repo": "shop", "paths": ["web/"], "exclude": ["*.sql"], "history": False}
        | {"through": ["group:front"]}
    ]


async def test_an_admin_invites_newcomers_only_and_can_withdraw_the_invite(shop, root):
    await root.request("POST", "admin/users", {"name": "carol"})
    link = (await root.request("POST", "admin/users/carol/invites")).body["link"]
    await root.request("DELETE", "admin/users/Carol/invites")

    used = await root.request("POST", "/auth/invite", {"code": link.partition("#invite=")[2]})

    assert used.status == 401
    assert (await root.request("POST", "admin/users/alice/invites")).status == 403
    commands = [each["command"] for each in shop.audit("admin.acted") if each["user"] == "root"]
    assert commands == ["user add", "user invite", "token revoke"]


async def test_an_admin_changes_others_but_cannot_lock_themselves_out(shop, root):
    await root.request("PUT", "admin/users/bob/role", {"role": "auditor"})
    await root.request("PUT", "admin/users/alice/standing", {"disabled": True})

    assert (await shop.bob.request("GET", "me")).body["role"] == "auditor"
    assert (await shop.alice.request("GET", "me")).status == 401
    for part, body in (("role", {"role": "member"}), ("standing", {"disabled": True})):
        refused = await root.request("PUT", f"admin/users/ROOT/{part}", body)
        assert refused.refusal == (409, "own_account")


async def test_a_local_repo_has_no_sync(shop, root):
    (repo,) = (await shown(root, "repos"))["repos"]

    assert (repo["name"], repo["sync"], repo["builds"]) == ("shop", None, [])
    assert (await root.request("POST", "admin/repos/shop/sync")).refusal == (400, "not_mirrored")
    assert (await root.request("POST", "admin/repos/gone/sync")).refusal == (404, "repo_not_found")


async def test_an_invite_that_an_admin_kept_ends_once_its_user_has_a_token(deployment):
    for name in ("root", "dana"):
        deployment.accounts.add_user(name, "member")
    kept = deployment.installation.account_editor(Actor("root"), print).invite("dana")
    operators = deployment.accounts.invite("dana")
    deployment.accounts.create_token("dana")
    assert deployment.store.tokens.recognize(kept, "invite").reason == "token_revoked"
    assert deployment.store.tokens.recognize(operators, "invite").name == "dana"
