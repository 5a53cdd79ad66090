import re
import secrets
import textwrap

import pytest

from readroom_daemon.audit.questions.loggable import LEFT_OUT, loggable
from tests.policies.spellings import spellings, survives

CODE = "total = sum(item.price * item.count for item in basket.items)"


@pytest.mark.parametrize(
    ("question", "logged"),
    [
        ("Where is basket.items set?", "Where is basket.items set?"),
        ("Why?\n```py\nx = 1\n```\nThanks", f"Why?\n{LEFT_OUT}\nThanks"),
        ("Why?\n~~~\nnever closed", f"Why?\n{LEFT_OUT}"),
        (f"Why?\r\n    {CODE}\r\nThanks", f"Why?\n    {LEFT_OUT}\nThanks"),
        (f"> 12: {CODE}", f"> 12: {LEFT_OUT}"),
        (f"Is {CODE[:-1]} slow?", f"Is {LEFT_OUT} slow?"),
        ("Is `item.price * item.count for` odd?", f"Is `{LEFT_OUT}` odd?"),
        (f"{CODE}\n" * 50 + "Why?", f"{LEFT_OUT}\nWhy?"),
        ("why " * 500, "why " * 250),
    ],
    ids=range(9),
)
async def test_a_logged_question_leaves_pasted_code_out(question, logged):
    async def recognize(texts):
        return [text in CODE for text in texts]

    assert await loggable(question, recognize) == logged


async def test_a_logged_question_has_its_secrets_masked():
    async def recognize(texts):
        return [False] * len(texts)

    password = f"Zq7{secrets.token_hex(6)}"
    logged = await loggable(f'Why does password = "{password}" fail?', recognize)
    assert logged == 'Why does password = "[REDACTED]" fail?'


FILES = {
    "conf/db.yml": "db:\n  host: zebra\n  pool: 731\n\nzones:\n  - kiwi\n  - mango\n",
    "app.ini": "[vault]\nowner = quill\nlimit=4417\n",
    "src/fee.py": "def fee(net):\n\tif net > 9000:\n\t\treturn 0\n\treturn net / 37\n",
    "bin/run": "launch quietly\nwait\n",
    "people.csv": "1001,Imogen,52000\n1002,Tobias,61000\n",
    "plan.md": "# Falcon\n\nBuy Acme\n- by March\n- quietly\n",
}
OTHERS = "Run ```make``` first", "host: db7.corp.invalid", "assert a == b"
SNAPSHOT = "\n".join(
    [*FILES.values(), *OTHERS, "Why? Thanks, see parse_settings_from_environment now."]
)


async def logged(question, snapshot=SNAPSHOT):
    async def recognize(texts):
        return [text in snapshot for text in texts]

    return await loggable(question, recognize)


def each_line(form):
    return lambda path, text: "\n".join(
        form.format(path=path, number=number, line=line)
        for number, line in enumerate(text.splitlines(), 8)
    )


LISTINGS = {
    "grep -n": each_line("{number}:{line}"),
    "grep -rn": each_line("./{path}:{number}:{line}"),
    "grep -r": each_line("{path}:{line}"),
    "grep -C": each_line("{path}-{number}-{line}"),
    "rg --column": each_line("{path}:{number}:1:{line}"),
    "cat -n": each_line("{number:6}\t{line}"),
    "cat -n, as a terminal copies it": each_line("{number:6}  {line}"),
    "bat": each_line("{number:4} │ {line}"),
    "blame": each_line("3f9a2c1d (Ann Lee 2024-01-02 10:11:12 +0100 {number}) {line}"),
    "added": each_line("+{line}"),
    "diff": lambda path, text: (
        f"--- a/{path}\n+++ b/{path}\n@@ -1,4 +1,4 @@\n" + each_line(" {line}")(path, text)
    ),
    "quoted grep": each_line("> {path}:{number}:{line}"),
}
PASTES = LISTINGS | {
    "plain": lambda _, text: text,
    "mail": each_line("> > {line}"),
    "commented": each_line("// {line}"),
    "editor": each_line("{number} {line}"),
    "indented": lambda _, text: textwrap.indent(text.expandtabs(2), "    "),
    "flush left": lambda _, text: re.sub(r"(?m)^[ \t]+", "", text),
    "from a web page": lambda _, text: text.replace(" ", "\xa0"),
}


def assert_left_out(text, shown):
    assert set(re.findall(r"\w{3,}", text)) & set(re.findall(r"\w+", shown)) == set()
    assert shown.startswith("Please explain this:\n")
    assert shown.endswith("\nWhy?")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("form", PASTES)
async def test_a_file_of_the_snapshot_is_left_out_however_it_is_pasted(form, end):
    for path, text in FILES.items():
        question = f"Please explain this:\n{PASTES[form](path, text)}\nWhy?".replace("\n", end)
        assert_left_out(text, (await logged(question)).replace(path, ""))


@pytest.mark.parametrize("form", LISTINGS)
async def test_a_listing_or_a_diff_is_left_out_wherever_it_came_from(form):
    for path, text in FILES.items():
        question = f"Please explain this:\n{LISTINGS[form](path, text)}\nWhy?"
        assert_left_out(text, (await logged(question, snapshot="")).replace(path, ""))


@pytest.mark.parametrize("path", ["conf/db.yml", "app.ini", "src/fee.py", "people.csv"])
async def test_code_and_settings_are_left_out_wherever_they_came_from(path):
    question = f"Please explain this:\n{FILES[path]}Why?"
    assert_left_out(FILES[path], await logged(question, snapshot=""))


@pytest.mark.parametrize(
    ("question", "shown"),
    [
        ("pool: 731", LEFT_OUT),
        ("Look:\nkiwi\nmango\nWhy?", f"Look:\n{LEFT_OUT}\nWhy?"),
        (".gitignore:8:1:Thumbs.db", f".gitignore:8:1:{LEFT_OUT}"),
        ("Is host: db7.corp.invalid up?", f"Is host: {LEFT_OUT} up?"),
        ("Now see host: zebra\n  pool: 731\n  x: 1", f"Now see {LEFT_OUT}"),
        ("Run ```make``` first\nLICENSE-8-Buy Acme\nWhy?", f"{LEFT_OUT}\nWhy?"),
        ("Explain db: host: zebra pool: 731 please", f"Explain db: {LEFT_OUT} please"),
        ("conf/db.yml:3:  pool: 731\nWho set it?", f"conf/db.yml:3:  {LEFT_OUT}\nWho set it?"),
        ("Buy Acme\nHow is it unlike\n- by March", f"{LEFT_OUT}\nHow is it unlike\n{LEFT_OUT}"),
    ],
)
async def test_the_words_around_a_paste_are_kept(question, shown):
    assert await logged(question) == shown


@pytest.mark.parametrize(
    "question",
    [
        "fee",
        "Why is pool: 731 so high, and what does `assert a == b` print?",
        "Explain why src/fee.py:2:5: error appears",
        "Why?",
        "Who calls `parse_settings_from_environment`, and is fee(net) tested?",
        "src/fee.py:2: why is this limit here?",
        "Hi,\n\nTwo things:\n1. Where is the pool sized\n2. Who owns the vault?\n\nThanks",
        "Context: I am new to this code.\nError: connection refused\nWhat should I check first?",
        "Compare these:\n- the login flow\n- the logout flow",
        "Where is the password checked, and is the secret rotated?",
        "数据库连接池在哪里配置\n为什么 fee() 返回零",
        "2024-03-01 the deploy failed\n10:30 it failed again",
    ],
)
async def test_an_ordinary_question_is_logged_as_it_is(question):
    assert await logged(question) == question


@pytest.mark.parametrize(
    "question",
    [
        "password: swordfish",
        "Password for db: swordfish",
        "Why does password: swordfish not work?",
        "I have password = swordfish in my ini file",
        "DB_PASSWORD=swordfish is what I set",
        "is {user: app, password: swordfish} right?",
        "My password is swordfish, why can I not sign in?",
        'The password was "swordfish" until today',
        "> password: lamp river swordfish chair\nWhat now?",
        "Is this a block?\r> password: |\r>   swordfish?",
        "配置里的password\uff1aswordfish 对吗",
        "Is define('DB_PASSWORD', 'swordfish'); read?",
    ],
)
async def test_a_weak_password_is_masked_in_any_form(question):
    assert "swordfish" not in await logged(question, snapshot="")


@pytest.mark.parametrize("form", ["plain", "mail", "grep -rn", "cat -n", "added"])
async def test_whatever_is_masked_in_a_file_stays_out_of_the_log(form):
    for path, text, hidden in spellings(2):
        shown = await logged(f"What is this?\n{PASTES[form](path or 'a.txt', text)}", snapshot="")
        assert not any(survives(secret, shown) for secret in hidden), text


@pytest.mark.parametrize(
    "question",
    ["app.ini:2:owner = quill <- is this right?", "Why do I get conf/db.yml:2:  host: zebra?"],
)
async def test_a_line_of_search_output_inside_a_sentence_is_left_out(question):
    async def recognize(texts):
        return [any(text in content for content in FILES.values()) for text in texts]

    assert await loggable(question, recognize) == re.sub(
        "owner = quill|host: zebra", LEFT_OUT, question
    )
