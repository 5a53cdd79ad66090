import pytest_asyncio

from tests.support.deployment import Deployment
from tests.support.scripted_ollama import ScriptedOllama
from tests.web.browsing import Visitor, chromium


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def browser():
    async with chromium() as running:
        yield running


@pytest_asyncio.fixture(loop_scope="module")
async def site(tmp_path, monkeypatch):
    """As `shop`, on the browser's event loop. Its model is `site.ollama`."""
    async with ScriptedOllama() as ollama, Deployment(tmp_path, monkeypatch, ollama.url) as made:
        made.ollama = ollama
        made.stock()
        await made.start()
        yield made


@pytest_asyncio.fixture(loop_scope="module")
async def visitor(browser, site):
    options = {
        "viewport": {"width": 1440, "height": 900},
        "permissions": ["clipboard-read", "clipboard-write"],
    }
    async with await browser.new_context(**options) as context:
        made = Visitor(context, site.url)
        yield made
        assert made.faults == []
