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
            if len(aliases) < _MOST_ALIASES and _may_lead_to(resolver, alias, identities, key):
                aliases.append(alias)
                identities.add(resolver.identity(alias))
                keys += [each for each in _keys_of(alias) if each not in keys]
    return aliases


def _keys_of(alias: Def) -> Iterator[tuple[str, str]]:
    if alias.binding.name == facts.DEFAULT:
        yield Key.IMPORTER_OF, facts.module_stem(alias.file.path)
    else:
        yield Key.ALIAS_OF, alias.binding.name


def _may_lead_to(
    resolver: Resolver, alias: Def, identities: set[object], key: tuple[str, str]
) -> bool:
    file, binding = alias.file, alias.binding
    if binding.kind == facts.IMPORT:
        found = resolver.imports.follow(alias)
    elif written := binding.declared if binding.kind == "type" else binding.value:
        found = resolver.resolve_text(file, *written)
    else:
        return False
    if binding.kind == facts.IMPORT and UNKNOWN in found and key[0] == Key.ALIAS_OF:
        return True
    return any(isinstance(each, Def) and resolver.identity(each) in identities for each in found)
