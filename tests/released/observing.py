"""What a running daemon says about its home, through its public interfaces."""

import json

from tests.daemon.accounts.browser import Browser

PATHS = (
    *("README.md", "web/app.py", "web/Vendor/lib.js", "billing/tax.py", "billing/2026.csv"),
    *("docs/[id]/résumé.md", ".env"),
)
# These move with the clock.
MOMENTS = {"created", "expires", "updated"}


def holder(deployment, token):
    client = Browser(deployment)
    send = client.send
    client.send = lambda *request: send(*request, headers={"Authorization": f"Bearer {token}"})
    return client


def with_cookies(deployment, cookies):
    browser = Browser(deployment)
    browser.cookies = dict(cookies)
    return browser


async def observe(deployment, secrets):
    """Its order counts: the log is read before the rest adds to it."""
    seen = {}
    for command in ("audit usage", "user list", "token list"):
        seen[command] = json.loads((await deployment.cli(*command.split(), "--json")).stdout)
    for name, token in secrets["tokens"].items():
        seen[f"token of {name}"] = await _view(holder(deployment, token))
    for name, cookies in secrets["cookies"].items():
        seen[f"cookie of {name}"] = await with_cookies(deployment, cookies).whoami()
    seen["people"] = await _get(holder(deployment, secrets["tokens"]["ada"]), "admin/users")
    seen["decisions"] = await _decisions(deployment)
    return _timeless(seen)


async def _view(client):
    view = {"me": await _get(client, "me")}
    if "name" in view["me"]:
        view["repos"] = [repo["name"] for repo in (await _get(client, "repos"))["repos"]]
        view["conversations"] = (await _get(client, "conversations"))["conversations"]
        view["transcripts"] = [
            await _get(client, f"conversations/{each['id']}") for each in view["conversations"]
        ]
    return view


async def _get(client, path):
    response = await client.request("GET", path)
    return response.body if response.status == 200 else {"refusal": list(response.refusal)}


async def _decisions(deployment):
    policy, decisions = await deployment.app.policy.current(), {}
    for user in deployment.store.users.all():
        access, limits = policy.access(user.principal, "shop"), policy.limits(user.principal)
        decisions[user.name] = {
            "reads": access and " ".join(filter(access.rules.permits, PATHS)),
            "history": access
            and access.history
            and " ".join(filter(access.history.permits, PATHS)),
            "limits": f"{limits.sessions} {limits.queued_questions} {limits.daily_tokens}",
        }
    return decisions


def _timeless(value):
    if isinstance(value, dict):
        return {key: _timeless(item) for key, item in value.items() if key not in MOMENTS}
    return [_timeless(item) for item in value] if isinstance(value, list) else value
