"""Reads a commit's author, date and message, without its secrets or the names of denied files."""

import re
from datetime import datetime, timedelta, timezone

from readroom_policies.masking import mask
from readroom_policies.paths import PathRules
from readroom_sandbox.guest.files import clip
from readroom_sandbox.guest.intake import LeftOutError, admit
from readroom_sandbox.history import (
    COMMIT_BYTES,
    PATH_WORD,
    Commit,
    Commits,
    DescribeCommits,
    RawCommit,
    name_digests,
)
from readroom_sandbox.protocol import SourceFile

HIDDEN = "[hidden path]"
SHOWN_PATHS = 10
AUTHOR_CHARS = 100

_AUTHOR = re.compile(r"^author ([^<\n]*)<[^>\n]*> (\d{1,11}) ([+-][01]\d)([0-5]\d)$", re.MULTILINE)


def describe(call: DescribeCommits) -> Commits:
    return Commits([_described(raw, call) for raw in call.commits])


def _described(raw: RawCommit, call: DescribeCommits) -> Commit:
    headers, _, message = _text(raw).partition("\n\n")
    author = _AUTHOR.search(headers)
    censor = _Censor(raw, call.rules)
    return Commit(
        id=raw.id,
        author=clip(mask("", author[1].strip()), limit=AUTHOR_CHARS) if author else "",
        date=_date(*author.groups()[1:]) if author else "",
        message=censor.apply(mask("", message).strip(), call.message_chars),
        paths=raw.paths[:SHOWN_PATHS],
        total_paths=len(raw.paths),
    )


def _text(raw: RawCommit) -> str:
    content = raw.content
    if len(content) > COMMIT_BYTES:  # It was cut, and a part of a secret might not be masked.
        content = content.partition(b"\n\n")[0] + b"\n\n[Not shown: too_large.]"
    try:
        return admit(SourceFile("commit", content))
    except LeftOutError as left_out:
        return f"\n\n[Not shown: {left_out.reason}.]"


def _date(seconds: str, hours: str, minutes: str) -> str:
    zone = timezone(timedelta(hours=int(hours), minutes=int(hours[0] + minutes)))
    return datetime.fromtimestamp(int(seconds), zone).isoformat()


class _Censor:
    """Hides each word that could be a denied path, whether or not such a path exists."""

    def __init__(self, raw: RawCommit, rules: list[PathRules]) -> None:
        self._denied_names = set(raw.denied_names)
        self._rules = rules
        self._excludes = [PathRules(PathRules.everything().paths, each.exclude) for each in rules]

    def apply(self, message: str, chars: int) -> str:
        """Also cuts the message, so the words past the cut need no look."""
        shown, end = "", 0
        for found in PATH_WORD.finditer(message):
            shown += message[end : found.start()] + self._replacement(found)
            end = found.end()
            if len(shown) > chars:
                break
        return clip(shown + message[end:], limit=chars)

    def _replacement(self, found: re.Match[str]) -> str:
        word = found[0].rstrip(".")
        return HIDDEN + found[0][len(word) :] if self._is_denied(word) else found[0]

    def _is_denied(self, word: str) -> bool:
        names = [name for name in re.split(r"[/\\]", word) if name.strip(".")]
        if not any(map(str.isalpha, word)):
            return False
        if re.search(r"[/\\]", word):
            spellings = "/".join(names), "/".join([*names, "_"])  # It may be a file or a folder.
            is_granted = any(_pass(self._rules, spelling) for spelling in spellings)
            return not (is_granted and all(_pass(self._excludes, each) for each in spellings))
        if self._denied_names and self._denied_names & name_digests([word]):
            return True
        # A bare file name could be in any folder, so only an exclude can deny it.
        return "." in word and not _pass(self._excludes, word)


def _pass(rules: list[PathRules], path: str) -> bool:
    return all(each.permits(path) for each in rules)
