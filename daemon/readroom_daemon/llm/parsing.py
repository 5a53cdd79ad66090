"""Decides whether a model's reply is an answer, tool calls, or a fault that calls for a retry."""

import re
from collections.abc import Collection
from enum import Enum

from msgspec import Struct, field

from readroom_daemon.llm.messages import Function
from readroom_daemon.llm.tidying import tidied
from readroom_daemon.llm.written_calls import ENVELOPE, MARKER, WrittenCall, written_calls

_THINKING_TAG = r"(?:think(?:ing)?|thought|seed:think)"
THINKING_START = re.compile(rf"<{_THINKING_TAG}>|\[THINK\]")
THINKING_END = re.compile(rf"(?<!`)(?:</{_THINKING_TAG}>|\[/THINK\])")
FILLER = re.compile(r"(?:<pad>|<unk>|<unused\d+>|<\|\w+\|>|<end_of_turn>|<eos>|\s)*")

_TRAILING_FILLER = re.compile(r"<\|(?:im_end|eot_id|endoftext|end|return)\|>\Z|<end_of_turn>\Z")
_WRAPPING = re.compile(rf"{MARKER.pattern}|```\w*|<function=|<invoke name=|[\s\[\],;`]")
_OPENING = re.compile(r"""(?>```\w*|<function=|<invoke name="|[\s\[`]){1,12}+\Z""")
_NAME = re.compile(r'[ "]*+(\w*)(?:"|\Z)')
_KEY_TO_VALUE = r"\w*+(?:\W|arg_\w++){1,24}"  # Possessive, or "arg_arg_arg_" is exponential.
_CALL_GOES_ON = r"""\s*(?:["'\\>({\[<]|```)"""
_QUOTE_REACH = 400
_MOST_AMONG_PROSE = 16  # Each is looked for in all the files.


class ReplyFault(Enum):
    """Why a reply is unusable. Each value completes the sentence "The model ..."."""

    EMPTY = "gave an empty reply"
    GARBLED = "wrote a tool call that cannot be read"
    THINKING_ONLY = "thought but did not answer"
    BROKEN_OFF = "broke off in the middle of a reply"


class ParsedReply(Struct, frozen=True):
    """An answer in `text`, or `calls` with commentary in `text`, or a `fault`."""

    text: str = ""
    thinking: str = ""
    calls: list[Function] = field(default_factory=list)
    fault: ReplyFault | None = None


def parse_reply(
    content: str, thinking: str, calls: list[Function], names: Collection[str], files: str
) -> ParsedReply:
    """`files` is the repository's text that the model has read."""
    text, inline_thinking = _split_thinking(content)
    thinking += inline_thinking
    written = written_calls(text, names)
    meant = written if _only_calls(text, written) else _among_prose(text, written, names, files)
    if found := calls or [each.function for each in meant]:
        return ParsedReply(_commentary(text, meant), thinking, [tidied(each) for each in found])
    if _holds_broken_call(text, names, files):
        return ParsedReply(fault=ReplyFault.GARBLED)
    if not FILLER.fullmatch(text):
        return ParsedReply(text, thinking)
    if last := _closing_call(thinking, names):
        return ParsedReply("", _commentary(thinking, [last]), [tidied(last.function)])
    return ParsedReply(fault=ReplyFault.THINKING_ONLY if thinking.strip() else ReplyFault.EMPTY)


def opens_thinking(prompt: str) -> bool:
    """Whether a rendered prompt leaves the model inside a block of reasoning."""
    _, *blocks = THINKING_START.split(prompt)
    return bool(blocks) and not blocks[-1].strip()


def is_quoted(function: Function, files: str) -> bool:
    """Whether this call is spelled out in the files, in whatever notation.

    Ollama's own parser can turn a quotation into a call, so every call must pass this test.
    """
    if not function.name or function.name not in files:
        return False
    arguments = function.arguments if isinstance(function.arguments, dict) else {}
    pairs = [
        re.compile(rf"{re.escape(key)}{_KEY_TO_VALUE}{re.escape(str(value))}(?!\w)", re.I)
        for key, value in arguments.items()
    ] or [re.compile(r'(?:"arguments"|"parameters"|\[ARGS\])\W{0,3}\{\s*\}|</function>')]
    for match in re.finditer(rf"\b{re.escape(function.name)}{_CALL_GOES_ON}", files):
        near = files[max(match.start() - _QUOTE_REACH, 0) : match.end() + _QUOTE_REACH]
        if all(pair.search(near) for pair in pairs):
            return True
    # Escapes and aliases make a call's text differ from its values.
    written = written_calls(files, [function.name]) if arguments else []
    return any(tidied(each.function) == function for each in written)


def _split_thinking(content: str) -> tuple[str, str]:
    """Some templates open the block in the prompt, so that only its end is in the reply."""
    content = content.lstrip()
    start, end = THINKING_START.match(content), THINKING_END.search(content)
    begins = start.end() if start else 0
    if end and (start or not THINKING_START.search(content, 0, end.start())):
        text, thinking = content[end.end() :], content[begins : end.start()]
    else:
        text, thinking = ("", content[begins:]) if start else (content, "")
    return _TRAILING_FILLER.sub("", text.strip()).rstrip(), thinking


def _only_calls(text: str, calls: list[WrittenCall]) -> bool:
    starts, ends = [call.start for call in calls], [call.end for call in calls]
    gaps = (text[end:start] for end, start in zip([0, *ends], [*starts, None], strict=True))
    return all(_wrapping_end(gap) == len(gap) for gap in gaps)


def _wrapping_end(text: str, start: int = 0) -> int:
    """Where there is first something other than what models put around a call."""
    while match := _WRAPPING.match(text, start):
        start = match.end()
    return start


def _among_prose(
    text: str, calls: list[WrittenCall], names: Collection[str], files: str
) -> list[WrittenCall]:
    """An answer may well show code that looks like a call. That is left as text."""
    tagged = _has_marker(text)
    likely = [
        call
        for call in calls
        if tagged or (call.function.name in names and _stands_out(text, call))
    ]
    return [
        call for call in likely[:_MOST_AMONG_PROSE] if not is_quoted(tidied(call.function), files)
    ]


def _stands_out(text: str, call: WrittenCall) -> bool:
    """JSON does anywhere. `name(key=value)` could be the repository's own function."""
    return text[call.end - 1] == "}" or text[call.start - 1 : call.start] == "["


def _has_marker(text: str, files: str = "") -> bool:
    bare = {each[0] for each in MARKER.finditer(text) if not text.endswith("`", 0, each.start())}
    return any(marker not in files for marker in bare)


def _holds_broken_call(text: str, names: Collection[str], files: str) -> bool:
    if MARKER.match(text) or _has_marker(text, files):
        return True
    opening, unquoted = _wrapping_end(text), {name for name in names if name not in files}
    for match in ENVELOPE.finditer(text):
        name = _NAME.match(text, match.end())
        if name and name[1] in (names if match.start() == opening else unquoted):
            return True
    return False


def _closing_call(thinking: str, names: Collection[str]) -> WrittenCall | None:
    calls = written_calls(thinking, names)
    return calls[-1] if calls and _wrapping_end(thinking, calls[-1].end) == len(thinking) else None


def _commentary(text: str, calls: list[WrittenCall]) -> str:
    marker = MARKER.search(text)
    end = min(calls[0].start if calls else len(text), marker.start() if marker else len(text))
    return _OPENING.sub("", text[:end]).strip()
