"""Turns each way of writing an import or an export into bindings of one form."""

import re
from collections.abc import Iterator

from msgspec.structs import replace
from tree_sitter import Node

from readroom_sandbox.guest.graph import facts
from readroom_sandbox.guest.graph.facts import Binding
from readroom_sandbox.guest.graph.languages import Language
from readroom_sandbox.guest.symbols.captures import Captures, ParsedMatches

_PATH_LISTS = ("scoped_use_list", "namespace_use_declaration")
_LAST_WORD = re.compile(rb"([\w\x80-\xff$]+)\W*$")
_TYPE_ARGUMENTS = re.compile(rb"(?<=\w)[<\[(].*", re.DOTALL)
_GO_VERSION = re.compile(r"[/.]v\d+$")
_LONGEST = 300


def import_bindings(language: Language, matches: ParsedMatches) -> Iterator[Binding]:
    wildcards = set(matches.ranges("wildcard"))
    for role in ("wildcard", "module_import", "import", "default_import", "default_export"):
        for captures in matches.of(role):
            # The pattern for a plain import can match a wildcard's statement too.
            if role == "wildcard" or captures[role][0].byte_range not in wildcards:
                yield from _bindings(language, role, captures)


def text_of(node: Node) -> str:
    """Without the quotes around a path."""
    return (node.text or b"")[:_LONGEST].decode(errors="ignore").strip("\"'`<>")


def last_word(text: bytes) -> str:
    """`Cart` for `&shop::Cart<T>`."""
    word = _LAST_WORD.search(_TYPE_ARGUMENTS.sub(b"", text[:_LONGEST]))
    return word[1].decode(errors="ignore") if word else ""


def _bindings(language: Language, role: str, captures: Captures) -> Iterator[Binding]:
    start, end = captures[role][0].byte_range
    module = _module(language, captures["from"][0]) if "from" in captures else ""
    name, at = _name(role, captures, module) or (facts.WILDCARD, start)
    binding = Binding(name, facts.IMPORT, at, start, end, 0, module=module)
    if "value" in captures:
        binding.kind, binding.value = facts.UNPACKED, captures["value"][0].byte_range
    if "original" in captures:
        (original,) = captures["original"]
        binding.original = text_of(original)
        if module or binding.value:
            yield replace(
                binding, name=binding.original, kind=facts.RENAMED, at=original.start_byte
            )
    elif role in ("import", "default_import"):
        binding.original = name if role == "import" else facts.DEFAULT
    yield binding


def _name(role: str, captures: Captures, module: str) -> tuple[str, int] | None:
    if "name" in captures:
        return text_of(captures["name"][0]), captures["name"][0].start_byte
    if role == "default_export":
        return facts.DEFAULT, captures[role][0].start_byte
    if role == "wildcard":
        return None
    name, (path,) = last_word(_GO_VERSION.sub("", module).encode()), captures["from"]
    return name, path.start_byte + max(0, (path.text or b"").rfind(name.encode()))


def _module(language: Language, node: Node) -> str:
    """The path as written, after those of any lists around it, as in `use a::{b::{c}}`."""
    separator = language.separators[-1]
    parts = [] if node.type == "self" else [text_of(node)]
    while separator != "." and (around := node.parent):
        if around.type in _PATH_LISTS and node.type in ("use_list", "namespace_use_group"):
            parts[:0] = [text_of(each) for each in around.named_children[:-1][:1]]
        node = around
    return separator.join(parts)
