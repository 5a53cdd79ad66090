"""Left-out files, links and decomposed names, from a real source to every interface."""

from unicodedata import normalize

import pytest

from tests.support.repos import SHOP, commit, git
from tests.support.scripted_ollama import calls

PRIVATE, PNG = normalize("NFD", "données"), b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1"
FILES = {
    "assets/logo.png": PNG,
    "db/dump.sql": "x" * 2000,
    "base/limits.py": "cpu: 2\npassword: correcthorse\n",
    "base/own.yaml": "cpu: 2\npassword: correcthorse\n",
    f"{PRIVATE}/plan.txt": "cpu: 9\n",
    f"{PRIVATE}/chart.png": PNG,
}
LINKS = {
    "prod/back.py": "../base/own.yaml",
    "prod/limits.yaml": "../base/limits.py",
    "prod/plan": f"../{PRIVATE}/plan.txt",
}


@pytest.fixture
async def mixed(deployment):
    deployment.stock(SHOP | FILES)
    for folder in ("prod", "vendor/lib"):
        (deployment.source / folder).mkdir(parents=True)
    for link, target in LINKS.items():
        (deployment.source / link).symlink_to(target)
    head = git(deployment.source, "rev-parse", "HEAD")
    git(deployment.source, "update-index", "--add", "--cacheinfo", f"160000,{head},vendor/lib")
    commit(deployment.source, {})
    deployment.grant("bob", exclude=["données/"])
    await deployment.start(limits__file_bytes=1000)
    return deployment


async def test_left_out_files_are_named_and_audited_and_denied_ones_are_not(mixed):
    session = await mixed.bob.open()
    listed = (await mixed.bob.tool(session, "list_files", path="**")).body["entries"]
    assert {each["path"]: each["left_out"] for each in listed if "left_out" in each} == {
        "assets/logo.png": "binary",
        "db/dump.sql": "too_large",
        "prod/plan": "link",
        "vendor/lib": "submodule",
    }
    found = (await mixed.bob.tool(session, "search_code", query="chart")).body
    assert (found["total"], found["left_out"]["total"]) == (0, 4)
    for path in ("chart.png", "tax.py"):
        assert (await mixed.bob.tool(session, "read_file", path=path)).status == 404
    *_, denied, offered = records = mixed.audit("tool.called")
    assert (denied.get("listed"), offered["listed"]) == (None, ["billing/tax.py"])
    assert "donn" not in str([listed, found, records])


async def test_a_link_is_masked_by_both_names_and_follows_its_target(mixed):
    async def read(path):
        session = await mixed.alice.open()
        reply = await mixed.alice.tool(session, "read_file", path=path)
        await mixed.alice.request("DELETE", f"sessions/{session}")
        return reply.body.get("text") or reply.body["error"]["message"]

    assert "correcthorse" in await read("base/limits.py")  # In Python, that is a type.
    for link in ("prod/limits.yaml", "prod/back.py"):
        assert await read(link) == "cpu: 2\npassword: [REDACTED]"
    commit(mixed.source, {"base/limits.py": "cpu: 4\n", f"{PRIVATE}/plan.txt": "x" * 2000})
    assert await read("prod/limits.yaml") == "cpu: 4"
    assert "size limit" in await read("prod/plan")
    assert "size limit" in await read("données/plan.txt")
    assert "binary" in await read("assets/logo.png")


async def test_the_model_is_told_and_may_cite_context_and_decomposed_names(mixed, ollama):
    ollama.queue(
        calls("search_code", query="cpu: 9", context=1, exclude=["prod"]),
        calls("search_code", query="def add_tax", context=1, path="billing"),
        "See données/plan.txt:1 and billing/tax.py:5.",
    )
    answer = (await mixed.alice.ask(await mixed.alice.open(), "What is in logo.png?")).body
    messages = [each["content"] for each in ollama.requests[-1]["messages"]]
    assert "assets/logo.png (a binary file)" in messages[1]
    assert "vendor/lib (a submodule" in messages[-3]
    assert messages[-1].endswith("3-\n4: def add_tax(net):\n5-     return net * (1 + TAX_RATE)")
    assert [(each["path"], each["verified"]) for each in answer["citations"]] == [
        (f"{PRIVATE}/plan.txt", True),
        ("billing/tax.py", True),
    ]


async def test_the_command_line_searches_with_every_option_and_says_what_it_skipped(mixed):
    options = ("--regex", "-U", "-C", 1, "--language", "py", "--exclude", "web", "--exclude", "db")
    found = await mixed.cli("search", "shop", r"net\):\s+return", *options, user=mixed.alice)
    assert [line[:17] for line in found.stdout.splitlines()] == [
        f"billing/tax.py{each}" for each in ("-3-", ":4:", ":5:")
    ]
    none = await mixed.cli("search", "shop", "--ranked", "zzz", "--path", "assets", user=mixed.bob)
    assert "assets/logo.png (a binary file)" in none.stderr
