"""Every command and route, in a home with 200 users and 100 repos, with an instant model.

python -m benchmarks.interfaces CORPUS
"""

import argparse
import asyncio
import random
import re
import subprocess
import time
from functools import partial
from pathlib import Path

from benchmarks.rig import READROOM, Api, Rig, milliseconds, rigged
from tests.support.scripted_ollama import ScriptedOllama

USERS, REPOS, QUESTIONS = 200, 100, 30
ADMIN_PAGES = ("health", "activity", "repos", "users", "audit", "audit/verification", "usage")
QUESTION = "How is the configuration loaded?"


def populate(rig: Rig, source: Path) -> None:
    tables = [f'[repos.repo{number}]\nsource = "{source}"' for number in range(REPOS)]
    for number in range(USERS):
        rig.accounts.add_user(f"user{number}", "member")
        rig.accounts.create_token(f"user{number}")
        repos = [f"repo{each % REPOS}" for each in range(number, number + 10)]
        tables.append(f'[[grants]]\nto = ["user{number}"]\nrepos = {repos}\nexclude = ["legal/"]')
    rig.home.policy.write_text("\n\n".join([rig.home.policy.read_text(), *tables, ""]))


def draw_questions(corpus: Path) -> list[str]:
    rng = random.Random(0)
    files = rng.sample(sorted(corpus.rglob("*.py")), QUESTIONS * 2)
    text = " ".join(path.read_text(errors="replace") for path in files)
    phrases = rng.sample(re.findall(r"\b(?:[a-z]{2,} ){3,9}[a-z]{3,}\b", text), QUESTIONS)
    return [f"Where does the code {phrase}?" for phrase in phrases]


def time_routes(api: Api, admin: Api, corpus: Path) -> None:
    with api.session("corpus") as session:
        api.ask(session, QUESTION)
        calls: dict[str, dict[str, str]] = {
            "list_files": {},
            "outline": {"symbol": "Config"},
            "history": {"path": "README.rst"},
        }
        for tool, arguments in calls.items():
            report(tool, milliseconds(partial(api.tool, session, tool, **arguments), 15))
    times = []
    for question in draw_questions(corpus):
        with api.session("corpus") as session:
            time.sleep(1.5)  # The next spare starts meanwhile, as it would while someone types.
            times.append(milliseconds(partial(api.ask, session, question)))
    report("a session's first question, median", sorted(times)[len(times) // 2])
    report("a session's first question, worst", max(times))
    for path in ("me", "repos", "repos/corpus/branches", "conversations", "openapi.json"):
        report(f"GET {path}", milliseconds(partial(api.call, "GET", path), 15))
    for path in ("me/tokens", "me/audit", *(f"admin/{page}" for page in ADMIN_PAGES)):
        report(f"GET {path}", milliseconds(partial(admin.call, "GET", path), 5))


def time_commands(rig: Rig, api: Api, corpus: Path, ollama: str) -> None:
    environment = rig.environment(url=f"http://127.0.0.1:{rig.port}", token=api.token)
    environment |= {"OLLAMA_HOST": ollama, "XDG_CACHE_HOME": str(rig.home.root.parent / "cache")}
    for command in (
        ["--help"],
        ["init"],
        ["user", "list"],
        ["token", "create", "user1"],
        ["repo", "list"],
        ["grant", "user1", "corpus"],
        ["policy", "check"],
        ["policy", "explain", "user1", "repo1", "a.py"],
        ["audit", "show"],
        ["audit", "verify"],
        ["search", "corpus", "settings"],
        ["search", "corpus", "--ranked", QUESTION],
        ["ask", "corpus", QUESTION],
        ["ask", "--path", str(corpus), QUESTION],
    ):
        run = partial(subprocess.run, [READROOM, *command], env=environment, capture_output=True)
        times = []
        for _ in range(5):
            times.append(milliseconds(partial(run, check=True)))
            time.sleep(1)
        report(f"readroom {' '.join(command[:3])[:40]}", sorted(times)[2])


def report(name: str, elapsed: float) -> None:
    print(f"{name:<52}{elapsed:9.1f} ms")


def measure(corpus: Path, ollama: str) -> None:
    with rigged() as rig:
        bare = rig.add_repo("corpus", corpus)
        api = rig.add_user("reader")
        rig.policy.grant("reader", "corpus", (), (), history=True)
        admin = rig.add_user("admin")
        rig.accounts.set_role("admin", "admin")
        populate(rig, bare)
        with rig.serving(ollama):
            time_routes(api, admin, corpus)
            time_commands(rig, api, corpus, ollama)


async def run(corpus: Path) -> None:
    async with ScriptedOllama() as model:
        await asyncio.to_thread(measure, corpus, model.url)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="A Python project with a README.rst")
    asyncio.run(run(parser.parse_args().corpus))
