"""Which of a file's own bindings a name can mean, before any import or type is followed."""

from readroom_sandbox.guest.graph import facts
from readroom_sandbox.guest.graph.facts import Binding, ScopeKind
from readroom_sandbox.guest.graph.languages import CPP, PYTHON, C
from readroom_sandbox.guest.graph.reading.code_file import CodeFile
from readroom_sandbox.guest.graph.reading.expressions import Step, Use

_HIDDEN = frozenset({facts.RENAMED, facts.CONSTRUCTOR})


def fits(file: CodeFile, binding: Binding, step: Step) -> bool:
    """Whether a name that is used in this way can mean this kind of binding."""
    kind, language = binding.kind, file.language
    if kind in _HIDDEN or kind == "macro":
        return kind == "macro"
    if step.use is Use.TAG or (language is C and kind in facts.TAG_KINDS):
        return kind in facts.TYPE_KINDS - {"type"} and step.use in (Use.TAG, Use.ANY)
    if step.use is Use.TYPE:
        return language.hoists or (kind not in facts.CALLABLE_KINDS and kind != "field")
    if step.use is not Use.ANY and step.separator in language.methods_apart:
        return kind not in (facts.VARIABLE_KINDS if step.use is Use.CALL else facts.CALLABLE_KINDS)
    return True


def bound_in(file: CodeFile, scope: int, step: Step, is_deferred: bool) -> list[Binding]:
    """The scope's bindings that a bare name sees, leaving aside what a type's members are.

    `is_deferred` says that the name is in a function within the scope, and so is read later.
    """
    found = file.named_in(scope, step.name)
    kind = file.kind(scope)
    if file.language is C and step.use is Use.VALUE:
        found = found + file.c_locals(scope, step.name)
    if not found:
        return []
    if file.language is CPP and step.use is Use.CALL and file.scope_at(step.at) == scope:
        found = [each for each in found if each.kind != facts.LOCAL]  # `Cart(int n) : n(n)`
    if any(each.kind == facts.OUTER for each in found):
        return []
    found = [each for each in found if fits(file, each, step)]
    if kind in (ScopeKind.TYPE, ScopeKind.EXTENSION):
        if file.language is PYTHON and not is_deferred:
            return [each for each in found if each.end <= step.at]
        return [each for each in found if each.kind == facts.LOCAL]
    if kind == ScopeKind.NAMESPACE and (is_deferred or not file.language.hoists):
        return found
    return _current(file, found, step.at)


def _current(file: CodeFile, found: list[Binding], at: int) -> list[Binding]:
    """Of a scope's bindings of one name, those that may be in force at a place."""
    earlier = [each for each in found if each.end <= at or each.kind not in facts.VARIABLE_KINDS]
    if not earlier:
        return [each for each in found if each.start > at] if file.language.hoists else []
    last = earlier[-1]
    if len(earlier) == 1 or last.kind not in facts.VARIABLE_KINDS:
        return earlier
    if not file.language.hoists:
        return [last]
    # One that is indented further may be in a branch that was not taken.
    is_sure = _indent(file, last.start) <= _indent(file, at)
    declared = [each for each in earlier if each.declared]
    return declared or ([last] if is_sure else earlier)


def _indent(file: CodeFile, at: int) -> int:
    line = file.read(at - 200, at).rpartition(b"\n")[2]
    return len(line) - len(line.lstrip())
