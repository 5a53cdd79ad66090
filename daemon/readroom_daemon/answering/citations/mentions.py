"""Finds the files that an answer names, whatever the script of the text around them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from urllib.parse import unquote

from readroom_sandbox.protocol.history import UNSPACED
from readroom_sandbox.protocol.wire import REPO_MOUNT

_LATIN = r"A-Za-z0-9_\u00c0-\u024f\u1e00-\u1eff"
_FOREIGN = rf"(?:[^\W{_LATIN}]|[\u0900-\u0eff])"
_URL = re.compile(rf"(?<![a-z])[a-z]{{2,10}}://(?:[!-~]|(?<=/){_FOREIGN}+)+")
_HOST = re.compile(r"[\w.@-]+\.(?:com|org|net|io|dev|edu|gov|local|internal|example|test)")
_FILE = re.compile(r"\.[A-Za-z]\w{0,11}\Z|[a-z]file\Z|\A[^/]*/.*[A-Za-z]")
_ROOT = re.compile(rf"{REPO_MOUNT}/|\./")
_LEADING_SLASH = r"""(?<![^\s`'"(*])/"""
_REACH = 100

# A route's folder or file, as in app/[locale]/(shop)/[...slug].tsx.
_GROUP = r"(?:\[{1,2}[\w.=-]{1,40}\]{1,2}|\([\w.-]{1,40}\)|\{\{[\w.]{1,40}\}\})(?=/|\.[a-z])"
# A word ends where its extension meets another script.
_LAST = rf"\.[A-Za-z][A-Za-z\d]*+(?={_FOREIGN})"
_WORD = re.compile(rf"(?:(?!{_LAST})[\w./@+$\u0900-\u0eff-]|{_GROUP})++(?:{_LAST})?")
_LEADING_TEXT = re.compile(rf"[^/]*{_FOREIGN}-?(?=[A-Za-z\[(])")
_GOES_ON = re.compile(rf"[{_LATIN}/]|[.-][{_LATIN}]")
# The words of a name with spaces that come before its last: in quotes, or after its folder.
_QUOTED_START = re.compile(
    r"""(?<=[`"\u201c])(?:[\w.-]+/|[A-Z\d])[\w./()&'-]*(?: [\w./()&'-]+)* \Z"""
)
_FOLDER_START = re.compile(r"(?<![\w./-])((?:[\w.-]+/)+)(?:[A-Z\d][\w-]* )+\Z")


@dataclass(frozen=True)
class Mention:
    """A file that an answer names, and where in the text it does."""

    path: str
    start: int
    end: int


def normalized(answer: str) -> str:
    """Without URLs, and with one spelling for full-width forms, escapes and Windows paths."""
    text = _URL.sub(" ", unicodedata.normalize("NFKC", answer))
    text = re.sub(r"(?<=\]\()[^\s)]{1,500}", lambda target: unquote(target[0]), text)
    return re.sub(r"(?<=[\w\])])\\(?=[^\W_])", "/", re.sub(r"\\(?=[\[\]()_])", "", text))


def mentions(text: str, paths: Iterable[str]) -> list[Mention]:
    """In order. Takes a `normalized` text, and the paths of the files that the model has read."""
    spellings = _spellings(paths)
    folders = {spelling.rpartition("/")[0] + "/" for spelling in spellings}
    found: list[Mention] = []
    for each in _known_and_unknown(text, spellings):
        if (start := _start_of_spaced_name(text, each, folders)) is not None:
            each = Mention(text[start : each.end], start, each.end)
        while found and found[-1].end > each.start:
            found.pop()
        found.append(each)
    return found


def _spellings(paths: Iterable[str]) -> dict[str, str]:
    """The file that each whole or shortened path stands for. One that fits several is itself."""
    whole = {normalized(path): path for path in paths}
    endings = defaultdict(list)
    for rest, path in whole.items():
        while rest := rest.partition("/")[2]:
            endings[rest].append(path)
    short = {
        ending: each[0] if len(each) == 1 else ending
        for ending, each in endings.items()
        if _FILE.search(ending)
    }
    return short | whole


def _known_and_unknown(text: str, spellings: dict[str, str]) -> Iterator[Mention]:
    """Known paths come first, as they may hold any character."""
    used = sorted((each for each in spellings if each in text), key=len, reverse=True)
    known = re.compile(
        rf"(?:{_ROOT.pattern}|{_LEADING_SLASH})?({'|'.join(map(re.escape, used)) or '(?!)'})"
    )
    read_to = position = 0
    while match := known.search(text, position):
        position = match.start() + 1
        if _starts_word(text, match.start()) and not _GOES_ON.match(text, match.end()):
            yield from _unknown(text, read_to, match.start())
            yield Mention(spellings[match[1]], *match.span())
            read_to = position = match.end()
    yield from _unknown(text, read_to, len(text))


def _starts_word(text: str, start: int) -> bool:
    before = text[max(0, start - 2) : start]
    if re.search(rf"{_FOREIGN}[.-]\Z|[{UNSPACED}]\Z", before):
        return True
    letters = _LATIN if text[start].isascii() else r"\w"
    return not re.search(rf"[{letters}./@+$-]\Z", before)


def _unknown(text: str, start: int, end: int) -> Iterator[Mention]:
    for word in _WORD.finditer(text, start, end):
        lead = _LEADING_TEXT.match(word[0], 0, _REACH)
        first = word.start() + (lead.end() if lead else 0)
        written = text[first : word.end()].rstrip("./@+$-")
        root = _ROOT.match(written)
        path = written[root.end() :] if root else written
        if _FILE.search(path) and not _HOST.fullmatch(path):
            yield Mention(path, first, first + len(written))


def _start_of_spaced_name(text: str, last: Mention, folders: set[str]) -> int | None:
    """Where the name starts of which `last` is only the last word, as in `Old Plan.md:2`."""
    if "/" in text[last.start : last.end] or text[last.start - 1 : last.start] != " ":
        return None
    reach = max(0, last.start - _REACH)
    quoted = _QUOTED_START.search(text, reach, last.start)
    if quoted and re.match(r"""(?::[\d,-]+)?[`"\u201d]""", text[last.end : last.end + _REACH]):
        return quoted.start()
    named = _FOLDER_START.search(text, reach, last.start)
    return named.start() if named and named[1] in folders else None
