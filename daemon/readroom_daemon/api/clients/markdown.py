"""Rewrites Markdown so that showing it fetches nothing and it holds no link.

Renderers disagree on odd input, so the output keeps to forms that they all read alike.
"""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, blockquote

# Chat clients run or draw blocks of some other kinds, such as html, svg, js and mermaid.
_LANGUAGE = re.compile(
    r"bash|c|cpp|csharp|diff|dockerfile|go|ini|java|json|kotlin|lua|make|php|py|python|ruby|rust"
    r"|scala|sh|shell|sql|swift|text|toml|ts|typescript|yaml"
)
# Open WebUI cuts a message at these tags, even inside a block, which would turn code into prose.
_CUTTING_TAG = re.compile(
    r"<(?=/?(?:think|thought|reason|details|code_interpreter)|\|)|◁(?=/?think)", re.IGNORECASE
)
# Markup is broken with this invisible character, as some clients show entities unread.
_WORD_JOINER = "\u2060"
_PROSE = re.compile(
    r"(?<!`)(?P<ticks>``?)(?!`)(?P<code>[^\n]{1,500}?)(?<!`)(?P=ticks)(?!`)"
    r"|(?P<url>(?:(?:https?|ftp)://|www\.)(?:[^\s`<>|]*[^\s`<>|.,;:!?)\]*_'\"])?)"
    r"|`|<(?=\S)|\](?=[(:])|&(?=#?\w+;)|~(?=~~)|\$(?=\$)"
    r"|\\(?![\w\s*|])|\\(?=https?:|ftp:|www\.)",
    re.IGNORECASE,
)
# A renderer's own syntax, such as a formula, can split a code span and bring these to life.
_RISKY_CODE = re.compile(
    r"\](?=\(|:\s*\S)|\$(?=\$)|\\(?=\[)"
    r"|<(?=[a-z]\w*\s[^>]*=|(?:audio|embed|iframe|image|img|link|object|script|style|video)\b)",
    re.IGNORECASE,
)


def _marked_quote(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Ends a quote at its first line without ">". Looking further for each is quadratic."""
    lines = range(start, start + 1 if silent else end)
    unmarked = (
        n for n in lines if not state.src.startswith(">", state.bMarks[n] + state.tShift[n])
    )
    return blockquote(state, start, next(unmarked, end), silent)


# It only has to find the code. Whatever it misses is defused as prose.
_PARSER = MarkdownIt("commonmark", {"html": False}).disable(["inline", "reference"])
_PARSER.block.ruler.at("blockquote", _marked_quote, {"alt": ["paragraph", "blockquote", "list"]})


def inert(text: str) -> str:
    lines = re.split(r"\r\n?|\n", text)
    pieces: list[str] = []
    position = 0
    for token in _PARSER.parse(text):
        if token.type in ("fence", "code_block") and token.map:
            pieces += _prose(lines[position : token.map[0]]), fenced(token.content, token.info)
            position = token.map[1]
    return "\n\n".join(filter(None, [*pieces, _prose(lines[position:])]))


def fenced(code: str, language: str = "") -> str:
    """A block that nothing inside it can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    label = language if _LANGUAGE.fullmatch(language) else ""
    return f"{fence}{label}\n{_broken(_CUTTING_TAG, code).rstrip()}\n{fence}"


def _broken(markup: re.Pattern[str], text: str) -> str:
    return markup.sub(rf"\g<0>{_WORD_JOINER}", text)


def _prose(lines: list[str]) -> str:
    has_table = any("-" in line and not line.strip(" \t>|:-") for line in lines)
    return _PROSE.sub(lambda found: _defused(found, has_table), "\n".join(lines)).strip("\n")


def _defused(found: re.Match[str], has_table: bool) -> str:
    code = found["code"] or found["url"]
    if code is None:
        return r"\`" if found[0] == "`" else found[0] + _WORD_JOINER
    code = _broken(_CUTTING_TAG, _broken(_RISKY_CODE, code))
    code = re.sub(r"(?<!\\)\\*\|", r"\\|", code) if has_table else code
    ticks = found["ticks"] or "`"
    # Backticks that touch would be read as one run.
    before = " " if found.string.endswith("`", 0, found.start()) else ""
    after = " " if found.string.startswith("`", found.end()) else ""
    return f"{before}{ticks}{code}{ticks}{after}"
