"""Describes the left-out files that a search could not look into."""

import re
from collections.abc import Iterator, Mapping
from itertools import chain, islice

import stringzilla

from readroom_sandbox.guest.unicode_forms import loosely
from readroom_sandbox.protocol.left_out import LeftOutFile, Unsearched, in_words

LISTED_FILES = 5
_FILES_IN_MESSAGE = 3
_MOST_WORDS = 32
_TELLING_CHARS = 4
_WORD = re.compile(r"\w[\w./-]*\w")
_TEXTLESS = ("binary", "link", "special_file")
# These hold no text, even if they were left out for their size or for being in LFS.
_MEDIA = re.compile(
    r"\.(?:png|jpe?g|gif|webp|tiff?|psd|ico|mp[34]|mov|avi|wav|ogg|webm|ttf|otf|woff2?|zip|t?gz|xz"
    r"|bz2|7z|jar|whl|exe|dll|so|a|bin|pt|onnx|safetensors|gguf|h5|npy|parquet|fbx|glb)\Z",
    re.IGNORECASE,
)


class LeftOutFiles:
    """Some left-out files, with their names ready to be compared with query after query."""

    def __init__(self, reasons: Mapping[str, str]) -> None:
        self._reasons = reasons
        self._paths = sorted(reasons, key=lambda path: not self._may_hold_text(path))
        loose = [loosely(path) for path in self._paths]
        self._whole = "\0".join(loose).encode()
        self._names = "\0".join(path.rpartition("/")[2] for path in loose).encode()

    def describe(self, query: str, *, exhaustive: bool = True) -> Unsearched | None:
        """An `exhaustive` result claims to be all there is, so any text that it missed matters."""
        if not self._paths:
            return None
        words = _words(query)
        named = [path for word in words for path in self._named(word, is_alone=len(words) == 1)]
        telling = (word for word in words if len(word) >= _TELLING_CHARS or len(words) == 1)
        alike = list(islice(chain.from_iterable(map(self._holding, telling)), LISTED_FILES))
        textual = list(filter(self._may_hold_text, self._paths[:LISTED_FILES]))
        # Many images with a word in their names must not push a submodule out of the message.
        relevant = [*named, *alike[: _FILES_IN_MESSAGE - 1], *textual, *alike]
        first = dict.fromkeys([*relevant, *self._paths[:LISTED_FILES]])
        files = [self._described(path) for path in islice(first, LISTED_FILES)]
        shown = files[: min(len(set(relevant or first)), _FILES_IN_MESSAGE)]
        notable = bool(named or (exhaustive and textual))
        return Unsearched(len(self._paths), files, notable, _message(len(self._paths), shown))

    def _named(self, word: str, *, is_alone: bool) -> list[str]:
        """The few files that the word singles out. A word in prose is seldom an image's name."""
        found = list(islice(self._holding(word), LISTED_FILES + 1))
        if "." in word or "/" in word:
            return [path for path in found if f"/{loosely(path)}".endswith(f"/{word}")]
        return [
            path
            for path in (found if len(found) <= LISTED_FILES else ())
            if loosely(path).rpartition("/")[2].partition(".")[0] == word
            and (is_alone or self._may_hold_text(path))
        ]

    def _holding(self, word: str) -> Iterator[str]:
        """The files with the word in their name, or in their path if the word has a slash."""
        text, needle = self._whole if "/" in word else self._names, word.encode()
        start = number = 0
        while (at := stringzilla.find(text, needle, start)) >= 0:
            number += stringzilla.count(text, b"\0", start, at)
            yield self._paths[number]
            if (start := text.find(b"\0", at)) < 0:
                return

    def _may_hold_text(self, path: str) -> bool:
        return self._reasons[path] not in _TEXTLESS and not _MEDIA.search(path)

    def _described(self, path: str) -> LeftOutFile:
        return LeftOutFile(path, self._reasons[path], in_words(self._reasons[path]))


def _words(query: str) -> list[str]:
    """Each path in the query also stands for its parts, since one may be a submodule."""
    found = _WORD.findall(loosely(query))
    words = list(dict.fromkeys([*found, *(part for each in found for part in each.split("/"))]))
    return sorted(filter(None, words), key=lambda word: ("." not in word, -len(word)))[:_MOST_WORDS]


def _message(total: int, files: list[LeftOutFile]) -> str:
    shown = [f"{each.path} ({each.why})" for each in files]
    more = f" and {total - len(shown):,} more" if total > len(shown) else ""
    subject = "1 file was" if total == 1 else f"{total:,} files were"
    return f"{subject} left out and not searched: {', '.join(shown)}{more}."
