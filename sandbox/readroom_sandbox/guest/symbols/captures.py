"""Sorts what a grammar's queries captured by role. `queries/README.md` lists the roles."""

import re
from collections import defaultdict

from msgspec import Struct
from tree_sitter import Node

from readroom_sandbox.guest.graph.facts import Range

Captures = dict[str, list[Node]]

_DETAILS = ("declared", "value", "items")
_NOT_ROLES = frozenset({*_DETAILS, "name", "owner", "from", "original"})
# These roles are read apart from the names that a file defines.
_UNNAMED = frozenset(
    """comment string scope record base derived package include wildcard import module_import
    default_import default_export""".split()  # noqa: SIM905 (a list would take a line for each)
)
_QUALIFIER = re.compile(r"::|\.")
_DECORATION = re.compile(r"(?<!operator)(?<!<)[<\[].*[>\]]|\.prototype$|^[*&:\s]+", re.DOTALL)
_LONGEST_NAME = 200


class Named(Struct, gc=False):
    """A name that the file defines, with all that the patterns said about it."""

    role: str
    name: str
    at: int
    node: Node
    span: Range
    """Of the name as it is written, with any qualifier and type arguments."""
    whole: list[Node]
    """One node, or in Dart a head and then its body."""
    owner: Range | None = None
    details: tuple[Range | None, Range | None, Range | None] = (None, None, None)
    """Its declared type, its value, and what it is an item of."""


class ParsedMatches:
    """One file's matches."""

    def __init__(self, source: bytes, matches: list[tuple[int, Captures]], is_c: bool) -> None:
        self._source = source
        self._is_c = is_c
        self._by_role: dict[str, list[Captures]] = defaultdict(list)
        self._named: dict[tuple[int, bool], Named] = {}
        by_pattern: dict[int, list[Captures]] = defaultdict(list)
        for pattern, captures in matches:
            if captures:
                by_pattern[pattern].append(captures)
        for _, group in sorted(by_pattern.items()):
            role = next(each for each in group[0] if each[0] != "_" and each not in _NOT_ROLES)
            if role in _UNNAMED:
                self._by_role[role] += group
            else:
                self._add_names(role, group)
        self.named = list(self._named.values())

    def of(self, role: str) -> list[Captures]:
        return self._by_role.get(role, [])

    def ranges(self, role: str) -> list[Range]:
        return [captures[role][0].byte_range for captures in self.of(role)]

    def _add_names(self, role: str, group: list[Captures]) -> None:
        # A constructor's parameter can be both a member and a local.
        is_member = role == "member"
        for captures in group:
            node, whole, kind = captures["name"][0], captures[role], role
            if self._is_c:
                node, kind = _declared(node, role)
            start, end = node.byte_range
            named = self._named.get((start, is_member))
            if named is None and end > start and role != "detail":
                name = self._source[start : min(end, start + _LONGEST_NAME)].decode(errors="ignore")
                named = Named(kind, name, start, node, (start, end), whole)
                if not name.isidentifier():
                    self._unqualify(named)
                self._named[start, is_member] = named
            if named and len(captures) > 2:
                named.owner = named.owner or _range(captures, "owner")
                declared, value, items = named.details
                named.details = (
                    declared or _range(captures, "declared"),
                    value or _range(captures, "value"),
                    items or _range(captures, "items"),
                )

    def _unqualify(self, named: Named) -> None:
        """Takes the name out of `Owner::name<T>`, and notes the owner."""
        start, end = named.span
        written = self._source[start : min(end, start + _LONGEST_NAME)]
        *owners, named.name = _QUALIFIER.split(_DECORATION.sub("", named.name))
        named.at += max(0, written.rfind(named.name.encode()))
        if owners and named.role != "namespace":
            named.owner = (start, start + len(written[: named.at - start].rstrip(b":. \n")))


def last_name(text: str) -> str:
    """`Owner` for `*outer::Owner<T>`."""
    return _QUALIFIER.split(_DECORATION.sub("", text))[-1]


def _range(captures: Captures, detail: str) -> Range | None:
    return captures[detail][0].byte_range if detail in captures else None


def _declared(node: Node, kind: str) -> tuple[Node, str]:
    """Digs the name out of a C declarator such as `*(*name[2])(int)`."""
    wrapper = ""
    while node.type.endswith("declarator") and node.named_child_count:
        wrapper = node.type
        node = node.child_by_field_name("declarator") or node.named_children[-1]
    is_prototype = wrapper == "function_declarator" and kind in ("variable", "field")
    return node, "declaration" if is_prototype else kind
