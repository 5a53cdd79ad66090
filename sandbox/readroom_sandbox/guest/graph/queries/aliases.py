"""The other names that a definition goes by."""

from collections.abc import Iterator

from readroom_sandbox.guest.graph import facts
from readroom_sandbox.guest.graph.facts import Key
from readroom_sandbox.guest.graph.reading.entities import UNKNOWN, Def
from readroom_sandbox.guest.graph.resolving.resolver import Resolver

_MOST_ALIASES = 2000


def aliases_of(resolver: Resolver, name: str, targets: list[Def]) -> list[Def]:
    """Each import, re-export or assignment that may rename a target, or one of its aliases."""
    identities = set(map(resolver.identity, targets))
    keys = [(Key.ALIAS_OF, name)]
    aliases: list[Def] = []
    for key in keys:
        for alias in resolver.files.keyed(*key):
            if len(aliases) < _MOST_ALIASES and _may_lead_to(resolver, alias, targets, identities):
                aliases.append(alias)
                identities.add(resolver.identity(alias))
                keys += [each for each in _keys_of(alias) if each not in keys]
    return aliases


def _keys_of(alias: Def) -> Iterator[tuple[str, str]]:
    if alias.binding.name == facts.DEFAULT:
        yield Key.IMPORTER_OF, facts.module_stem(alias.file.path)
    else:
        yield Key.ALIAS_OF, alias.binding.name


def _may_lead_to(resolver: Resolver, alias: Def, targets: list[Def], known: set[object]) -> bool:
    file, binding = alias.file, alias.binding
    if binding.kind in (facts.IMPORT, facts.UNPACKED):
        found = resolver.imports.follow(alias)
        is_lost = UNKNOWN in found if targets else not any(isinstance(e, Def) for e in found)
        if is_lost and binding.original != facts.DEFAULT:
            return True
    elif (written := binding.value or binding.declared) and _can_stand_for(alias, targets):
        found = resolver.resolve_text(file, *written)
    else:
        return False
    return any(isinstance(each, Def) and resolver.identity(each) in known for each in found)


def _can_stand_for(variable: Def, targets: list[Def]) -> bool:
    """`post = send` gives a function another name. `size = LIMIT` only copies a value."""
    return any(
        each.binding.kind not in facts.VARIABLE_KINDS and each.is_member == variable.is_member
        for each in targets
    )
