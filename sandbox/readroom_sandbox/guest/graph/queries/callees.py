"""Finds the calls in a definition's body that lead to the snapshot's own definitions, or may."""

import re
from collections.abc import Iterator

from readroom_sandbox.guest.graph import facts
from readroom_sandbox.guest.graph.facts import ScopeKind
from readroom_sandbox.guest.graph.languages import RUBY
from readroom_sandbox.guest.graph.queries.found import Found, Verdict
from readroom_sandbox.guest.graph.queries.judge import Judge
from readroom_sandbox.guest.graph.reading.code_file import CodeFile
from readroom_sandbox.guest.graph.reading.entities import Def
from readroom_sandbox.guest.graph.reading.expressions import chain_ending_with
from readroom_sandbox.guest.graph.resolving.readings import is_call, readings_of
from readroom_sandbox.guest.graph.resolving.resolver import Resolver

_NAME = re.compile(rb"(?<![\w\x80-\xff])[A-Za-z_\x80-\xff][\w\x80-\xff]*")
_RUBY_NAME = re.compile(_NAME.pattern + rb"(?:[?!](?!=))?")


def callees_of(resolver: Resolver, caller: Def) -> Iterator[Found]:
    file, binding = caller.file, caller.binding
    names = _RUBY_NAME if file.language is RUBY else _NAME
    for name in names.finditer(file.text, binding.at, binding.end):
        if _may_be_call(file, name) and (found := _callee(resolver, file, *name.span())):
            yield found


def _may_be_call(file: CodeFile, name: re.Match[bytes]) -> bool:
    at = name.start()
    if not file.is_code(at) or file.named_at(at, name[0].decode()):
        return False
    return file.language is RUBY or is_call(file, chain_ending_with(file, *name.span()).steps)


def _callee(resolver: Resolver, file: CodeFile, at: int, end: int) -> Found | None:
    reading = readings_of(resolver, file, at, end)[-1]
    name = reading.steps[-1].name
    callees = [each for each in reading.entities if isinstance(each, Def)]
    is_resolved = len(callees) == len(reading.entities)
    if not is_resolved:
        named = resolver.files.defining(name)
        akin = [each for each in named if each.file.language.family == file.language.family]
        is_possible = akin and Judge(resolver, akin).of_reading(file, reading) is not Verdict.NO
        callees += akin if is_possible else []
    # Only the definition says whether a bare name in Ruby is a call.
    is_written = is_call(file, reading.steps)
    callees = [each for each in callees if each.is_callable or (is_written and not _is_local(each))]
    if not callees:
        return None
    is_one = len(set(map(resolver.identity, callees))) == 1
    first = callees[0]
    return Found(
        file=resolver.files.stored_as(file),
        at=at,
        kind="call",
        certain=is_resolved and is_one,
        callee=f"{first.owner_name}.{first.binding.name}".lstrip(".") if is_one else name,
        definition=first if is_one else None,
    )


def _is_local(found: Def) -> bool:
    is_in_function = found.file.kind(found.binding.scope) in (ScopeKind.FUNCTION, ScopeKind.BLOCK)
    return is_in_function and found.binding.kind in facts.VARIABLE_KINDS
