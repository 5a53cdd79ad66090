"""The password in a URL, which people write with its "/", "#", "@" and quotes unescaped."""

import re

from readroom_policies.masking.rules import CharRange, ContextRule, ScannedText, matched
from readroom_policies.masking.values import Grade, grade

# A URL ends at white space, at its closing quote, or at the next URL.
_REST = r"(?:(?!://|\\n\W)[^\s{quote}]){{0,4096}}"
_QUERY = re.compile(r"[?;&][\w.-]+=")
_AT_HOST = re.compile(r"@(?!sha256:)(?=[\w\[$%{<#/])")
_PORT = (
    r"(?:\d{1,5}|\$\w+|[$#]?\{[^/@]*|<[^/@]*|%(?:[sd]|\(\w+\)[sd]|[A-Z_]{4}\w*%?)|\*|(?i:[a-z_]*port)"
    r"""|(?=/[a-z/]+[/@]))(?:[/\\,)\]"'`<>]|\?\w+=)"""
)
_DOTTED_HOST = re.compile(r"@(?:[\w-]+[.:]\w|localhost|\$\{?\w|[{<\[]|%[s(])")


def _password(scanned: ScannedText, user: CharRange) -> list[CharRange]:
    start = user[1] + 1
    before = scanned.line_before(user[0])
    quote = next(iter(re.findall(r"""["`]|(?<!\w\w)'""", before)[-1:]), "")
    rest = matched(re.compile(_REST.format(quote=quote)), scanned.text, start)
    is_web = re.search(r"(?i)(?:http|ws|ftp|git|ssh)s?://$", before) is not None
    is_drive = user[1] - user[0] == 1 and before.endswith("file://")
    ends = [at.start() for at in _AT_HOST.finditer(rest)]
    is_address = "@" in scanned.text[slice(*user)]  # Or git@host:path, with no password.
    may_be_path = is_drive or is_address or _starts_with_port(rest, is_web=is_web)
    end = _end(rest, ends, is_web=is_web, may_be_path=may_be_path)
    return [(start, start + end)] if end and grade(rest[:end]) > Grade.NONE else []


def _starts_with_port(rest: str, *, is_web: bool) -> bool:
    """A database's name holds no "@", so there "app:12/Winter@db" has a password."""
    if not is_web and re.match(r"[^/\"'`]+/[^/?;\"'`]+@[A-Za-z]", rest):
        return False
    return re.match(_PORT, rest) is not None


def _end(rest: str, ends: list[int], *, is_web: bool, may_be_path: bool) -> int:
    """Which "@" comes before the host. A later one may belong to the path or the query."""
    authority = len(re.split(r"""[/"'`]|[?;&][\w.-]+=""", rest, maxsplit=1)[0])
    regular = max((end for end in ends if end < authority), default=0)
    if may_be_path or (regular and _DOTTED_HOST.match(rest, regular)):
        return regular
    query = _QUERY.search(rest, next(iter(ends), 0))
    later = [end for end in ends if end > regular and (query is None or end < query.start())]
    if is_web and regular:
        later = [end for end in later if _DOTTED_HOST.match(rest, end) and rest[end - 1] != "/"]
    hosts = (end for end in later if _DOTTED_HOST.match(rest, end))
    return next(hosts, max(later, default=regular))


# Most URLs with a port have no "@", and so never leave RE2.
RULE = ContextRule(
    r"""\w://([^\s"'`<>/:\[\]]*):(?:[^\s:@]|:+[^\s/:@]|:+/[^\s/:@])*:*/?@""", _password
)
