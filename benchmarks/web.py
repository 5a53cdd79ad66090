"""Times every page of the web app in real Chromium, for a small team and for a large one.

    python -m benchmarks.web FILE [--runs 9] [--screenshots FOLDER]

FILE's lines are repeated or cut to make the long file. Each page is a new tab, with a new sandbox
and a warm browser cache. The clock runs from the navigation, or the click, to the painted frame.
"""

import argparse
import asyncio
import shutil
import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

from playwright.sync_api import Browser, BrowserContext, Page, sync_playwright

from benchmarks.rig import Api, Rig, rigged
from readroom_daemon.cli.output import print_table
from tests.support.scripted_ollama import ScriptedOllama


@dataclass(frozen=True)
class Team:
    users: int
    repos: int
    """Everyone may read them all."""
    files: int
    """In one folder."""
    lines: int
    questions: int
    """In one conversation."""


TEAMS = {"small": Team(5, 2, 20, 200, 2), "large": Team(200, 100, 5_000, 10_000, 200)}
MARKER = "last_line_of_the_file"
ANSWER = (
    "It is set in **two** places, first in `file_1.py:1`:\n\n```python\nvalue = compute(1)\n```\n\n"
    "- The default is `1`.\n- A caller may change it."
)
OVERSIGHT = {
    "status": ".cards",
    "repos": ".data",
    "users": ".data",
    "audit": ".page:has(.verdict) .record",
    "usage": ".chart",
}

# For each selector, the time of the first painted frame that has it.
PAINTED = """async ([selectors, clicked]) => {
    const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    const started = clicked ? performance.now() : 0;
    const control = clicked && document.querySelector(clicked);
    if (control?.type === "search") control.dispatchEvent(new Event("input", { bubbles: true }));
    else control?.click();
    return Promise.all(selectors.map(async (selector) => {
        while (!document.querySelector(selector)) await frame();
        await frame();
        return performance.now() - started;
    }));
}"""

Moment = tuple[str, float]


def stock(rig: Rig, team: Team, source: Path) -> tuple[Api, str]:
    """Gives an admin, and the id of their long conversation."""
    (folder := rig.home.root.parent / "files").mkdir()
    for number in range(team.files):
        (folder / f"file_{number}.py").write_text(f"value = compute({number})\n")
    lines = islice(cycle(source.read_text().splitlines()), team.lines - 1)
    (folder / source.name).write_text("\n".join([*lines, MARKER]))
    bare, api = rig.add_repo("main", folder), rig.add_user("reader")
    rig.accounts.set_role("reader", "admin")
    users = [f"user{number}" for number in range(1, team.users)]
    for name in users:
        rig.accounts.add_user(name, "member")
    repos = [f"repo{number}" for number in range(1, team.repos)]
    with rig.home.policy.open("a") as policy:
        policy.writelines(f"\n[repos.{name}]\nsource = '{bare}'\n" for name in repos)
        policy.write(f"\n[[grants]]\nto = {['reader', *users]}\nrepos = {['main', *repos]}\n")
    session = api.call("POST", "sessions", {"repo": "main"})
    for number in range(team.questions):
        api.ask(session["id"], f"How is value {number} computed?")
    api.close(session["id"])
    return api, session["conversation"]


def painted(page: Page, shown: dict[str, str], clicked: str | None = None) -> Iterator[Moment]:
    """`shown` has a selector for each moment's name."""
    return zip(shown, page.evaluate(PAINTED, [list(shown.values()), clicked]), strict=True)


@dataclass(frozen=True)
class Tour:
    url: str
    stranger: BrowserContext
    reader: BrowserContext
    conversation: str

    def moments(self) -> Iterator[tuple[Page, list[Moment]]]:
        """Each step's page, which stays as it is until the next step is asked for."""
        yield from self._visit(self.stranger, "", {"Sign-in": ".doorway form"})
        ready = {"Ask": ".composer", "Ask, with its session": ".version code"}
        for page, moments in self._visit(self.reader, "#/ask?repo=main", ready):
            yield page, moments
            yield from self._read_code(page)
        last = {
            "Conversation": ".exchange",
            "Its last answer, formatted": ".exchange:last-child pre",
        }
        yield from self._visit(self.reader, f"#/c/{self.conversation}", last)
        yield from self._visit(self.reader, "#/account", {"Account": ".record"})
        for name, selector in OVERSIGHT.items():
            yield from self._visit(self.reader, f"#/admin/{name}", {f"Admin: {name}": selector})

    def _visit(
        self, context: BrowserContext, fragment: str, shown: dict[str, str]
    ) -> Iterator[tuple[Page, list[Moment]]]:
        with context.new_page() as page:
            page.goto(f"{self.url}/{fragment}", wait_until="commit")
            yield page, list(painted(page, shown))

    def _read_code(self, page: Page) -> Iterator[tuple[Page, list[Moment]]]:
        yield page, list(painted(page, {"Tree": ".browser a"}, "[aria-label='Browse files']"))
        page.get_by_role("button", name="Search code").click()
        page.get_by_role("searchbox").evaluate("(box) => { box.value = 'compute'; }")
        search = {"Search, with a hit in every file": ".hits a"}
        yield page, list(painted(page, search, "input[type=search]"))
        page.get_by_role("searchbox").fill(MARKER)
        page.locator(".hits a", has_text=MARKER).wait_for()
        file = {"File, at its last line": ".band:not([hidden])", "Its colours there": ".text span"}
        yield page, list(painted(page, file, ".hits a"))


def measure(
    browser: Browser, size: str, model_url: str, options: argparse.Namespace
) -> dict[str, list[float]]:
    times: dict[str, list[float]] = {}
    with rigged() as rig, rig.serving(model_url):
        api, conversation = stock(rig, TEAMS[size], options.file)
        url = f"http://127.0.0.1:{rig.port}"
        stranger, reader = (
            browser.new_context(viewport={"width": 1440, "height": 900}) for _ in "ab"
        )
        reader.request.post(f"{url}/auth/token", data={"token": api.token}, headers={"Origin": url})
        tour = Tour(url, stranger, reader, conversation)
        for step, (page, _) in enumerate(tour.moments()):  # This run only warms the caches.
            if options.screenshots:
                page.screenshot(path=options.screenshots / f"{size}-{step}.png")
        for _ in range(options.runs):
            for _page, moments in tour.moments():
                for name, milliseconds in moments:
                    times.setdefault(name, []).append(milliseconds)
    return times


def report(model_url: str, options: argparse.Namespace) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        small, large = (measure(browser, size, model_url, options) for size in TEAMS)
    rows = [
        (
            name,
            *(round(of(team[name])) for team in (small, large) for of in (statistics.median, max)),
        )
        for name in small
    ]
    print_table(("PAGE", "SMALL: MEDIAN MS", "WORST", "LARGE: MEDIAN MS", "WORST"), rows)


async def main(options: argparse.Namespace) -> None:
    async with ScriptedOllama(default=ANSWER) as model:
        await asyncio.to_thread(report, model.url, options)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="source code in a language that Pygments knows")
    parser.add_argument("--runs", type=int, default=9)
    parser.add_argument("--screenshots", type=Path, help="a folder for a picture of each page")
    asyncio.run(main(parser.parse_args()))
