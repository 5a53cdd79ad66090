"""Says whether a name that could not be resolved is at least written as a target could be."""

import posixpath
import re
from collections.abc import Hashable
from functools import cache

from readroom_sandbox.guest.graph import facts
from readroom_sandbox.guest.graph.languages import C_SHARP, ECMASCRIPT, GO, JAVA, RUST, SWIFT, C
from readroom_sandbox.guest.graph.reading.code_file import CodeFile
from readroom_sandbox.guest.graph.reading.entities import (
    Def,
)
from readroom_sandbox.guest.graph.reading.expressions import Step, Use, code_before
from readroom_sandbox.guest.graph.resolving.readings import Reading
from readroom_sandbox.guest.graph.resolving.resolver import Resolver

_PRIVATE = re.compile(rb"\bprivate\s")
# In these, a call that does not fit a method's parameters is surely not of that method.
_STRICT = (JAVA, RUST, SWIFT, C_SHARP)


class Unresolved:
    """Rules a place out only by its syntax, or because the targets are private to another."""

    def __init__(self, resolver: Resolver, targets: list[Def]) -> None:
        self._resolver = resolver
        self._targets = _one_of_each_sort(targets)
        self.is_open_to = cache(self._is_open_to)

    def may_be_target(self, file: CodeFile, reading: Reading) -> bool:
        step, language = reading.steps[-1], file.language
        is_strict = not reading.is_label and (language in _STRICT or step.use is Use.TAG)
        return any(
            not is_strict
            or each.file.language is not language
            or self._resolver.chooser.fitting([each], file, step)
            for each in self._targets
            if _can_be_written(each, file, reading) and _reaches(file, each)
        )

    def _is_open_to(self, family: str) -> bool:
        """Another language may call a target, unless it has its own definition of the name."""
        if not self._targets or any(e.file.language.family == family for e in self._targets):
            return True
        named = self._resolver.files.defining(self._targets[0].binding.name)
        return all(each.file.language.family != family for each in named)


def _one_of_each_sort(targets: list[Def]) -> list[Def]:
    """A common name has thousands. Where nothing is private or overloaded, one stands for all."""
    return list({_sort_of(each): each for each in targets}.values())


def _sort_of(target: Def) -> Hashable:
    language = target.file.language
    if not language.hoists:
        return target
    return language, target.binding.kind, target.is_member, _is_variant(target)


def _can_be_written(target: Def, file: CodeFile, reading: Reading) -> bool:
    step, language, kind = reading.steps[-1], file.language, target.binding.kind
    if reading.is_label:
        return target.is_member and (kind in facts.VARIABLE_KINDS or language is ECMASCRIPT)
    if not target.is_member:
        is_of_value = language is GO and len(reading.steps) > 2
        return kind == "macro" or not (is_of_value or step.separator in language.members_after)
    if step.separator or language.implicit_self or step.use is Use.ANY:
        return True
    return _is_variant(target) or _is_for_macro(file, step)


def _reaches(file: CodeFile, target: Def) -> bool:
    home, binding = target.file, target.binding
    if home is file or home.language.family != file.language.family:
        return True
    if home.language is GO and not binding.name[0].isupper():
        return posixpath.dirname(home.path) == posixpath.dirname(file.path)
    return home.language is not JAVA or not _PRIVATE.search(home.text, binding.start, binding.at)


def _is_for_macro(file: CodeFile, step: Step) -> bool:
    """A C macro can take a field's bare name, as `offsetof` does."""
    if file.language is not C:
        return False
    before, end = code_before(file, step.at), step.at + len(step.name)
    return file.read(before - 1, before) in b",(" and file.read(end, end + 1) in b",).[ "


def _is_variant(member: Def) -> bool:
    """An enum's constants can be imported, and can use each other."""
    around = member.file.opener(member.binding.scope)
    return bool(around and around.kind == "enum")
