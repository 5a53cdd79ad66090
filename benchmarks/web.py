"""Measures how long a 10,000-line file takes to open in the web app, in real Chromium.

    python -m benchmarks.web FILE [--runs 9]

FILE's lines are repeated or cut to make up the number. Each run is a new page, with a new sandbox.
The clock starts at the click on a search hit near the file's end, the slowest place to open.
"""

import argparse
import asyncio
import logging
import shutil
import statistics
import tempfile
from itertools import cycle, islice
from pathlib import Path

import structlog
from playwright.async_api import BrowserContext, async_playwright

from readroom_daemon.administration import Actor
from readroom_daemon.api.server import listening
from readroom_daemon.cli.output import print_table
from readroom_daemon.home import Home
from readroom_daemon.installation import initialize, opened
from readroom_daemon.service.wiring import running_service
from readroom_daemon.settings import ServerSettings, Settings
from readroom_policies.policy import Repo

LINES = 10_000
MARKER = "last_line_of_the_file"

# Each moment is taken after the frame that shows it has been painted.
TIMED_CLICK = """async (hit, total) => {
    const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    const shows = (selector) => () => document.querySelector(selector);
    const lines = () => [...document.querySelectorAll(".numbers")]
        .reduce((sum, block) => sum + block.textContent.split("\\n").length, 0);
    const when = async (reached) => {
        while (!reached()) await frame();
        await frame();
        return performance.now() - started;
    };
    const started = performance.now();
    hit.click();
    const moments = [shows(".band:not([hidden])"), () => lines() === total, shows(".text span")];
    return Promise.all(moments.map(when));
}"""
MOMENTS = ("Text, at the marked line", "All the text", "Colours at the marked line")


async def open_once(context: BrowserContext, url: str) -> list[float]:
    async with await context.new_page() as page:
        await page.goto(url)
        await page.get_by_role("button", name="Search code").click()
        await page.get_by_role("searchbox").fill(MARKER)
        moments: list[float] = await page.locator(".hits a").evaluate(TIMED_CLICK, LINES)
        return moments


async def measure(folder: Path, runs: int) -> list[list[float]]:
    home = Home(folder / "home")
    initialize(home)
    with opened(home, Settings(server=ServerSettings(listen="127.0.0.1:0"))) as installation:
        admin = installation.administration(Actor(os_user="benchmark"), print)
        admin.add_user("reader", "member")
        admin.add_repo("long", Repo(source=str(folder / "repo")))
        admin.grant("reader", "long", [], [], history=False)
        async with (
            running_service(installation) as service,
            listening(service) as port,
            async_playwright() as playwright,
        ):
            browser = await playwright.chromium.launch(executable_path=shutil.which("chromium"))
            context = await browser.new_context(viewport={"width": 1440, "height": 900})
            url = f"http://127.0.0.1:{port}"
            await context.request.post(f"{url}/auth/invite", data={"code": admin.invite("reader")})
            return [await open_once(context, url) for _ in range(runs)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="source code in a language that Pygments knows")
    parser.add_argument("--runs", type=int, default=9)
    options = parser.parse_args()
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger(logging.ERROR))
    lines = islice(cycle(options.file.read_text().splitlines()), LINES - 1)
    with tempfile.TemporaryDirectory() as folder:
        (repo := Path(folder, "repo")).mkdir()
        (repo / options.file.name).write_text("\n".join([*lines, MARKER]))
        samples = asyncio.run(measure(Path(folder), options.runs))
    rows = [
        (moment, round(statistics.median(times)), round(max(times)))
        for moment, times in zip(MOMENTS, zip(*samples, strict=True), strict=True)
    ]
    print_table(("MOMENT", "MEDIAN MS", "WORST MS"), rows)


if __name__ == "__main__":
    main()
