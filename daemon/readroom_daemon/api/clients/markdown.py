"""Rewrites Markdown so that showing it fetches nothing and it holds no link.

Renderers disagree on odd input, so the output keeps to forms that they all read alike.
"""

import re

from markdown_it import MarkdownIt

# Chat clients run or draw blocks of some other kinds, such as html, svg, js and mermaid.
_LANGUAGE = re.compile(
    r"bash|c|cpp|csharp|diff|dockerfile|go|ini|java|json|kotlin|lua|make|php|py|python|ruby|rust"
    r"|scala|sh|shell|sql|swift|text|toml|ts|typescript|yaml"
)
# Open WebUI cuts a message at these tags, even inside a block, which would turn code into prose.
_CUTTING_TAG = re.compile(
    r"<(?=/?(?:think|thought|reason|details|code_interpreter)|\|)|◁(?=/?think)", re.IGNORECASE
)
_WORD_JOINER = "\u2060"
_PROSE = re.compile(
    r"(?<!`)(?P<ticks>``?)(?!`)(?P<code>[^\n]{1,500}?)(?<!`)(?P=ticks)(?!`)"
    r"|(?P<url>(?:(?:https?|ftp)://|www\.)(?:[^\s`<>|]*[^\s`<>|.,;:!?)\]*_'\"])?)"
    r"|`|<(?=\S)|(?<=\])[(:]|&(?=#?\w+;)|\\(?![\w\s*|])|~(?=~~)|\$(?=\$)",
    re.IGNORECASE,
)
# A table or a formula can split a code span, and then these would come alive.
_RISKY_CODE = re.compile(r"\]\(|\]:\s*\S|<[a-z][^>]*(?:=|$)|<s(?:tyle|cript)|\$\$|\\\[", re.I)
_MARKUP = re.compile(r"[`<(:&\\~$*_|]")


def inert(text: str) -> str:
    lines = re.split(r"\r\n?|\n", text)
    pieces: list[str] = []
    position = 0
    for token in MarkdownIt("commonmark", {"html": False}).disable("inline").parse(text):
        if token.type in ("fence", "code_block") and token.map:
            pieces += _prose(lines[position : token.map[0]]), fenced(token.content, token.info)
            position = token.map[1]
    return "\n\n".join(filter(None, [*pieces, _prose(lines[position:])]))


def fenced(code: str, language: str = "") -> str:
    """A block that nothing inside it can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    label = language if _LANGUAGE.fullmatch(language) else ""
    return f"{fence}{label}\n{_uncut(code).rstrip()}\n{fence}"


def _uncut(code: str) -> str:
    return _CUTTING_TAG.sub(rf"\g<0>{_WORD_JOINER}", code)


def _prose(lines: list[str]) -> str:
    return _PROSE.sub(_defused, "\n".join(lines)).strip("\n")


def _defused(found: re.Match[str]) -> str:
    code = found["code"] or found["url"]
    if code is None:
        return _entity(found)
    if _RISKY_CODE.search(code) or ("|" in code and re.search(r"://|www\.", code, re.I)):
        # A renderer may find addresses after it has read the entities.
        return re.sub(r"(?i)(?<=&#58;)(?=/)|(?<=www)", _WORD_JOINER, _MARKUP.sub(_entity, code))
    ticks = found["ticks"] or "`"
    # Backticks that touch would be read as one run.
    gap = " " if found.string.endswith("`", 0, found.start()) else ""
    tail = " " if found["url"] and found.string.startswith("`", found.end()) else ""
    return f"{gap}{ticks}{_uncut(code)}{ticks}{tail}"


def _entity(found: re.Match[str]) -> str:
    return f"&#{ord(found[0])};"
