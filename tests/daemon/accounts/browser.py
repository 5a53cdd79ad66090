"""As much of a browser as signing in needs: it keeps cookies and states its origin."""

from dataclasses import dataclass

from tests.support.deployment import User


@dataclass
class Visit:
    status: int
    location: str | None
    cookies: object


class Browser(User):
    def __init__(self, deployment, origin=None):
        self._deployment = deployment
        self.origin = origin or deployment.url
        self.cookies = {}

    def send(self, method, path, body=None, headers=(), **options):
        path = path if path.startswith("/") else f"/api/v1/{path}"
        own = {"Cookie": "; ".join(f"{name}={value}" for name, value in self.cookies.items())}
        if method != "GET" and self.origin:
            own["Origin"] = self.origin
        return self._deployment.http.request(
            method, self._deployment.url + path, json=body, headers=own | dict(headers), **options
        )

    async def visit(self, path, body=None, **options):
        method = "GET" if body is None else "POST"
        async with self.send(method, path, body, allow_redirects=False, **options) as response:
            self.cookies |= {name: morsel.value for name, morsel in response.cookies.items()}
            self.cookies = {name: value for name, value in self.cookies.items() if value}
            return Visit(response.status, response.headers.get("Location"), response.cookies)

    async def whoami(self):
        return (await self.request("GET", "me")).body.get("name")


async def signed_in(deployment, user):
    browser = Browser(deployment)
    assert (await browser.visit("/auth/token", {"token": user.token})).status == 204
    return browser


def failures(deployment):
    records = deployment.audit("signin.failed")
    return [(each["credential"], each["reason"], each["user"]) for each in records]


def stored_bytes(deployment):
    files = [path for path in deployment.home.root.rglob("*") if path.is_file()]
    return b"".join(path.read_bytes() for path in files)
