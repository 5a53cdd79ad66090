"""The client commands on Windows and macOS, by imitation."""

import asyncio
import json
import subprocess
import sys

import pytest

from readroom_daemon.cli.main import CLIENT_COMMANDS, readroom
from tests.support import laptop
from tests.support.repos import commit
from tests.support.scripted_ollama import calls, prompt_of

ON_EACH = pytest.mark.parametrize("platform", ["win32", "darwin"])
ANSWER = "Le taux → 税率 ✅ is in billing/tax.py:1."


async def run_on(platform, *arguments, stdin=b"", cwd=None):
    """Returns the exit status, stdout and stderr."""
    command = [sys.executable, "-P", laptop.__file__, platform, *arguments]
    done = await asyncio.to_thread(
        subprocess.run, command, input=stdin, capture_output=True, cwd=cwd
    )
    return done.returncode, done.stdout.decode(), done.stderr.decode()


async def printed_on(platform, *arguments, **options):
    status, output, errors = await run_on(platform, *arguments, **options)
    assert status == 0, errors
    return output


@ON_EACH
def test_a_laptop_installs_only_packages_that_have_wheels_for_it(platform):
    """All but msgspec have a pure Python wheel. `scripts/check-wheels` asks the registry."""
    assert laptop.installed_on(platform) == {"chardet", "click", "msgspec", "platformdirs"}


@ON_EACH
async def test_help_and_the_version_need_no_linux(platform):
    assert "conversation" in await printed_on(platform, "--help")
    assert "--exclude" in await printed_on(platform, "grant", "--help")
    assert (await printed_on(platform, "--version")).startswith("readroom ")


@ON_EACH
async def test_every_client_command_works(shop, ollama, platform):
    commit(shop.source, {"税.txt": "rate → 税率\n"})
    ollama.queue(calls("read_file", path="税.txt"))
    ollama.default = ANSWER
    await printed_on(platform, "login", shop.url, stdin=f"{shop.alice.token}\r\n".encode())

    _, answer, steps = await run_on(platform, "ask", "shop", "What is the 税率?")
    assert answer.startswith(ANSWER), steps
    assert "→ 税.txt" in steps
    assert ANSWER in await printed_on(platform, "chat", "shop", stdin=b"What is the rate?\r\n")
    assert await printed_on(platform, "search", "shop", "税率") == "税.txt:1:rate → 税率\n"
    listed = json.loads(await printed_on(platform, "conversation", "list", "--json"))
    saved = listed["conversations"][0]["id"]
    assert ANSWER in await printed_on(platform, "conversation", "show", saved)
    await printed_on(platform, "conversation", "delete", saved)


async def test_windows_passes_a_question_on_as_it_was_typed(shop, ollama):
    await printed_on("win32", "login", shop.url, stdin=shop.alice.token.encode())
    await printed_on("win32", "ask", "shop", "Who reads $PATH in", "*.md", cwd=shop.source)
    assert "Who reads $PATH in *.md" in prompt_of(ollama.requests[0])


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig", "utf-8"])
async def test_what_powershell_pipes_arrives_as_the_same_text(shop, ollama, encoding):
    def piped(line):
        return f"{line}\r\n".encode(encoding)

    await printed_on("win32", "login", shop.url, stdin=piped(shop.alice.token))
    await printed_on("win32", "ask", "shop", "Review this", stdin=piped("+ café = 3 €"))
    await printed_on("win32", "chat", "shop", stdin=piped("Où est la taxe?"))
    asked, chatted = map(prompt_of, ollama.requests)
    assert "+ café = 3 €" in asked
    assert "Où est la taxe?" in chatted


async def test_a_piped_file_in_a_code_page_arrives_as_the_same_text(shop, ollama):
    await printed_on("win32", "login", shop.url, stdin=shop.alice.token.encode())
    await printed_on("win32", "ask", "shop", "Review this", stdin="café = 3 €".encode("cp1252"))
    await printed_on("win32", "chat", "shop", stdin="Où est la taxe?\r\n".encode("cp1252"))
    asked, chatted = map(prompt_of, ollama.requests)
    assert "café = 3 €" in asked
    assert "Où est la taxe?" in chatted


@ON_EACH
async def test_asking_about_a_folder_says_that_it_needs_linux(platform):
    assert "needs Linux" in (await run_on(platform, "ask", "--path", ".", "Why?"))[2]


@pytest.mark.parametrize(
    "name", [name for name, each in readroom.commands.items() if each not in CLIENT_COMMANDS]
)
async def test_a_server_command_says_that_it_needs_linux(name):
    status, _, errors = await run_on("win32", name)
    assert (status, errors.startswith(f"Error: `readroom {name}` needs Linux.")) == (1, True)
