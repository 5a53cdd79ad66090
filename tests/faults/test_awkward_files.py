"""Files as they really turn up, through the whole path from a source to a tool."""

import secrets

PASSWORD = f"Zq7{secrets.token_hex(6)}"
SETTING = f'# café\npassword = "{PASSWORD}"\nneedle = 1\n'
ENCODINGS = ("utf-8-sig", "utf-16", "latin-1")
ORDINARY = ("Dockerfile", "go.mod", ".github/ci.yml", "src/build/a.c", "secrets.py", ".env.example")


async def test_awkward_files_are_found_whole_masked_and_with_their_line_numbers(deployment):
    files = {f"{name}.py": SETTING.replace("\n", "\r\n").encode(name) for name in ENCODINGS}
    files |= dict.fromkeys(ORDINARY, "\n\nneedle\n")
    files["breaks.txt"] = "one\fstill one\u2028and still\ntwo\nneedle\n"
    files["wide.js"] = (
        f'{"x " * 300}password = "{PASSWORD}"\n\n{"y" * 5000} needle {"z" * 15_000}\n'
    )
    deployment.stock(files | {"deep.py": "pass\n" * 30_000 + "last = 1\n"})
    await deployment.start()
    alice, session = deployment.alice, await deployment.alice.open()

    hits = (await alice.tool(session, "search_code", query="needle")).body["hits"]
    assert {hit["path"]: (hit["line"], "needle" in hit["text"]) for hit in hits} == dict.fromkeys(
        files, (3, True)
    )
    assert (await alice.tool(session, "search_code", query=PASSWORD[:5])).body["total"] == 0
    for name in ENCODINGS:
        text = (await alice.tool(session, "read_file", path=f"{name}.py")).body["text"]
        assert text == SETTING.replace(PASSWORD, "[REDACTED]").rstrip()
    deep = await alice.tool(session, "read_file", path="deep.py", start_line=30_001)
    assert deep.body["text"] == "last = 1"
