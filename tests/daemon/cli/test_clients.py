"""The client commands, against a running daemon."""

import json
import stat

from tests.support.deployment import eventually
from tests.support.repos import SHOP, commit, write_files
from tests.support.scripted_ollama import calls, prompt_of

QUESTION = "What is COOKIE_NAME?"


async def test_login_then_ask_prints_steps_an_answer_and_its_sources(shop, ollama):
    assert "readroom login" in (await shop.cli("ask", "shop", QUESTION)).stderr
    assert "token" in (await shop.cli("login", shop.url, stdin="rr_wrong")).stderr
    assert (await shop.cli("login", shop.url, stdin=f"{shop.alice.token}\r\n")).returncode == 0
    (saved,) = (shop.folder / "config").rglob("*.json")
    assert stat.S_IMODE(saved.stat().st_mode) == 0o600
    ollama.queue(calls("list_files"), "See web/app.py:1 \x1b[2J and web/app.py:90.")
    done = await shop.cli("ask", "shop", QUESTION)
    assert done.stdout.splitlines() == [
        "See web/app.py:1 \\x1b[2J and web/app.py:90.",
        "",
        "Sources:",
        "  web/app.py:1",
        "  web/app.py:90  unverified: the model was not shown this",
    ]
    assert "list_files" in done.stderr
    await eventually(lambda: not shop.containers())


async def test_a_saved_token_is_not_sent_to_another_url(shop, monkeypatch):
    await shop.cli("login", shop.url, stdin=shop.alice.token)
    monkeypatch.setenv("READROOM_URL", shop.url.replace("127.0.0.1", "localhost"))
    assert "not logged in" in (await shop.cli("search", "shop", "x")).stderr


async def test_chat_remembers_and_can_be_resumed(shop, ollama):
    ollama.queue("The first reply.", "The second reply.")
    done = await shop.cli("chat", "shop", user=shop.alice, stdin=f"{QUESTION}\n\nWho sets it?\n")
    assert "The second reply." in done.stdout
    listed = await shop.cli("conversation", "list", "--json", user=shop.alice)
    (saved,) = json.loads(listed.stdout)["conversations"]
    await shop.cli("chat", "--resume", saved["id"], user=shop.alice, stdin="Anything else?\n")
    assert "The second reply." in prompt_of(ollama.requests[2])
    shown = await shop.cli("conversation", "show", saved["id"], user=shop.alice)
    assert "> Anything else?" in shown.stdout


async def test_search_is_exact_or_ranked(shop):
    exact = await shop.cli("search", "shop", "tax_r.te", "--regex", "-n", "1", user=shop.alice)
    assert exact.stdout == "billing/tax.py:1:TAX_RATE = 0.21\n"
    assert "--offset 1" in exact.stderr
    past = await shop.cli("search", "shop", "tax_rate", "--offset", "9", user=shop.alice)
    assert "past the 2 matching lines" in past.stderr
    ranked = await shop.cli("search", "shop", "--ranked", "adding taxes", "--json", user=shop.alice)
    assert json.loads(ranked.stdout)["hits"][0]["path"] == "billing/tax.py"


async def test_a_client_says_when_no_daemon_answers(shop):
    await shop.stop()
    done = await shop.cli("ask", "shop", QUESTION, user=shop.alice)
    assert (done.returncode, "readroom serve" in done.stderr) == (1, True)


async def test_a_client_gives_the_status_of_another_programs_reply(deployment, ollama):
    assert "status 404" in (await deployment.cli("login", ollama.url, stdin="rr_any")).stderr


async def test_ask_path_reads_a_working_tree_with_no_set_up(deployment, ollama, monkeypatch):
    monkeypatch.setenv("READROOM_HOME", str(deployment.folder / "never-made"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(deployment.folder / "cache"))
    commit(tree := deployment.folder / "tree", SHOP)
    write_files(tree, {"web/app.py": 'COOKIE_NAME = "uncommitted"\n'})
    done = await deployment.cli("ask", "--path", tree, QUESTION, "--json")
    assert json.loads(done.stdout)["citations"][0]["path"] == "web/app.py"
    assert "uncommitted" in prompt_of(ollama.requests[0])
    assert not (deployment.folder / "never-made").exists()
