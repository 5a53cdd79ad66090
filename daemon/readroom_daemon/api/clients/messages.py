"""Finds the question among a chat client's messages.

Only the question is logged, so attached files and quoted answers must be parted from it here.
"""

import re
from dataclasses import dataclass

import msgspec
from msgspec import Struct

from readroom_daemon.api.clients.answers import SOURCES_HEADING
from readroom_daemon.api.clients.attached import QUESTION_CHARS, parted
from readroom_daemon.api.clients.markdown import fenced
from readroom_daemon.conversations.attachments import MOST_ATTACHMENTS, Attachment
from readroom_daemon.conversations.conversation import Exchange
from readroom_daemon.core.errors import InvalidError

HISTORY_MESSAGES = 40
TITLE_WORDS = 6
TITLE_CHARS = 200
NO_QUESTION = "Explain the attached text, or answer any question in it."
UNREAD_NOTE = "*The model saw no attached image or upload. It can read files that you name.*"

_TRANSCRIPT = re.compile(r"^<chat_history>\s*^(?:[A-Z]+: |</chat)|^History:\s*USER: ", re.M)
_CONTINUE_TITLE = re.compile(r"Given the following.{0,20} reply with a title for the chat.*\n")
_QUOTED_ANSWER = re.compile(rf"{SOURCES_HEADING.pattern}|^ASSISTANT: ", re.M)


class ContentPart(Struct, frozen=True):
    """One part of a message, such as a text or an image."""

    type: str
    text: str = ""


class ChatMessage(Struct, frozen=True):
    """A message as a chat client sends it, in OpenAI's or Ollama's form."""

    role: str
    content: str | list[ContentPart] | None = None
    images: list[msgspec.Raw] | None = None

    @property
    def texts(self) -> list[str]:
        if isinstance(self.content, list):
            return [part.text for part in self.content if part.type == "text"]
        return [self.content or ""]

    @property
    def has_uploads(self) -> bool:
        parts = self.content if isinstance(self.content, list) else []
        return bool(self.images) or any(part.type != "text" for part in parts)


@dataclass(frozen=True)
class ChatQuestion:
    """The question in a chat client's messages, with what came along with it."""

    question: str
    attachments: list[Attachment]
    earlier: list[Exchange]
    notes: tuple[str, ...]
    """What the user must be told about what the model did not get."""


def side_reply(messages: list[ChatMessage]) -> str | None:
    """The reply to a client's own request for a title, tags and the like. It needs no model."""
    text = "\n".join(messages[_last_asked(messages)].texts)
    if found := _CONTINUE_TITLE.match(text):
        return _title(text[found.end() :])
    transcript = _TRANSCRIPT.search(text)
    if not transcript or any(_TRANSCRIPT.search(each) for each in parted(text)[1]):
        return None
    if '"title"' in text[: transcript.start()]:
        return msgspec.json.encode({"title": _title(text[transcript.end() :])}).decode()
    return '{"tags": [], "follow_ups": [], "queries": [], "tool_calls": [], "text": ""}'


def chat_question(messages: list[ChatMessage]) -> ChatQuestion:
    """System prompts, tool calls and tool results are dropped."""
    last = _last_asked(messages)
    *before, asked = messages[: last + 1][-HISTORY_MESSAGES - 1 :]
    earlier, unanswered = _exchanges(before)
    question, attachments = _question_in([*unanswered, asked])
    if _QUOTED_ANSWER.search(question):
        question = fenced(question)  # The log leaves fenced text out.
    return ChatQuestion(question, attachments, earlier, (UNREAD_NOTE,) if asked.has_uploads else ())


def _last_asked(messages: list[ChatMessage]) -> int:
    asked = [index for index, message in enumerate(messages) if message.role == "user"]
    if not asked:
        raise InvalidError("empty_question", 'Send the question as a message with role "user".')
    return asked[-1]


def _exchanges(messages: list[ChatMessage]) -> tuple[list[Exchange], list[ChatMessage]]:
    """Also gives what the user has sent since the last answer."""
    exchanges: list[Exchange] = []
    asked: list[ChatMessage] = []
    for message in messages:
        if message.role == "user":
            asked.append(message)
        elif message.role == "assistant" and (text := "\n".join(message.texts)):
            question, attachments = _question_in(asked) if asked else ("", [])
            # A model that is shown lists of sources starts to write its own.
            answer = SOURCES_HEADING.split(text)[0].strip()
            exchanges.append(Exchange(question, answer, attachments=attachments))
            asked = []
    return exchanges, asked


def _question_in(messages: list[ChatMessage]) -> tuple[str, list[Attachment]]:
    """The question is in the last of these messages. The others are attached to it."""
    pairs = [parted(text) for text in messages[-1].texts]
    own = [words.strip() for words, _ in pairs if words.strip()]
    marked = [text for _, texts in pairs for text in texts]
    # Where a client marks no file, a part with line ends is likelier one than a question.
    short = [text for text in own if (len(text) <= QUESTION_CHARS if marked else "\n" not in text)]
    likely = dict.fromkeys(short or own[-1:])
    attached = [text for message in messages[:-1] for text in message.texts] + marked
    attached += [text for text in own if text not in likely]
    question = "\n".join(likely)
    if len(likely) > 1 or (len(own) > 1 and "\n" in question):
        question = fenced(question)  # It may be a file, and the log leaves fenced text out.
    if len(attached) > MOST_ATTACHMENTS:
        attached = ["\n\n".join(attached)]
    attachments = [Attachment(f"text {n}", text) for n, text in enumerate(attached, start=1)]
    return question or (NO_QUESTION if attached else ""), attachments


def _title(text: str) -> str:
    first_line = parted(text)[0].strip().partition("\n")[0]
    return " ".join(re.findall(r"\w+", first_line[:TITLE_CHARS])[:TITLE_WORDS]) or "Code question"
