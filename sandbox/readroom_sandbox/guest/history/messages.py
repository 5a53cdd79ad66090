"""Reads a commit's author, date and message, without its secrets."""

import re
from datetime import datetime, timedelta, timezone

from readroom_policies.masking import mask
from readroom_sandbox.guest.files import clip
from readroom_sandbox.guest.intake import LeftOutError, admit
from readroom_sandbox.protocol.build import SourceFile
from readroom_sandbox.protocol.history import (
    COMMIT_BYTES,
    UNSPACED,
    CommitDescription,
    CommitDescriptions,
    DescribeCommits,
)

AUTHOR_CHARS = 100

_LETTERS = rf"(?:[{UNSPACED}]++|(?:[^\W{UNSPACED}]|[\u0300-\u036f@+~%])++)"
_MARKS = r"[./\\-]"
# What could be a path. It ends where the script changes, and before a sentence's full stop.
_PATH_WORD = re.compile(
    rf"((?:(?<!{_MARKS}){_MARKS}++)?{_LETTERS}(?:{_MARKS}++{_LETTERS})*+[/\\]*+)"
)
_AUTHOR = re.compile(r"^author ([^<\n]*)<[^>\n]*> (\d{1,11}) ([+-][01]\d)([0-5]\d)$", re.MULTILINE)


def describe(call: DescribeCommits) -> CommitDescriptions:
    return CommitDescriptions([_described(content, call.message_chars) for content in call.commits])


def _described(content: bytes, chars: int) -> CommitDescription:
    headers, _, message = _text(content).partition("\n\n")
    author = _AUTHOR.search(headers)
    message = message.strip()
    pieces = _PATH_WORD.split(message[:chars])
    is_cut = len(message) > chars
    return CommitDescription(
        author=clip(mask("", author[1].strip()), limit=AUTHOR_CHARS) if author else "",
        date=_date(*author.groups()[1:]) if author else "",
        # Drop the last word: half of a path would not be recognised, and so not hidden.
        pieces=pieces[:-2] if is_cut else pieces,
        is_cut=is_cut,
    )


def _text(content: bytes) -> str:
    if len(content) > COMMIT_BYTES:  # It was cut, and a part of a secret might not be masked.
        content = content.partition(b"\n\n")[0] + b"\n\n[Not shown: too_large.]"
    try:
        return mask("", admit(SourceFile("commit", content)))
    except LeftOutError as left_out:
        return f"\n\n[Not shown: {left_out.reason}.]"


def _date(seconds: str, hours: str, minutes: str) -> str:
    zone = timezone(timedelta(hours=int(hours), minutes=int(hours[0] + minutes)))
    return datetime.fromtimestamp(int(seconds), zone).isoformat()
