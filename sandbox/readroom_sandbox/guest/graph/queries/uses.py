"""Finds each place that uses a symbol, under its own name or another."""

import re
from collections.abc import Iterator

from readroom_sandbox.guest.graph import facts
from readroom_sandbox.guest.graph.languages import ECMASCRIPT, KOTLIN, PYTHON, RUBY
from readroom_sandbox.guest.graph.queries.found import Outcome, Verdict
from readroom_sandbox.guest.graph.queries.judge import Judge
from readroom_sandbox.guest.graph.queries.texts import outside_code
from readroom_sandbox.guest.graph.reading.code_file import CodeFile
from readroom_sandbox.guest.graph.reading.entities import Def
from readroom_sandbox.guest.graph.reading.expressions import Step, Use
from readroom_sandbox.guest.graph.resolving.readings import Reading, is_call, readings_of
from readroom_sandbox.guest.graph.resolving.resolver import Resolver
from readroom_sandbox.protocol.references import ReferenceKind

_RUBY_SUFFIX = re.compile(rb"[?!](?!=)")
_NO: Outcome = ("use", Verdict.NO)
_FOLLOWED = (facts.IMPORT, facts.RENAMED, facts.UNPACKED)


class Uses:
    """Judges the places in parsed files that hold a word."""

    def __init__(self, resolver: Resolver, judge: Judge, wants_calls: bool = False) -> None:
        """With `wants_calls`, a base clause that calls a constructor counts as a call."""
        self._resolver = resolver
        self._judge = judge
        self._wants_calls = wants_calls
        self._definitions = {(each.file, each.binding.at) for each in judge.targets}
        kinds = {each.binding.kind for each in judge.targets}
        self._is_type = bool(kinds & facts.TYPE_KINDS)
        self._is_macro = "macro" in kinds
        self._is_callable = bool(kinds & facts.CALLABLE_KINDS)

    def of_name(self, file: CodeFile, word: str, at: int) -> Outcome:
        if outside := outside_code(file, word, at):
            return outside
        if (binding := file.named_at(at, word)) and binding.kind != facts.OUTER:
            return self._at_binding(Def(file, binding))
        return self._at_use(file, word, at)

    def of_alias(self, file: CodeFile, word: str, at: int) -> Outcome:
        """An alias's name means nothing by itself, so here it must be resolved."""
        if outside_code(file, word, at):
            return _NO
        if binding := file.named_at(at, word):
            return self._at_alias(Def(file, binding))
        reading = readings_of(self._resolver, file, at, at + len(word.encode()))[-1]
        if reading.is_label or reading.steps[-1].name != word:
            return _NO
        if any(isinstance(each, Def) for each in reading.entities):
            return self._kind(file, reading), self._judge.of_reading(file, reading)
        is_own = any(Def(file, each) in self._judge.aliases for each in file.named(word))
        return self._kind(file, reading), Verdict(is_own and len(reading.steps) == 1)

    def _at_alias(self, found: Def) -> Outcome:
        if found.binding.kind not in _FOLLOWED:
            return _NO
        is_lost = not any(isinstance(e, Def) for e in self._resolver.imports.follow(found))
        return _NO if is_lost and found not in self._judge.aliases else self._at_binding(found)

    def _at_binding(self, found: Def) -> Outcome:
        file, binding = found.file, found.binding
        if binding.kind in _FOLLOWED:
            entities = self._resolver.imports.follow(found)
            reading = Reading([Step(binding.name, binding.at, Use.ANY)], entities)
            kind: ReferenceKind = "use" if binding.kind == facts.UNPACKED else "import"
            return kind, self._judge.of_reading(file, reading)
        if (file, binding.at) in self._definitions or binding.kind in (
            facts.CONSTRUCTOR,
            facts.LOCAL,
        ):
            return _NO
        is_set = binding.kind in facts.VARIABLE_KINDS and not binding.declared
        # A grammar can take a macro's use for a definition.
        if is_set or (self._is_macro and binding.kind != "macro"):
            return "use", self._judge.of_definition(found)
        # An override certainly implements the method, but only its name refers to it.
        return "implementation", min(self._judge.of_override(found), Verdict.POSSIBLE)

    def _at_use(self, file: CodeFile, word: str, at: int) -> Outcome:
        end = at + len(word.encode())
        if file.language is RUBY and _RUBY_SUFFIX.match(file.text, end):
            return _NO
        if file.language in (PYTHON, ECMASCRIPT) and file.is_in_import(at):
            return ("import", Verdict(not self._judge.targets))  # It is in a module's path.
        verdict, reading = max(self._judged(file, at, end), key=lambda each: each[0])
        if reading.steps[-1].name != word:
            return self._with_sigil(reading.steps[-1], verdict)
        return (self._kind(file, reading), verdict) if verdict else _NO

    def _judged(self, file: CodeFile, at: int, end: int) -> Iterator[tuple[Verdict, Reading]]:
        for reading in readings_of(self._resolver, file, at, end):
            yield self._judge.of_reading(file, reading), reading

    def _with_sigil(self, step: Step, verdict: Verdict) -> Outcome:
        """PHP's `Cart::$rate` is the member `rate`, and Ruby's `@rate` may be behind one."""
        if step.separator == "::":
            return "use", verdict
        is_field = any(each.binding.kind == "field" for each in self._judge.targets)
        return "use", Verdict(step.name[0] == "@" and is_field)

    def _kind(self, file: CodeFile, reading: Reading) -> ReferenceKind:
        at = reading.steps[-1].at
        if file.is_in_import(at):
            return "import"
        is_called = is_call(file, reading.steps)
        is_base = self._is_type and _is_base(file, reading.steps[-1])
        if is_base and not (is_called and self._wants_calls):
            return "implementation"
        needs_no_brackets = file.language in (RUBY, KOTLIN) and self._is_callable
        return "call" if is_called or needs_no_brackets else "use"


def _is_base(file: CodeFile, step: Step) -> bool:
    scope = file.scope_at(step.at)
    return file.holds_members(scope) and any(
        each.start <= step.at < each.end and each.original == step.name
        for each in file.named(facts.bases_name(scope))
    )
