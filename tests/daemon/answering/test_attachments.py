import asyncio
import json
import os
import subprocess

import pytest

from readroom_daemon.conversations.attachments import Attachment, fitted
from tests.support.deployment import READROOM
from tests.support.scripted_ollama import prompt_of

DIFF = "--- a/billing/tax.py\n+++ b/billing/tax.py\n-TAX_RATE = 0.21\n+TAX_RATE = unreleased_é\n"


async def ask(shop, session, *texts):
    attachments = [{"name": f"unreleased-{n}.diff", "text": text} for n, text in enumerate(texts)]
    body = {"question": "Review this", "attachments": attachments}
    return await shop.alice.request("POST", f"sessions/{session}/questions", body)


async def piped(shop, content, *arguments):
    login = os.environ | {"READROOM_URL": shop.url, "READROOM_TOKEN": shop.alice.token}
    command = [*READROOM, "ask", *map(str, arguments or ["shop"]), "Review this"]
    return await asyncio.to_thread(
        subprocess.run, command, env=login, input=content, capture_output=True
    )


async def test_an_attachment_reaches_the_model_and_its_follow_ups_but_no_log(shop, ollama, capfd):
    session = (await shop.alice.request("POST", "sessions", {"repo": "shop"})).body
    assert (await ask(shop, session["id"], DIFF)).body["notices"] == []
    await shop.alice.request("DELETE", f"sessions/{session['id']}")
    resumed = await shop.alice.open(None, conversation=session["conversation"])
    await shop.alice.ask(resumed, "And its second line?")
    assert [prompt_of(request).count(DIFF) for request in ollama.requests] == [1, 1]
    first, second = shop.audit("question.asked")
    assert [digest["length"] for digest in first["attachments"]] == [len(DIFF)]
    assert (first["question"], "attachments" in second) == ("Review this", False)
    assert "unreleased" not in json.dumps(shop.audit()) + "".join(capfd.readouterr())


async def test_both_user_and_model_are_told_of_a_cut(shop, ollama):
    session = await shop.alice.open()
    answer = await ask(shop, session, DIFF * 5000, "A short one.")
    (again,) = (await shop.alice.ask(session, "And?")).body["notices"]
    assert again["code"] == "attachment_cut"
    (notice,) = answer.body["notices"]
    assert (notice["code"], "unreleased-0.diff" in notice["message"]) == ("attachment_cut", True)
    assert "[The rest is cut" in prompt_of(ollama.requests[0])
    assert "A short one.\n[End of" in prompt_of(ollama.requests[0])


async def test_too_many_attachments_are_refused(shop):
    refused = await ask(shop, await shop.alice.open(), *"x" * 21)
    assert refused.refusal == (400, "invalid_request")


@pytest.mark.parametrize("room", [-5, 0, 30, 500, 1000, 5000])
def test_attachments_share_the_room(room):
    whole = [Attachment("a", "é" * 2000), Attachment("b", "x" * 10), Attachment("c", "y" * 900)]
    kept = fitted(whole, room)
    assert min(room, 4910) - 5 <= sum(each.size for each in kept) <= max(room, 0)
    assert (kept[1] == whole[1]) == (room >= 30)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
async def test_piped_input_is_attached(shop, ollama, encoding):
    asked = await piped(shop, DIFF.replace("\n", "\r\n").encode(encoding))
    assert asked.returncode == 0, asked.stderr
    assert f"piped input]\n{DIFF}" in prompt_of(ollama.requests[0])


async def test_piped_input_is_attached_with_no_daemon_too(shop, ollama, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    asked = await piped(shop, DIFF.encode(), "--path", shop.source)
    assert asked.returncode == 0, asked.stderr
    assert DIFF in prompt_of(ollama.requests[0])


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"\x7fELF\x02\x01\0\0", b"is not text"), (b"x" * 500_001, b"over 500,000")],
    ids=["binary", "long"],
)
async def test_piped_input_that_cannot_be_attached_is_refused(shop, ollama, content, cause):
    assert cause in (await piped(shop, content)).stderr
    assert ollama.requests == []
