"""Parses a search's regex, to control whether it matches line ends and to find text it needs."""

import re
from typing import NamedTuple

from readroom_sandbox.guest.search.regex import PatternError
from readroom_sandbox.guest.unicode_forms import forms_of, letter_at, letters

Clause = tuple[str, ...]
"""A matching line holds at least one of these texts, in some letter case."""

WORD_BOUNDARY = r"(?u:\b)"
"""How a parsed pattern spells \\b. A valid set cannot hold this text."""

_TOKEN = re.compile(
    r"""
      (?P<open>     \( (?: \?P?<\w+> | \?[a-zA-Z-]*: )? )
    | (?P<repeat>   (?: [*+?] | \{ \s*\d+\s* (?:,\s*\d*\s*)? \} | \{,\d+\} ) )
    | (?P<newline>  \\?\n | \\n | \\x0[aA] | \\[xuU]\{0*[aA]\} | \\u000[aA] | \\U0000000[aA] )
    | (?P<set>      \\[sDW] | \\[pP] (?: \{[^}]*\} | \w ) )
    | (?P<escape>   \\[xuU]\{\w*\} | \\x\w\w | \\u\w{4} | \\U\w{8}
                  | \\b\{[a-z-]+\} | \\[a-zA-Z0-9<>] )
    | (?P<text>     \\. | [^.^$|)[] )
    | (?P<other>    . )
    """,
    re.VERBOSE | re.DOTALL,
)
_SET_TOKEN = re.compile(r"\[:\^?[a-z]+:\]|\[\^?\]?|\\.|.", re.DOTALL)
_NEGATED_SET = re.compile(r"(?P<escape>\\.)|\[\^\]?(?:\[:\^?[a-z]+:\]|\\.|[^]\\])*+\]", re.DOTALL)
_SPECIAL = re.compile(r"[][\\.^$|(){}*+?]")
_LEADING_FLAGS = re.compile(r"\(\?([a-zA-Z-]+)\)")
_SPELLINGS = {
    r"\b": WORD_BOUNDARY,
    ".": r"[^\n]",
    **dict.fromkeys(["^", r"\A"], "(?m:^)"),
    **dict.fromkeys(["$", r"\z", r"\Z"], "(?m:$)"),
}
_MULTILINE_SPELLINGS = _SPELLINGS | {
    ".": ".",
    r"\A": r"\A",
    **dict.fromkeys([r"\z", r"\Z"], r"(?:\n?\z)"),  # The index ends every file with a newline.
}
# The same lines match when a pattern's first atom repeats as little as it may. That is quicker,
# and a hit of `.*name` is then centred on the name.
_LEAST_REPEATS = {"*": "{0}", "*?": "{0}", "+": "{1}", "+?": "{1}"}
_IN_LINE = r"&&[^\n]"
_MOST_DEPTH = 50


class ParsedPattern(NamedTuple):
    """A regex rewritten for the engine, and the texts that the index can look up for it."""

    pattern: str
    """Matches the same lines, but has no captures. Unless multiline, it matches no line's end."""
    clauses: list[Clause]
    """All of them hold for a matching line."""


def parse(pattern: str, *, multiline: bool = False) -> ParsedPattern:
    if flags := _LEADING_FLAGS.match(pattern):
        pattern = f"(?{flags[1]}:{pattern[flags.end() :]})"
    return _Parser(pattern, multiline).whole()


def names_line_break(pattern: str) -> bool:
    """Whether it asks for one outright, as `a\\nb` and `[\\r\\n]` do and `[^\\n]` does not."""
    tokens = _TOKEN.finditer(_NEGATED_SET.sub(lambda found: found["escape"] or "", pattern))
    return any(token.lastgroup == "newline" for token in tokens)


def best(clauses: list[Clause]) -> Clause:
    """The clause likely to rule out most lines."""
    return max(clauses, key=lambda clause: min(map(len, clause)))


class _Atom(NamedTuple):
    parsed: ParsedPattern
    character: str = ""
    """Set when the atom matches just this."""


class _Parser:
    def __init__(self, pattern: str, multiline: bool) -> None:
        self._multiline = multiline
        self._spellings = _MULTILINE_SPELLINGS if multiline else _SPELLINGS
        self._pattern = pattern
        self._position = 0

    def whole(self) -> ParsedPattern:
        parsed = self._alternatives(depth=0)
        if self._position < len(self._pattern):
            raise PatternError("a ) has no (")
        return parsed

    def _alternatives(self, depth: int) -> ParsedPattern:
        branches = [self._sequence(depth)]
        while self._skip("|"):
            branches.append(self._sequence(depth))
        if len(branches) == 1:
            return branches[0]
        pattern = "|".join(branch.pattern for branch in branches)
        if not all(branch.clauses for branch in branches):
            return ParsedPattern(pattern, [])
        return ParsedPattern(
            pattern, [tuple(text for each in branches for text in best(each.clauses))]
        )

    def _sequence(self, depth: int) -> ParsedPattern:
        pattern, runs = "", [""]
        clauses: list[Clause] = []
        while self._pattern[self._position : self._position + 1] not in ("", "|", ")"):
            atom = self._atom(depth)
            repeats = self._repeats()
            written = "".join(repeats)
            if not (depth or pattern or self._multiline):
                written = _LEAST_REPEATS.get(written, written)
            pattern += atom.parsed.pattern + written
            if not _may_skip(repeats):
                runs[-1] += atom.character
                clauses += atom.parsed.clauses
            if repeats or not atom.character:
                runs.append("")
        return ParsedPattern(pattern, [(run,) for run in runs if run] + clauses)

    def _atom(self, depth: int) -> _Atom:
        kind, token = self._peek()
        self._position += len(token)
        if kind == "repeat":
            raise PatternError(f"{token} has nothing to repeat")
        if kind == "newline":
            return _Atom(ParsedPattern(r"\n", []))
        if kind == "open":
            return _Atom(self._group(token, depth + 1))
        if kind == "text" and token != "\\":
            return self._letter()
        if kind == "set" or token == "[":
            members = token if kind == "set" else self._set()
            return _Atom(ParsedPattern(f"[{members}{'' if self._multiline else _IN_LINE}]", []))
        if token.endswith("}"):  # The binding would take the braces of \x{20}* for a repeat.
            return _Atom(ParsedPattern(f"(?:{token})", []))
        if token == "\\":
            raise PatternError("it ends in a lone \\")
        return _Atom(ParsedPattern(self._spellings.get(token, token), []))

    def _letter(self) -> _Atom:
        """The character just read, with its accents. It matches composed and decomposed."""
        letter = letter_at(self._pattern, self._position - 1)
        self._position += len(letter) - 1
        if len(forms := forms_of(letter)) == 1 and len(letter) == 1:
            return _Atom(ParsedPattern(escape(letter), []), letter)
        return _Atom(ParsedPattern(_any_of(forms), [forms]))

    def _group(self, opening: str, depth: int) -> ParsedPattern:
        if depth > _MOST_DEPTH:
            raise PatternError("its groups are nested too deeply")
        if opening == "(" and self._skip("?"):
            raise PatternError(
                "look-around is not supported, and flags such as (?i) must come first"
            )
        if opening.endswith(":") and set(opening[2:-1]) - set("ims-"):
            raise PatternError("the only flags are i, m and s")
        inner = self._alternatives(depth)
        if not self._skip(")"):
            raise PatternError("a ( is never closed")
        return ParsedPattern(
            f"{opening if opening.endswith(':') else '(?:'}{inner.pattern})", inner.clauses
        )

    def _set(self) -> str:
        start, depth = self._position - 1, 0
        for token in _SET_TOKEN.finditer(self._pattern, start):
            opens = token[0].startswith("[") and not token[0].startswith("[:")
            depth += opens - (token[0] == "]")
            if depth == 0:
                self._position = token.end()
                return self._pattern[start : token.end()]
        raise PatternError("a [ is never closed")

    def _repeats(self) -> list[str]:
        repeats = []
        while (token := self._peek())[0] == "repeat":
            repeats.append(token[1].replace(" ", ""))
            self._position += len(token[1])
        return repeats

    def _peek(self) -> tuple[str | None, str]:
        token = _TOKEN.match(self._pattern, self._position)
        return (token.lastgroup, token[0]) if token else (None, "")

    def _skip(self, character: str) -> bool:
        found = self._pattern.startswith(character, self._position)
        self._position += found
        return found


def escape(text: str) -> str:
    return "".join(
        rf"\x{ord(each):02x}" if each.isascii() and not each.isalnum() else each for each in text
    )


def quote(text: str) -> str:
    """A pattern for `parse` that matches the text. `escape` is for the engine itself."""
    return _SPECIAL.sub(r"\\\g<0>", text)


def in_any_form(text: str) -> str:
    """As `escape`, but it matches the text composed or decomposed."""
    if text.isascii():
        return escape(text)
    return "".join(_any_of(forms_of(each)) for each in letters(text))


def _any_of(texts: Clause) -> str:
    return f"(?:{'|'.join(map(escape, texts))})"


def _may_skip(repeats: list[str]) -> bool:
    """A ? after another repeat only makes it lazy, but to take it as optional is safe."""
    return any(repeat in "*?" or repeat.startswith("{0") for repeat in repeats)
