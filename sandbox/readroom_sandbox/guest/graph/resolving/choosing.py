"""Narrows the definitions that share a name to those that one use can mean."""

import posixpath
import re
from functools import cache
from typing import TYPE_CHECKING

from readroom_sandbox.guest.graph import facts
from readroom_sandbox.guest.graph.facts import Range
from readroom_sandbox.guest.graph.languages import JAVA, SWIFT, C
from readroom_sandbox.guest.graph.reading.code_file import CodeFile
from readroom_sandbox.guest.graph.reading.entities import CodeType, Def
from readroom_sandbox.guest.graph.reading.expressions import Step, Use, arguments_from
from readroom_sandbox.guest.graph.reading.parameters import parameters_of
from readroom_sandbox.guest.graph.reading.type_text import written_types
from readroom_sandbox.guest.graph.resolving.scopes import fits

if TYPE_CHECKING:
    from readroom_sandbox.guest.graph.resolving.resolver import Resolver

_LITERALS = re.compile(
    rb"""(?P<String>".*)|(?P<Class>[\w.\[\]]+\.class)|(?P<boolean>true|false)|(?P<char>'.*')
    |(?P<int>-?\d+)|(?P<long>-?\d+[lL])|(?P<double>-?\d*\.\d+[dD]?)|(?P<float>-?[\d.]+[fF])""",
    re.VERBOSE | re.DOTALL,
)
_NEW = re.compile(rb"new\s+([\w.]+)(?:<[^(]*>)?\([^()]*\)")
_TYPE_PARAMETER = re.compile(r"[A-Z]\d?|T[A-Z]\w*")
_ARGUMENT_LABEL = re.compile(rb"`?(\w+)`?:")
_PARAMETER_LABEL = re.compile(rb"(?:@\w+ )*`?(\w+)")
_NAME_FIRST = re.compile(rb"[\w\s]+:\s*")


class Chooser:
    """Chooses among overloads, and between declarations and definitions."""

    def __init__(self, resolver: "Resolver") -> None:
        self._resolver = resolver
        self.parameters = cache(parameters_of)
        self.parameter_types = cache(self._parameter_types)

    def fitting(self, found: list[Def], file: CodeFile, step: Step) -> list[Def]:
        """Those that the step's use and its number of arguments allow, which may be none."""
        found = [each for each in found if fits(each.file, each.binding, step)]
        if not file.language.overloads or not step.bracket or not found:
            return found
        arguments = list(arguments_from(file, step.bracket))
        if file.language is SWIFT:
            labels = _labels(file, arguments, _ARGUMENT_LABEL)
            found = [e for e in found if not e.is_callable or self._takes_labels(e, labels)]
        count = len(arguments)
        # A trailing lambda is one more argument, and a C# extension method takes one more.
        counts = range(count, count + 1 + file.language.extensible)
        taken = {
            len(p.written)
            for p in (self.parameters(each) for each in found if each.is_callable)
            if p.least <= counts[-1] and counts[0] <= p.most
        }
        # Only a C++ declaration says which parameters have defaults, so go by their number.
        return [
            each
            for each in found
            if not each.is_callable or len(self.parameters(each).written) in taken
        ]

    def best(self, found: list[Def], file: CodeFile, step: Step) -> list[Def]:
        if len(found) > 1 and file.language.family == "c":
            found = self._nearest(self.defining(found), file)
        if len(found) > 1 and step.use is Use.CALL and not file.language.hoists:
            found = [each for each in found if each.binding.kind != "field"] or found
        if len(found) > 1 and file.language.overloads and step.bracket:
            found = self._by_arguments(found, file, step)
        return found

    def defining(self, found: list[Def]) -> list[Def]:
        """Leaves out each C declaration whose definition is there too."""
        defined = {self.arity(each) for each in found if each.binding.kind != "declaration"}
        return [
            each
            for each in found
            if each.binding.kind != "declaration" or self.arity(each) not in defined
        ]

    def not_overridden(self, inherited: list[Def], own: list[Def]) -> list[Def]:
        taken = [self.parameter_types(each) for each in own]
        return [
            each
            for each in inherited
            if not any(may_override(t, self.parameter_types(each)) for t in taken)
        ]

    def is_same_overload(self, one: Def, other: Def) -> bool:
        is_plain_c = C in (one.file.language, other.file.language)
        return is_plain_c or self.parameter_types(one) == self.parameter_types(other)

    def arity(self, definition: Def) -> int:
        return len(self.parameters(definition).written) if definition.is_callable else 0

    def _parameter_types(self, function: Def) -> list[str]:
        """Each one's last word, without its arguments."""
        return [_type_name(function.file, each) for each in self.parameters(function).written]

    def _takes_labels(self, function: Def, labels: list[bytes]) -> bool:
        """In Swift they are part of a function's name. Those with defaults can be left out."""
        own = iter(_labels(function.file, self.parameters(function).written, _PARAMETER_LABEL))
        return all(label in own for label in labels if label != b"_")

    def _nearest(self, found: list[Def], file: CodeFile) -> list[Def]:
        """C does not say which of two like-named things is linked, but includes can."""
        included = tuple(f"/{each.module.lstrip('./')}" for each in file.named(facts.INCLUDES))
        own = [each for each in found if each.file is file]
        direct = [each for each in found if f"/{each.file.path}".endswith(included)]
        folder = posixpath.dirname(file.path)
        beside = [each for each in direct if posixpath.dirname(each.file.path) == folder]
        return own or beside or direct or found

    def _by_arguments(self, found: list[Def], file: CodeFile, step: Step) -> list[Def]:
        """An overload wins if it takes an argument's very type where others take another."""
        for place, argument in enumerate(arguments_from(file, step.bracket)):
            for name in self._type_names(file, argument):
                exact = [each for each in found if self.parameter_types(each)[place:][:1] == [name]]
                if exact:
                    found = exact
                    break
            if len(found) == 1:
                break
        return found

    def _type_names(self, file: CodeFile, argument: Range) -> list[str]:
        """The names of the argument's type and of its ancestors, as far as they are plain."""
        if literal := file.language is JAVA and _LITERALS.fullmatch(file.text, *argument):
            return [literal.lastgroup or ""]
        types = self._resolver.inference.of_value(file, *argument)
        if len(types) == 1 and isinstance(types[0], CodeType):
            lineage = self._resolver.hierarchy.lineage(types[0])
            return [each.definition.binding.name for each in lineage if each.definition]
        if made := _NEW.fullmatch(file.text, *argument):
            return [_type_name(file, made.span(1))]
        named = self._resolver.resolve_text(file, *argument)
        if len(named) == 1 and isinstance(named[0], Def) and named[0].binding.declared:
            return [_type_name(named[0].file, named[0].binding.declared)]
        return []


def may_override(types: list[str], inherited: list[str]) -> bool:
    """Whether parameters match those of an ancestor's method, which may have type parameters."""
    return len(types) == len(inherited) and all(
        own == theirs or _TYPE_PARAMETER.fullmatch(theirs)
        for own, theirs in zip(types, inherited, strict=True)
    )


def _labels(file: CodeFile, items: list[Range], pattern: re.Pattern[bytes]) -> list[bytes]:
    return [label[1] for each in items if (label := pattern.match(file.text, *each))]


def _type_name(file: CodeFile, written: Range) -> str:
    start, end = written
    if name_first := file.language.family != "c" and _NAME_FIRST.match(file.text, start, end):
        start = name_first.end()
    first = next(written_types(file, start, end), None)
    is_array = b"[" in file.read(start, end).partition(b"<")[0]
    return first.name.rpartition(".")[2].rpartition(":")[2] + "[]" * is_array if first else ""
