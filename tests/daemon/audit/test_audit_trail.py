import secrets
import signal

from readroom_daemon.core.errors import UnavailableError
from tests.support.repos import SHOP
from tests.support.scripted_ollama import Reply, calls


async def test_the_log_says_who_asked_what_and_which_lines_they_were_shown(shop, ollama):
    ollama.queue(calls("read_file", path="billing/tax.py", end_line=2), "It is 21%.")
    session = await shop.alice.open()
    await shop.alice.ask(session, "Which cookie is set?")
    await shop.alice.request("DELETE", f"sessions/{session}")
    trail = [record for record in shop.audit() if record.get("session") == session]
    started, asked, evidence, read, outcome, ended = trail
    assert {(each["user"], each["repo"], each["commit"]) for each in trail} == {
        ("alice", "shop", started["commit"])
    }
    assert (asked["event"], asked["question"]) == ("question.asked", "Which cookie is set?")
    assert (evidence["tool"], evidence["released"][0]["path"]) == ("evidence", "web/app.py")
    assert read["released"] == [{"path": "billing/tax.py", "start_line": 1, "end_line": 2}]
    assert (outcome["outcome"], outcome["turns"]) == ("answered", 2)
    assert ended["event"] == "session.ended"


async def test_a_marker_planted_in_a_file_appears_in_no_log(deployment, ollama):
    marker = f"marker{secrets.token_hex(6)}"
    line = f"the_planted_value = compute('{marker}')"
    deployment.stock(SHOP | {"planted.py": f"{line}\n"})
    await deployment.spawn(audit__stdout="true")
    ollama.queue(
        calls("search_code", query=marker),
        Reply(thinking=marker, tool_calls=[("read_file", {"path": marker}), (marker, {marker: 1})]),
        calls("search_code", query=f"({marker}", regex=True),
        Reply(error=f"error parsing tool call: raw='{marker}'", status=500),
        f"It is {marker}.",
    )
    alice, session = deployment.alice, await deployment.alice.open()
    answer = await alice.ask(session, f"Explain this:\n{line}\nand ```{marker}``` too")
    assert marker in answer.body["answer"]
    for path in (
        f"/{marker}",
        f"sessions/{marker}/tools/{marker}",
        f"sessions/{session}/tools/{marker}",
    ):
        await alice.request("POST", f"{path}?{marker}", {marker: marker})
    await alice.request("POST", "sessions", {"repo": marker})
    await alice.request("POST", "sessions", {"repo": "shop", "ref": marker})
    await alice.request("GET", "repos", headers={"Authorization": f"Bearer {marker}"})
    async with alice.send("GET", "/healthz", headers={"X-Long": marker * 900}) as unparsed:
        assert unparsed.status == 400
    assert deployment.containers()[0].attrs["HostConfig"]["LogConfig"]["Type"] == "none"
    await deployment.kill(signal.SIGTERM)
    logs = [deployment.log, *deployment.home.audit.iterdir()]
    text = "".join(path.read_text() for path in logs)
    assert "planted.py" in text
    assert marker not in text
    assert alice.token not in text


async def test_nothing_is_released_that_cannot_be_recorded(shop, monkeypatch, ollama):
    session = await shop.alice.open()

    async def unwritable(_):
        raise UnavailableError("audit_unavailable", "The disk is full.")

    with monkeypatch.context() as patch:
        patch.setattr(shop.app.installation.audit, "record", unwritable)
        for response in (
            await shop.alice.tool(session, "read_file", path="web/app.py"),
            await shop.alice.ask(session, "Which cookie is set?"),
            await shop.alice.request("POST", "sessions", {"repo": "shop"}),
        ):
            assert response.refusal == (503, "audit_unavailable")
    assert (ollama.requests, len(shop.containers())) == ([], 1)
    assert (await shop.alice.tool(session, "read_file", path="web/app.py")).status == 200


async def test_access_can_be_taken_away_but_not_given_while_the_log_is_unwritable(deployment):
    deployment.stock()
    deployment.installation.audit.close()
    deployment.home.audit.rename(deployment.folder / "audit")
    deployment.home.audit.write_text("in the way")
    assert (await deployment.cli("grant", "bob", "shop")).returncode == 1
    assert "bob" not in deployment.home.policy.read_text()
    for command in (("revoke", "alice", "shop"), ("user", "disable", "bob")):
        done = await deployment.cli(*command)
        assert (done.returncode, "not in the audit log" in done.stderr) == (0, True)
    assert "alice" not in deployment.home.policy.read_text()


async def test_questions_can_be_logged_as_digests_only(deployment):
    deployment.stock()
    await deployment.start(audit__questions="digest")
    await deployment.alice.ask(await deployment.alice.open(), "Which cookie?")
    (asked,) = deployment.audit("question.asked")
    assert (asked["question"], asked["digest"]["length"]) == (None, 13)


async def test_a_short_file_or_a_password_in_a_question_stays_out_of_the_log(deployment):
    settings = "db:\r\n  host: zebra\r\n  pool: 731\r\n  password: swordfish\r\n"
    deployment.stock(SHOP | {"db.yml": settings, "notes.txt": "Buy Acme\nin March\n"})
    await deployment.start()
    session = await deployment.alice.open()
    questions = {
        f"Is this right?\n{settings}": "Is this right?\n[code left out]",
        "Buy Acme\nin March\nWho wrote this?": "[code left out]\nWho wrote this?",
        "notes.txt:1:Buy Acme": "notes.txt:1:[code left out]",
        "Why does password: marlin fail?": "Why does password: [REDACTED] fail?",
    }
    for question in questions:
        await deployment.alice.ask(session, question)
    logged = [record["question"] for record in deployment.audit("question.asked")]
    assert logged == list(questions.values())
