"""Reads a call's `path`, `exclude` and `language`. One that can find nothing is refused."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import msgspec

from readroom_sandbox.guest.files import Files
from readroom_sandbox.guest.search import globs, languages
from readroom_sandbox.guest.search.globs import ANYTHING, has_wildcards
from readroom_sandbox.guest.search.path_set import EVERY_PATH, PathSet, marked, runs_of
from readroom_sandbox.guest.search.regex import PatternError, Regex
from readroom_sandbox.guest.search.syntax import in_any_form
from readroom_sandbox.guest.similar_paths import not_found, similar_paths
from readroom_sandbox.guest.unicode_forms import composed
from readroom_sandbox.protocol.paths import clean_path
from readroom_sandbox.protocol.wire import RefusedError, invalid

_WITH_CONTENTS = rf"(?:/{ANYTHING})?"
_NEGATION = re.compile(r"\A(?:[!-]|:[!^]|:\(exclude\))")
_LIST_ITEM = re.compile(r"(?:\{[^{}]*\}|\([^()]*\)|[^,;|\n])+")
_WORD = re.compile(r"(?:\{[^{}]*\}|\S)+")
_MISTAKES = {
    re.compile(r"\A[a-zA-Z]{1,12}:(?![/\\])"): "has a qualifier",
    re.compile(r"\A\^|\$\Z|\\\.|\\[dws][*+{]|\.\+|(?:\A|[/_-])\.\*|\(.*\|.*\)|\(\?|[]?)]\+"): (
        "looks like a regular expression or an extended glob"
    ),
}
_ADVICE = "Give a folder or a glob, such as src, *.py or src/**/*.{js,ts}."


class ParsedFilter(NamedTuple):
    """The files that a call's filters choose, and the folders that could hold such files."""

    files: PathSet
    folders: PathSet


def is_filter(path: str) -> bool:
    """Whether it says more than the name of one folder."""
    return has_wildcards(path) or any(each.search(path) for each in (_NEGATION, *_MISTAKES))


def parse_filter(files: Files, path: str, exclude: Sequence[str], language: str) -> ParsedFilter:
    if not (path or exclude or language):
        return ParsedFilter(EVERY_PATH, EVERY_PATH)
    try:
        return _Parser(files).parse(path, exclude, language)
    except PatternError as error:
        raise invalid(f"The filter is not a valid glob: {error}.") from None


class _Parser:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._paths = marked(files.catalog.joined_paths())

    def parse(self, path: str, exclude: Sequence[str], language: str) -> ParsedFilter:
        terms = self._terms(path)
        wanted = [term for term in terms if not self._is_negated(term)]
        unwanted = [term for term in terms if term not in wanted]
        unwanted += [term for text in exclude for term in self._terms(text)]
        required = [self._wanted(wanted)] if wanted else []
        required += [self._languages(language)] if language.strip() else []
        excluded = runs_of(*map(self._unwanted, unwanted)) if unwanted else None
        files = PathSet(required, excluded)
        if (unwanted or len(required) > 1) and self._paths and not files.kept(self._paths):
            raise not_found("Together, these filters leave no file.", [], "Drop or widen one.")
        folders = [runs_of(*map(self._folder_pattern, wanted))] if wanted else []
        return ParsedFilter(files, PathSet(folders, excluded))

    def _terms(self, text: str) -> list[str]:
        """Splits a list, unless the commas or spaces are part of a name."""
        with suppress(msgspec.DecodeError):  # Models write lists as JSON in a string, too.
            return [
                t for each in msgspec.json.decode(text, type=list[str]) for t in self._terms(each)
            ]
        if self._is_path(text):
            return [text] if clean_path(text) else []
        items = [each.strip().strip("\"'`") for each in _LIST_ITEM.findall(text)]
        if len(items) > 1 and self._is_name_or_glob(text.strip()):
            return [text.strip()]
        return [term for item in items if item for term in self._words(item)]

    def _words(self, item: str) -> list[str]:
        words = _WORD.findall(item)
        if len(words) == 1 or self._is_name_or_glob(item):
            return [item]
        is_list = all(is_filter(word) or self._is_name_or_glob(word) for word in words)
        return words if is_list else [item]

    def _is_path(self, text: str) -> bool:
        real = self._files.find(text)
        return real is not None and composed(real) == composed(clean_path(text) or "")

    def _is_name_or_glob(self, text: str) -> bool:
        return self._matches(self._glob(self._without_negation(text)))

    def _is_negated(self, term: str) -> bool:
        return bool(_NEGATION.match(term)) and not self._is_path(term.partition("/")[0])

    def _without_negation(self, term: str) -> str:
        return _NEGATION.sub("", term) if self._is_negated(term) else term

    def _wanted(self, terms: list[str]) -> Regex:
        """In a list such as `*.py,*.js`, a glob may match nothing if another term does."""
        patterns = {term: self._pattern(term) for term in terms}
        unmatched = [term for term, pattern in patterns.items() if not self._matches(pattern)]
        for term in unmatched:
            _check_understood(term)
            if len(unmatched) == len(patterns) or not has_wildcards(term):
                raise self._unmatched(term)
        return runs_of(*patterns.values())

    def _unwanted(self, negated: str) -> str:
        """It may match nothing, as `node_modules` does in most repos, but not be misread."""
        term = self._without_negation(negated)
        if self._matches(pattern := self._glob(term)):
            return pattern
        _check_understood(term)
        if term.startswith(("/", "./")):
            return pattern
        is_extension = re.fullmatch(r"\.\w+", term)
        return self._glob(f"*{term}" if is_extension else "**/" + term.replace("\\", "/"))

    def _pattern(self, term: str) -> str:
        if (real := self._files.find(term)) is not None:
            return in_any_form(real) + _WITH_CONTENTS if real else ANYTHING
        if has_wildcards(term):
            return self._glob(term)
        return in_any_form(_from_root(term)) + (f"/{ANYTHING}" if term.endswith("/") else ANYTHING)

    def _folder_pattern(self, term: str) -> str:
        """What a submodule holds is unknown, so all that counts is whether a glob can reach it."""
        start, stars, _ = _anchored(term).partition("**")
        if stars and has_wildcards(term) and self._files.find(term) is None:
            return globs.translate(start, self._is_in_a_name) + ANYTHING
        return self._pattern(term)

    def _glob(self, term: str) -> str:
        return globs.translate(_anchored(term), self._is_in_a_name) + _WITH_CONTENTS

    def _languages(self, text: str) -> Regex:
        words = re.findall(r"[^\s,;|]+", text) or [text]
        present = [word for word in words if self._matches(languages.pattern_for(word))]
        unknown = [word for word in words if word not in present and not languages.is_known(word)]
        if present and not unknown:
            return runs_of(*map(languages.pattern_for, present))
        found = [each for each in languages.NAMES if self._matches(languages.pattern_for(each))]
        problem = f"The language {unknown[0]!r} is unknown" if unknown else f"No file is in {text}"
        choices = f", or one of: {', '.join(found)}" if found else ""
        raise invalid(f"{problem}.{self._caveat()} Give a file's extension{choices}.")

    def _unmatched(self, term: str) -> RefusedError:
        problem = f"No file matches the path {term!r}.{self._caveat()}"
        wider = next((each for each in _wider(term) if self._matches(self._glob(each))), None)
        similar = [] if has_wildcards(term) else similar_paths(term, self._files.catalog.paths())
        return not_found(problem, similar, f"Did you mean {wider}?" if wider else _ADVICE)

    def _caveat(self) -> str:
        has_some = "submodule" in self._files.catalog.left_out.values()
        return " The files of submodules are left out." if has_some else ""

    def _matches(self, pattern: str) -> bool:
        return runs_of(pattern).is_match(self._paths)

    def _is_in_a_name(self, text: str) -> bool:
        return composed(text) in composed(self._paths.decode(errors="ignore"))


def _from_root(term: str) -> str:
    """No file has a path that leads outside, so such a term stays as it is."""
    return clean_path(term) or clean_path(term.lstrip("/")) or term


def _anchored(glob: str) -> str:
    """As in `.gitignore`, a name with no folder counts at any depth."""
    return _from_root(glob) if "/" in glob.rstrip("/") else f"**/{glob.rstrip('/')}"


def _check_understood(term: str) -> None:
    for mistake, cause in _MISTAKES.items():
        if mistake.search(term):
            raise invalid(f"The filter {term!r} {cause}, which is not supported. {_ADVICE}")


def _wider(term: str) -> Iterator[str]:
    """The globs that people often mean by one that matches nothing."""
    glob = _from_root(term.replace("\\", "/"))
    folder, _, name = glob.rpartition("/")
    yield from (glob, f"**/{glob}") if "\\" in term else (f"**/{glob}",)
    if folder:
        yield from (f"{folder}/**/{name}", f"**/{folder}/**/{name}")
    yield f"*.{glob.lstrip('.')}"
