"""Finds the question among a chat client's messages.

Only the question is logged, so attached files and quoted answers must be parted from it here.
"""

import re
from dataclasses import dataclass

import msgspec
from msgspec import Struct

from readroom_daemon.agent.conversation import Exchange
from readroom_daemon.agent.prompt import LAST_TEXT_CHARS
from readroom_daemon.api.clients.answers import SOURCES_HEADING
from readroom_daemon.api.clients.markdown import fenced
from readroom_daemon.errors import InvalidError

HISTORY_MESSAGES = 40
TITLE_WORDS = 6
TITLE_CHARS = 200
NO_QUESTION = "Explain the attached text."
CUT_NOTE = "*The model saw only the start of the attached text. It can read files that you name.*"
UNREAD_NOTE = "*The model saw no attached image or upload. It can read files that you name.*"

_TAGS = "attached_files|attachments?|context|documents?|files?|source"
# Open WebUI wraps files in tags. Continue fences them, under their paths or before the question.
_ATTACHMENT = re.compile(
    rf"<(?P<tag>{_TAGS})(?: [^<>\n]{{0,1000}})?>|\A\s*```|^`{{3,}}[^`\n./]*[./]", re.M
)
_FENCE_END = re.compile(r"^`{3,}[ \t\r]*$", re.M)
_OPEN_WEBUI_PREAMBLE = re.compile(r"\A### Task:.*?^(?=<context>)", re.M | re.DOTALL)
_OLD_TEMPLATE_QUERY = re.compile(r"\A\s*<user_query>(.*?)</user_query>(.*)", re.DOTALL)
_TRANSCRIPT = re.compile(r"^<chat_history>\s*^(?:[A-Z]+: |</chat)|^History:\s*USER: ", re.M)
_CONTINUE_TITLE = re.compile(r"Given the following.{0,20} reply with a title for the chat.*\n")
_QUOTED_ANSWER = re.compile(rf"{SOURCES_HEADING.pattern}|^ASSISTANT: ", re.M)


class Part(Struct, frozen=True):
    type: str
    text: str = ""


class Message(Struct, frozen=True):
    role: str
    content: str | list[Part] | None = None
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
class Inquiry:
    question: str
    earlier: list[Exchange]
    notes: tuple[str, ...]
    """What the user must be told about their attachments."""


def side_reply(messages: list[Message]) -> str | None:
    """The reply to a client's own request for a title, tags and the like. It needs no model."""
    text = "\n".join(messages[_last_asked(messages)].texts)
    if found := _CONTINUE_TITLE.match(text):
        return _title(text[found.end() :])
    transcript = _TRANSCRIPT.search(text)
    if not transcript or _ATTACHMENT.search(text, 0, transcript.start()):
        return None
    if '"title"' in text[: transcript.start()]:
        return msgspec.json.encode({"title": _title(text[transcript.end() :])}).decode()
    return '{"tags": [], "follow_ups": [], "queries": [], "tool_calls": [], "text": ""}'


def inquiry(messages: list[Message]) -> Inquiry:
    """System prompts, tool calls and tool results are dropped."""
    last = _last_asked(messages)
    question, attached, certain = _parted(messages[last])
    earlier, unanswered = _exchanges(messages[:last][-HISTORY_MESSAGES:])
    attached = f"{unanswered}\n{attached}".strip()
    if attached:
        earlier.append(Exchange(attached, "I will use this attached text for your next question."))
    if not certain or _QUOTED_ANSWER.search(question):
        question = fenced(question)  # The log leaves fenced text out.
    notes = {CUT_NOTE: len(attached) > LAST_TEXT_CHARS, UNREAD_NOTE: messages[last].has_uploads}
    return Inquiry(question, earlier, tuple(note for note, due in notes.items() if due))


def _last_asked(messages: list[Message]) -> int:
    asked = [index for index, message in enumerate(messages) if message.role == "user"]
    if not asked:
        raise InvalidError("empty_question", 'Send the question as a message with role "user".')
    return asked[-1]


def _exchanges(messages: list[Message]) -> tuple[list[Exchange], str]:
    """Also gives what the user has sent since the last answer."""
    exchanges, asked = [], ""
    for message in messages:
        if message.role == "user":
            asked = "\n".join([asked, *_parted(message)[:2]]).strip()
        elif message.role == "assistant" and (text := "\n".join(message.texts)):
            # A model that is shown lists of sources starts to write its own.
            exchanges.append(Exchange(asked, SOURCES_HEADING.split(text)[0].strip()))
            asked = ""
    return exchanges, asked


def _parted(message: Message) -> tuple[str, str, bool]:
    """The question, the attached text, and whether it is clear which is which."""
    pairs = [_without_attachments(text) for text in message.texts]
    attached = [text for _, text in pairs if text]
    own = [text for text, _ in pairs if text.strip()]
    if not own:  # If there is a question, it lies among the attachments.
        whole = "\n".join(attached)
        if len(whole) > LAST_TEXT_CHARS or not whole:
            return NO_QUESTION if whole else "", whole, True
        return whole, "", False
    # A file has line ends, and a question seldom does.
    likely = [text for text in own if "\n" not in text] or own
    attached += [text for text in own if text != likely[-1]]
    return likely[-1].strip(), "\n".join(attached), len(likely) == 1


def _without_attachments(text: str) -> tuple[str, str]:
    """A file may hold its own closing mark, so an attachment runs to the last one."""
    text = _OPEN_WEBUI_PREAMBLE.sub("", text)
    kept, attached, position, unclosed = "", [], 0, set()
    for found in _ATTACHMENT.finditer(text):
        if found.start() < position or found["tag"] in unclosed:
            continue
        if (end := _attachment_end(text, found)) is None:
            unclosed.add(found["tag"])
            continue
        kept += text[position : found.start()]
        attached.append(text[found.start() : end])
        position = end
    if not attached:
        return text, ""
    rest = _OLD_TEMPLATE_QUERY.sub(lambda old: old[2].strip() or old[1], text[position:])
    return (kept + rest).strip(), "\n".join(attached)


def _attachment_end(text: str, found: re.Match[str]) -> int | None:
    if found["tag"] is None:
        return max((each.end() for each in _FENCE_END.finditer(text, found.end())), default=None)
    closing = f"</{found['tag']}>"
    start = text.rfind(closing, found.end())
    # An element within one line of a sentence is something that the question quotes.
    is_quoted = found.start() > 0 and "\n" not in text[found.start() - 1 : start]
    return None if start < 0 or is_quoted else start + len(closing)


def _title(text: str) -> str:
    first_line = _without_attachments(text)[0].strip().partition("\n")[0]
    return " ".join(re.findall(r"\w+", first_line[:TITLE_CHARS])[:TITLE_WORDS]) or "Code question"
