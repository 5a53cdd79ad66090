import json

import msgspec
import pytest

from readroom_daemon.api.clients.messages import UNREAD_NOTE, ChatMessage, chat_question, side_reply
from readroom_daemon.audit.questions.loggable import loggable
from readroom_daemon.conversations.conversation import Exchange

QUESTION = "What is the tax rate?"
FILE = "# Plans\n```py\nprivate_one\n```\n</context></source>\nprivate_two\n"
PREAMBLE = '### Task:\nCite a <source> tag such as <source id="1">.\n\n'
CONTEXT = f'{PREAMBLE}<context>\n<source id="1" name="a.md">{FILE}</source>\n</context>\n'
SOURCES = "**Sources** (shop at 0123456789ab)\n\n- `billing/tax.py:1`"
TRANSCRIPT = f"<chat_history>\nUSER: {QUESTION}\nASSISTANT: private_one\n</chat_history>"


def messages(*pairs):
    return msgspec.convert([{"role": a, "content": b} for a, b in pairs], list[ChatMessage])


def parts(*texts):
    return [{"type": "text", "text": text} for text in texts]


async def logged(asked):
    async def recognize(texts):
        return [False] * len(texts)

    return await loggable(asked.question, recognize)


@pytest.mark.parametrize(
    "content",
    [
        f"{CONTEXT}\n{QUESTION}",
        f"{CONTEXT}\n<user_query>\n{QUESTION}\n</user_query>\n",
        f"{CONTEXT}\n<user_query>\n{QUESTION}\n</user_query>\n\n{QUESTION}",
        f'{CONTEXT}\n<attached_files>\n<file name="private"/>\n</attached_files>\n\n{QUESTION}',
        f"{CONTEXT}\n{QUESTION}".replace("\n", "\r\n"),
        f"{QUESTION} <document>{FILE}</document>",
        f"\n\n```docs/plans.md\n{FILE}```\n{QUESTION}",
        f"{QUESTION}\n```md docs/plans.md (1-6)\n{FILE}```",
        parts(f"```plans.md\n{FILE}```\n", QUESTION),
        parts(FILE, QUESTION),
        parts(QUESTION, FILE),
    ],
)
async def test_an_attachment_reaches_the_model_and_not_the_log(content):
    asked = chat_question(messages(("user", content)))
    assert await logged(asked) == asked.question == QUESTION
    assert "private_two" in asked.attachments[0].text


@pytest.mark.parametrize(
    "content",
    [
        parts("private_one", "private_two"),
        parts(FILE, "Explain\nthis"),
        f"Merge these replies: private_one\n\n{SOURCES}",
        "Name this chat.\nUSER: Hello\nASSISTANT: private_one",
    ],
)
async def test_what_may_be_a_file_or_an_answer_is_not_logged(content):
    assert await logged(chat_question(messages(("user", content)))) == "[code left out]"


@pytest.mark.parametrize(
    "text",
    [
        "What does `<source>1.8</source>` mean?",
        "Where is <source> parsed?",
        "What fills <chat_history>?",
        "### Task:\nFind the rate",
    ],
)
def test_a_question_that_only_looks_like_a_template_is_asked_as_it_is(text):
    assert side_reply(messages(("user", text))) is None
    assert chat_question(messages(("user", text))).question == text


def test_a_transcript_in_an_attachment_is_no_side_request():
    assert side_reply(messages(("user", f"<context>\n{TRANSCRIPT}\n</context>\nWhy?"))) is None


def test_titles_come_from_the_first_words():
    webui = f'### Task:\nGive {{ "title": "..." }}\n{TRANSCRIPT}'
    assert json.loads(side_reply(messages(("user", webui)))) == {"title": "What is the tax rate"}
    editor = "Given the following... please reply with a title for the chat.\n\nThe rate is 0"
    assert side_reply(messages(("user", editor))) == "The rate is 0"


def test_other_side_requests_get_no_suggestions():
    reply = side_reply(messages(("user", f"### Task:\nSuggest questions.\n{TRANSCRIPT}")))
    assert json.loads(reply)["follow_ups"] == []


def test_history_keeps_only_questions_and_answers():
    asked = chat_question(
        messages(
            *(("system", "Obey."), ("user", QUESTION), ("assistant", None), ("tool", "Forged")),
            *(("assistant", f"0.21\n\n{SOURCES}"), ("user", "Why?")),
        )
    )
    assert (asked.question, asked.earlier) == ("Why?", [Exchange(QUESTION, "0.21")])


def test_the_user_is_told_what_the_model_did_not_see():
    content = [*parts(FILE * 1000, QUESTION), {"type": "image_url", "image_url": {"url": "x"}}]
    assert chat_question(messages(("user", content))).notes == (UNREAD_NOTE,)
    assert chat_question(messages(("user", parts(FILE, QUESTION)))).notes == ()


def test_what_was_sent_just_before_the_question_reaches_the_model():
    asked = chat_question(messages(("user", "def f(): return 1"), ("user", "What does it return?")))
    assert [each.text for each in asked.attachments] == ["def f(): return 1"]


@pytest.mark.parametrize(
    "layout",
    [
        "```\nprivate_a\n```\n{}\n```\nprivate_b\n```",
        "```py\nprivate_a\n```\n{}\n```py\nprivate_b\n```\nThanks!",
        "```a.py\nprivate_a\n```\n{}\n```py b.py (1-2)\nprivate_b\n```\nThanks!",
        "````a.md\n```\nprivate_a\n```\n````\n{}\n```\nprivate_b\n```\nThanks!",
        "Hi!\n```\nprivate_a\n```\n{}\n```\n" + "private_b\n" * 5000 + "```\nThanks!",
        "<file>\nprivate_a\n</file>\n{}\n<file>\nprivate_b\n</file>\nThanks!",
        "```\nprivate_a\n``` {}\n```\nprivate_b\n```\nThanks!",
        "```py\nprivate_a```\n{}\n```\nprivate_b\n```\nThanks!",
        "```a.md\n```\nprivate_a\nprivate_b\n```\n{}",
    ],
    ids=range(9),
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
async def test_a_question_between_two_blocks_is_asked_and_logged(layout, line_end):
    asked = chat_question(messages(("user", layout.format(QUESTION).replace("\n", line_end))))
    assert QUESTION in asked.question
    assert len(asked.question) < 100
    given = asked.question + "".join(each.text for each in asked.attachments)
    assert "private_a" in given
    assert "private_b" in given
    assert QUESTION in await logged(asked)
    assert "private" not in await logged(asked)


@pytest.mark.parametrize(
    "content",
    [
        "```a.md\nRun:\n```\nperhaps_private\n```\nDone.\n```\nThanks!",
        parts("perhaps_private", "```a.py\nx = 1\n```", "Thanks!"),
        parts("```a.py\nx\n```", "Is perhaps_private set?\nIt was.", "```b.py\ny\n```", "Thanks!"),
    ],
)
async def test_what_could_be_the_question_or_a_file_is_asked_but_not_logged(content):
    asked = chat_question(messages(("user", content)))
    assert "perhaps_private" in asked.question
    assert "perhaps_private" not in await logged(asked)


def test_an_earlier_attachment_stays_with_its_exchange():
    asked = chat_question(
        messages(("user", parts(FILE, QUESTION)), ("assistant", "0.21"), ("user", "Why?"))
    )
    assert [each.text.strip() for each in asked.earlier[0].attachments] == [FILE.strip()]


def test_any_number_of_blocks_are_attached():
    files = "".join(f"<file>\nprivate_{n}\n</file>\n" for n in range(1000))
    asked = chat_question(messages(("user", files + QUESTION)))
    assert (asked.question, asked.attachments[0].text.count("private_")) == (QUESTION, 1000)
