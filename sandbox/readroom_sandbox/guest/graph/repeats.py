"""Notices when a use is written just like an earlier one, so that it need not be resolved again."""

import re
from collections.abc import Hashable

from readroom_sandbox.guest.graph.code_file import CodeFile
from readroom_sandbox.guest.graph.languages import C

# Reversed: names and separators, and then enough of what precedes them to show that they start
# the expression. That leaves out whatever follows a bracket, a string or a broken line.
_PLAIN_CHAIN = re.compile(rb"((?:(?:\.|>-|::)\w++)*+)(?:[(,=@&*\[]|[ \t]*+\n|[ \t]++[\w(,={]\w*)")
_NEAR_BYTES = 120


def shape_of(file: CodeFile, word: str, at: int) -> Hashable | None:
    """Equal for two uses in a file only if they must mean the same. None if that is not plain."""
    text, language, end = file.text, file.language, at + len(word)
    before = _PLAIN_CHAIN.match(text[max(0, at - _NEAR_BYTES) : at].tobytes()[::-1])
    after = text[end : end + 2].tobytes()
    if not before or not word.isascii() or (language.label and language.label.match(text, end)):
        return None
    is_call = after[:1] == b"("
    if (is_call and language.overloads) or after[:1] in b"< " or _continues_line(before):
        return None
    root = re.split(rb"\W", before[1])[-1][::-1].decode() or word
    bound, scope = file.named(root), file.scope_at(at)
    if file.holds_members(scope) or file.is_in_import(at):
        return None
    if language is C and (before[1] or not is_call):
        bound = file.c_locals(scope, root)
    elif not language.implicit_self and root not in language.selves:
        # Every function sees the same top-level bindings.
        scope = scope if any(each.scope for each in bound) else min(scope, 1)
    return before[0], after[:1], scope, sum(each.end <= at for each in bound)


def _continues_line(before: re.Match[bytes]) -> bool:
    """Whether the line before ends with a separator."""
    return before[0].endswith(b"\n") and before.string[before.end() :][:1] in b".>"
