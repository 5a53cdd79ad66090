"""A literal given to a name that promises a secret, in the syntax of any common language."""

import re

from readroom_policies.masking.keys import STEMS, needed_grade
from readroom_policies.masking.literals import bare, multiline, quoted
from readroom_policies.masking.source import REACH, Lead, Source, Span, matched
from readroom_policies.masking.values import Grade

_CLOSE = r"""(?:\\?["'`])?[\])}]?(?:\*\*|__)?"""
_TYPE = (
    r"(?:\??[ ]?:[ ]?(?:&(?:'static[ ])?)?[\w.:]*(?:[\[<][\w\[\]<>.,;|& ]*[\]>])?\??(?:[ ]\|[ ]\w+)*"
    r"|(?:\[\w*\])+|[ ]\{[ \w;]+\}"
    r"|[ ]+(?:As[ ]|CONSTANT[ ])?(?i:string|\[\]byte|n?varchar2?\(\d+\)|text))"
)
_ASSIGN = r"(?::=|=>|<-|(?:\?|\?\?|\|\|)?=(?!=)|:(?!:))"
_CALL = r"(?:(?:new[ ]|\[\])?[\w.:!<>&]*+[(\[{]\s*)"
_LOOKUP = r"""[\w.$:]{1,40}(?:[(\[]["'][\w.-]+["'][)\]])?"""
_OTHERWISE = r"\s*(?:\|\||\?\?|\?:|\bor\b|\.unwrap_or\(|\.orElse\()"

# What can stand between a name and its value, and the grade that the value then needs at least.
_LINKS = tuple(
    (re.compile(link, re.VERBOSE), least)
    for link, least in (
        # key="password" value=... and its relatives in YAML, JSON, property lists and Terraform
        (
            r"""["']?(?:</\w+>)?,?\s*(?:\w+="[^"]*"\s+)?["'<]?(?i:value|string(?=>))["']?
                [ ]?[:=>][ \t]*""",
            Grade.WORD,
        ),
        (r""""[ ]\{[^{}]*?\bdefault[ ]*=[ ]*""", Grade.WORD),
        (r"""(?:["']|[ ]\w+="[^"]*")?>\s*(?:<!\[CDATA\[|<value>)?(?=[^<>]*(?:</|\]\]>))""", Grade.WORD),
        (r""":-?(?=[^\s{}]+\})""", Grade.WORD),  # ${PASSWORD:-fallback}
        (rf"{_CLOSE}{_TYPE}[ \t]*:?=(?![=>])[ \t]*", Grade.WORD),
        (rf"{_CLOSE}[ \t]*{_ASSIGN}(?:\*\*)?[ \t]*", Grade.WORD),
        (rf"""{_CLOSE}(?:{_TYPE}[ ]*=|[ \t]*{_ASSIGN})\s*(?:\\\s+|\(\s*)?(?=\w?["'`])""", Grade.WORD),
        (rf"""{_CLOSE}(?:{_TYPE}[ ]*=|[ \t]*{_ASSIGN})\s*{_CALL}{{1,3}}(?:default=)?(?=\w?["'`])""", Grade.MIXED),
        (rf"""{_CLOSE}(?:[ ]*{_ASSIGN}[ ]*{_LOOKUP})?{_OTHERWISE}\s*(?=["'`])""", Grade.MIXED),
        (rf"""{_CLOSE}[ ]*[!=]==?[ ]*(?=["'])""", Grade.MIXED),
        (r"""(?:["']?,\s*(?:default\w*[ ]?[=:][ ]?)?|["']?\)?[ ]?[({]\s*)(?=[\w@]?["'])""", Grade.MIXED),
        (r"""(?:(?<=s|S)[ ]=[ ]\{\s*["'][\w@.-]+["']:|[ ]=[ ]["'][\w@.-]+["'],)[ ]""", Grade.MIXED),
        (r":[ ]*\n[ \t]+(?:-[ ])?(?=\S+[^\s:](?:\n|\Z))", Grade.MIXED),
        (r":[ ]&\w+[ ]", Grade.WORD),  # After a YAML anchor
        (r"(?:[ ](?:for|of|to|on|in)(?:[ ][\w.@'-]+){1,4}?)?[ ](?:is|was)(?:[ ]now)?:?[ ]+", Grade.MIXED),
        (r"(?:[ ](?:for|of)(?:[ ][\w.@'-]+){1,4}?:|[ ](?:set[ ])?to|[ ]*\|)[ ]+", Grade.MIXED),
        (r"[ \t]+", Grade.MIXED),
    )
)
_NAME_START = re.compile(r"[\w.-]*")
_DIRECTIVE = re.compile(r"\s*(?:ENV|ARG|#\s*define)\s+|\s*(?=requirepass|masterauth|rootpw)")


def _value_of(source: Source, stem: Span) -> list[Span]:
    start, end = stem
    before = source.line_before(start)
    name = matched(_NAME_START, before[::-1])[::-1] + source.text[start:end]
    needed = needed_grade(name[-REACH:])
    if needed is None:
        return []
    if source.is_translation:
        needed = max(needed, Grade.MIXED)
    before_name = before[: len(before) - len(name) + end - start]
    for link, least in _LINKS:
        if found := link.match(source.text, end, end + REACH):
            if found[0].isspace() and name.lower() == "pass":
                break  # The verb.
            if found[0].isspace() and _DIRECTIVE.fullmatch(before_name):
                least = Grade.WORD
            if spans := _literal(source, found.end(), max(needed, least)):
                return spans
    return []


def _literal(source: Source, start: int, least: Grade) -> list[Span]:
    for read in (quoted, multiline, bare):
        if (spans := read(source, start, least)) is not None:
            return spans
    return []


# Most mentions of a key or a token are passed over here, by what follows the name.
_FOLLOWS = (
    r"""["'`\])}{(\[<>:=,*\\?|]|[ \t]+(?:[:=<?|!{"'`]|\S*[0-9!@#$%]|[a-z]+="|\S{12}"""
    r"|(?:is|was|for|of|to|on|in|or|set|as|string|text|constant)\b|\S+\n)|\n *value"
)

RULES = (Lead(rf"(?i)((?:{STEMS})(?:[\w.-]*\w)?)(?:{_FOLLOWS})", _value_of),)
