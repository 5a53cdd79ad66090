"""Secrets that take several lines: private keys, and the data of a Kubernetes Secret."""

import re
from collections.abc import Iterator

from readroom_policies.masking.rules import (
    CharRange,
    ContextRule,
    Rule,
    ScannedText,
    compiled,
    matched,
)
from readroom_policies.masking.values import Grade, grade, oddness

_LONGEST_GAP = 300  # Room for headers, or for the quotes and calls between the lines of a key.
_BASE64_RUN = re.compile(r"(?<!\\)[A-Za-z0-9+/]{16,}=*")
_SHORT_LINE = re.compile(r"\n[ \t]*[A-Za-z0-9+/]+=*(?=\n|\Z)")
_KEY_END = re.compile(r"---- ?(?:END|BEGIN)|Private-MAC|Private-Lines")
_DATA = r"(?m)^( *)(?:data|stringData): *\n"
_JSON_DATA = r'"(?:data|stringData)": *\{((?:\s*"[\w.-]+": *"(?:[^"\\]|\\.)*",?)*)'
_JSON_VALUE = re.compile(r'": *"((?:[^"\\]|\\.)*)"')
_ENTRY = re.compile(r"""(?m)^ *[\w."'/-]+: +(?:[|>][+-]?\n)?["']?""")


def _key_body(scanned: ScannedText, header: CharRange) -> list[CharRange]:
    """From the first encoded line after the header to the last, even if the footer is missing."""
    text, start, end = scanned.text, None, header[1]
    while True:
        footer = _KEY_END.search(text, end, end + _LONGEST_GAP)
        run = _BASE64_RUN.search(text, end, footer.start() if footer else end + _LONGEST_GAP)
        if run is None:
            break
        run = _BASE64_RUN.match(text, run.start()) or run  # The window may have cut it short.
        if start is None and oddness(run[0]) > 0.3 and len(set(run[0])) > 3:
            start = run.start()
        elif start is None and run.end() > header[1] + _LONGEST_GAP:
            break
        end = run.end()
    if start is None:
        return []
    if footer:  # The last line, and a checksum, can be of any length.
        end += len(re.sub(r"(?:\\[nr]|[^\w=])*\Z", "", text[end : footer.start()]))
    return [(start, end + len(matched(_SHORT_LINE, text, end)))]


def indented_block(scanned: ScannedText, start: int, indent: int) -> CharRange:
    """The lines from `start` on that are indented by more than `indent`."""
    lines = re.compile(rf"(?:\n*+[ \t]{{{indent + 1}}}.*)*+")
    return start, start + len(matched(lines, scanned.text, start))


class _KubernetesSecret:
    """Every value under a Secret's `data` is secret, whatever its key is called."""

    pattern = r"""(?m)^[ -]*kind: *["']?Secret["']? *(?:#.*)?$"""

    def find(self, scanned: ScannedText) -> Iterator[CharRange]:
        start = 0
        for divider in re.finditer(r"(?m)^---|\Z", scanned.text):
            if compiled(self.pattern).search(scanned.ascii, start, divider.start()):
                yield from _data_values(scanned, start, divider.start())
            start = divider.end()


class _KubernetesSecretInJson:
    pattern = r'"kind": *"Secret"'

    def find(self, scanned: ScannedText) -> Iterator[CharRange]:
        for data in compiled(_JSON_DATA).finditer(scanned.ascii):
            yield from (
                value.span(1) for value in _JSON_VALUE.finditer(scanned.text, *data.span(1))
            )


def _data_values(scanned: ScannedText, start: int, end: int) -> Iterator[CharRange]:
    while data := compiled(_DATA).search(scanned.ascii, start, end):
        start, block_end = indented_block(scanned, data.end(), len(data.group(1)))
        while entry := _ENTRY.search(scanned.text, start, block_end):
            indent = len(entry[0]) - len(entry[0].lstrip())
            line_end = scanned.text.find("\n", entry.end(), block_end)
            _, start = indented_block(scanned, block_end if line_end < 0 else line_end, indent)
            value = scanned.text[entry.end() : start].rstrip("\"' ")
            first_line = value.partition("\n")[0].partition(" #")[0].rstrip("\"' ")
            if "\n" in entry[0] or grade(first_line) > Grade.NONE:
                yield entry.end(), entry.end() + len(value)
        start = block_end


RULES: tuple[Rule, ...] = (
    ContextRule(
        r"(BEGIN [A-Z0-9 ]*(?:PRIVATE KEY|SECRET KEY|Static key)|Private-Lines: \d+)", _key_body
    ),
    _KubernetesSecret(),
    _KubernetesSecretInJson(),
)
