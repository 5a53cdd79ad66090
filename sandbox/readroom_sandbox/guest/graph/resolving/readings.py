"""What one name in the code may stand for, given how it is written."""

import re

from msgspec import Struct
from msgspec.structs import replace

from readroom_sandbox.guest.graph import facts
from readroom_sandbox.guest.graph.facts import ScopeKind
from readroom_sandbox.guest.graph.languages import (
    CPP,
    ECMASCRIPT,
    GO,
    JAVA,
    KOTLIN,
    PYTHON,
    RUBY,
    RUST,
    SWIFT,
)
from readroom_sandbox.guest.graph.reading.code_file import CodeFile
from readroom_sandbox.guest.graph.reading.entities import UNKNOWN, Def, Entity
from readroom_sandbox.guest.graph.reading.expressions import (
    UNREADABLE,
    Step,
    Use,
    chain_before,
    chain_ending_with,
    code_before,
    opening_before,
)
from readroom_sandbox.guest.graph.resolving.resolver import Resolver

_CALLED_BEFORE = re.compile(rb"(?:\bnew |@|[\s(>]<)\Z")
_CALLED_AFTER = {
    language: re.compile(pattern)
    for language, pattern in {
        KOTLIN: rb" \{",
        SWIFT: rb" \{",
        RUBY: rb"\.new\b",
        RUST: rb"!",
        GO: rb"\[[\w.*, \[\]]+\]\(",
        ECMASCRIPT: rb"\.(?:call|apply)\(|`",
    }.items()
}
_CPP_OBJECT = re.compile(rb"(?: \w+)?[({]")
_TAG_OPENING = re.compile(rb"(?:[\s(>{]<|</)\Z")
_ATTRIBUTE_VALUE = re.compile(rb"=[{\"']")
_DECLARED_OBJECT = re.compile(rb"\w: ([\w.]+(?:<.*>)?) = \Z")
_MOST_NESTED_LITERALS = 4


class Reading(Struct, frozen=True):
    """One way to read a name."""

    steps: list[Step]
    entities: list[Entity]
    is_label: bool = False
    """It names a field in a literal, or an argument in a call."""


def readings_of(resolver: Resolver, file: CodeFile, at: int, end: int) -> list[Reading]:
    """Only a shorthand such as `{ name }` has two."""
    steps, start = chain_ending_with(file, at, end)
    language = file.language
    if language.family == "c" and steps[0].name == UNREADABLE and steps[1].separator == ".":
        owners = _literal_type(resolver, file, start)  # `{ .name = 1 }`
        return [Reading(steps, resolver.walk(owners, file, steps))]
    if language is ECMASCRIPT and len(steps) == 1 and _is_markup(file, at, end):
        prop = Reading(steps, [UNKNOWN], is_label=True)
        is_component = file.read(at - 1, at) in b"</" and steps[0].name[0].isupper()
        return [Reading(steps, resolver.resolve(file, steps))] if is_component else [prop]
    label = len(steps) == 1 and language.label and language.label.match(file.text, end)
    if not label or (opening := _label_list(file, start)) is None:
        return [Reading(steps, resolver.resolve(file, steps))]
    field = Reading(steps, _labelled(resolver, file, opening, steps[0]), is_label=True)
    is_field = any(isinstance(each, Def) for each in field.entities)
    if label.lastgroup == "both" or (label.lastgroup == "maybe" and not is_field):
        return [field, Reading(steps, resolver.resolve(file, steps))]
    return [field]


def is_call(file: CodeFile, steps: list[Step]) -> bool:
    last, start = steps[-1], steps[0].at
    if last.use is Use.CALL:
        return True
    end, after = last.at + len(last.name.encode()), _CALLED_AFTER.get(file.language)
    if file.language is CPP and file.kind(file.scope_at(start)) == ScopeKind.BLOCK:
        after = _CPP_OBJECT  # `Cart cart(1);`
    if after and after.match(file.text, end):
        return True
    is_last = file.read(end, end + 1) != b"."
    return is_last and bool(_CALLED_BEFORE.search(file.read(start - 5, start)))


def _is_markup(file: CodeFile, at: int, end: int) -> bool:
    """True of the name of a JSX element or attribute."""
    is_tag = _TAG_OPENING.search(file.read(at - 3, at))
    return file.path.endswith("x") and bool(is_tag or _ATTRIBUTE_VALUE.match(file.text, end))


def _label_list(file: CodeFile, at: int) -> int | None:
    """The bracket of the list, if the name starts one of its items."""
    before = code_before(file, at)
    if file.read(before - 1, before) not in (b",", b"(", b"{"):
        return None
    opening = opening_before(file, at)
    if opening is None:  # It is too far back, so this is a long literal.
        return 0 if file.language in (GO, ECMASCRIPT) else None
    if file.read(opening, opening + 1) not in file.language.label_openers:
        return None
    return None if file.is_in_import(at) else opening


def _labelled(resolver: Resolver, file: CodeFile, opening: int, step: Step) -> list[Entity]:
    if file.language is ECMASCRIPT:  # Only `const a: Type = {` says what an object is.
        declared = _DECLARED_OBJECT.search(file.read(opening - 100, opening))
        if not declared:
            return [UNKNOWN]
        start, end = (opening - len(declared.string) + each for each in declared.span(1))
        holders = resolver.inference.of_type(file, start, end)
        return resolver.member(holders, file, step) or [UNKNOWN]
    owners = _literal_type(resolver, file, opening + 1)
    types = [each for each in owners if not isinstance(each, Def) or _is_type(each)]
    holders = resolver.inference.holders(types)
    if file.language is PYTHON and resolver.member(holders, file, Step("__init__", step.at)):
        return [UNKNOWN]  # It is a parameter, which may or may not set the field.
    use = Use.ANY if file.language is JAVA else Use.VALUE  # An annotation's are methods.
    return resolver.member(holders, file, replace(step, separator=".", use=use)) or [UNKNOWN]


def _literal_type(resolver: Resolver, file: CodeFile, at: int) -> list[Entity]:
    """What stands before the brackets around a place. An inner literal may leave it out."""
    for _ in range(_MOST_NESTED_LITERALS):
        if (opening := opening_before(file, at)) is None:
            break
        at, end = opening, code_before(file, opening)
        before = file.read(end - 1, end)
        if before == b"=" and file.language.family == "c":
            return _initialised(resolver, file, code_before(file, end - 1))
        if before not in (b"{", b",", b":") or file.language.family not in ("go", "c"):
            return resolver.resolve(file, chain_before(file, end).steps)
    return [UNKNOWN]


def _initialised(resolver: Resolver, file: CodeFile, end: int) -> list[Entity]:
    """The C variable or field before `= {`."""
    steps, start = chain_before(file, end)
    if steps[0].name == UNREADABLE and len(steps) > 1:
        return resolver.walk(_literal_type(resolver, file, start), file, steps)
    if declared := file.named_at(start, steps[0].name):
        return [Def(file, declared)]
    return resolver.resolve(file, [replace(steps[0], at=end)])


def _is_type(definition: Def) -> bool:
    binding = definition.binding
    is_variant = definition.file.language is RUST and binding.kind == "constant"
    return binding.kind in facts.TYPE_KINDS or is_variant
