"""Finds a literal assigned to a name that suggests a secret, in any common language.

A "link" here is the text between the name and its value, such as ` = ` or `": "`.
"""

import functools
import re

from readroom_policies.masking.keys import NAME_ENDING, needed_grade
from readroom_policies.masking.literals import bare, block_scalar, here_document, quoted
from readroom_policies.masking.rules import (
    REACH,
    CharRange,
    ContextRule,
    ScannedText,
    Syntax,
    matched,
)
from readroom_policies.masking.values import Grade, grade, is_noise

_CLOSE = r"""(?:\\?["'`])?[\])}]?(?:\*\*|__)?"""
_TYPE = (
    r"\?? ?: ?(?:&(?:'static )?)?[\w.:]*(?:[\[<][\w\[\]<>.,;|& ]*[\]>])?\??(?: \| \w+)*"
    r"|(?:\[\w*\])+| \{[ \w;]+\}"
    r"| +(?:As |CONSTANT )?(?i:string|\[\]byte|n?varchar2?\(\d+\)|text)"
)
_ASSIGN = r"[ \t]*(?::=|=>|<-|(?:\?|\?\?|\|\|)?=(?!=)|:(?!:))"
_DECLARE = rf"{_CLOSE}(?:(?:{_TYPE}) *:?=|{_ASSIGN})\s*"
_CALL = r"(?:(?:new |\[\])?[\w.:!<>&]*+[(\[{]\s*)"
_LOOKUP = r"""[\w.$:]{1,40}(?:[(\[]["'][\w.-]+["'][)\]])?"""
_OTHERWISE = r"\s*(?:\|\||\?\?|\?:|\bor\b|\.unwrap_or\(|\.orElse\()\s*"
_QUOTE = r"""(?:[\w@]|r#+|u8|br|rb|<<)?["'`]"""
_WRAPPER = r"String(?:::from)?|Secret(?:Str|String)?(?:::new|::from)?|byte|sensitive"
_ABOUT = r"(?: (?:for|of|to|on|in)(?: [\w.@'-]+){1,4}?)"

# What can stand between a name and its value, with <S> for the value.
_PLAIN_LINKS = (
    # key="password" value="<S>", and its relatives in YAML, JSON and property lists
    r"""["']?(?:</\w+>)?,?\s*(?:\w+="[^"]*"\s+)?(?:["'<]|\w+:)?(?i:value|string(?=>))["']?"""
    r" ?[:=>][ \t]*",
    # variable "password" { default = "<S>" }
    r'" \{[^{}]*?\bdefault *= *',
    # <password><S></password>
    r"""["']?(?: [\w:]+="[^"]*")*>\s*(?:<!\[CDATA\[|<value>)?(?=[^<>]*(?:</|\]\]>))""",
    # ${PASSWORD:-<S>}
    r":-?(?=[^\s{}]+\})",
    # password: &anchor <S>
    r": &\w+ ",
    # password = <S>
    rf"{_CLOSE}{_ASSIGN}(?:\*\*)?[ \t]*",
    # password: str = "<S>", perhaps on the next line
    rf"{_DECLARE}(?:\\\s+|\(\s*)?(?={_QUOTE})",
    # password = String::from("<S>")
    rf"{_DECLARE}(?:new |\[\])?(?:{_WRAPPER})\((?={_QUOTE})",
    # password = env.PW || "<S>"
    rf"(?!`){_CLOSE}(?:{_ASSIGN} *{_LOOKUP})?{_OTHERWISE}(?={_QUOTE})",
    # With the colon of Chinese and Japanese text
    r" ?\uff1a ?",
)

# These often lead to something else, so a plain word after them is left alone.
_LOOSE_LINKS = (
    # password = Secret::new("<S>")
    rf"{_DECLARE}{_CALL}{{1,3}}(?:default=)?(?={_QUOTE})",
    # password == "<S>"
    rf"{_CLOSE} *[!=]==? *(?={_QUOTE})",
    # get("password", "<S>") and setPassword("<S>")
    rf"""["']?(?: *,\s*(?:default\w* ?[=:] ?)?|\)? ?[({{]\s*)(?={_QUOTE})""",
    # passwords = {"app": "<S>"} and user, password = "app", "<S>"
    r"""(?:(?<=s|S) = \{\s*["'][\w@.-]+["']:| = ["'][\w@.-]+["'],) """,
    # find("#password").type("<S>")
    r"""["']\)\.(?:type|fill|send_?[kK]eys)\(""",
    # In YAML: a list of values, a value on the next line, a default, an option's value
    r":(?=\n +- \S+\n +- )",
    r": *\n[ \t]+(?:- )?(?=\S+[^\s:](?:\n|\Z))",
    r":\n(?: +\w+:.*\n)*? +(?i:default|value): ",
    r""": ["']?\{\{[^{}|]*\| ?default\(""",
    r"""["']?\n +- (?=\S+\n)""",
    # the password for staging is <S>
    rf"{_ABOUT}? (?:is|was)(?: now)?:? +",
    rf"(?:{_ABOUT}:| (?:set )?to| *\|) +",
    # --password <S>
    r"[ \t]+",
)

# What stands before and after a name where a loose link is sure to lead to its value.
_SURE_PLACES = (
    # ENV PASSWORD <S>
    (r"^\s*(?:(?:ENV|ARG|#\s*define|SetEnv)\s+\w+|requirepass|masterauth|rootpw)", r"\s+"),
    # define("PASSWORD", "<S>") and getenv("PASSWORD", "<S>")
    (
        r"(?i:define|const|env|config|default|property|setting|option|variable|(?:\b|_)(?:set|put"
        r"""|get|fetch)(?:string)?)\s*\(\s*["'][\w.:-]+""",
        r"""["']\s*,.*""",
    ),
    # setPassword("<S>"), and a builder's .password("<S>")
    (r"(?:\b(?:[sS]et|[wW]ith)\w+|(?:\)|^\s*)\.password)", r"\(\s*"),
)
# In "the password is <S>", a plain word counts only if it ends the clause and is no description.
_LAST_WORD = re.compile(
    r"""["'`\u201c\u2018]|(?!\w+(?:ed|ing|ble|ly|en|ive|ent|al)\b|(?:in)?(?:correct|valid|secure)"""
    r"|(?:wrong|right|weak|strong|short|long|blank|set|reset|kept|lost|fine|okay|safe|bad|good|null"
    r"|old|stale|there|here|gone|unknown|shown|built|made|public|private|random|mandatory)\b)"
    r"\w+(?:[,.;!]?(?:\n|\Z)|[,.;!] | (?:and|but) )"
)

_LONG_RUN = re.compile(r"[\w+/=.~%!@#$^&*-]{12}")
_LONG_VALUE = re.compile(r"""["'\]]*\s*(?:,|=>?|:)\s*["']?([^"'\n]{24,64})""")
_NAME_START = re.compile(r"[\w.-]*")
_NOT_A_PASSWORD = r"[pP]ass +|PASS:? +"  # The verb, or the result of a test.


def _value_of(scanned: ScannedText, ending: CharRange) -> list[CharRange]:
    _, end = ending
    before = scanned.line_before(end)
    name = matched(_NAME_START, before[::-1])[::-1]
    needed = needed_grade(name)
    if needed is None:
        return []
    if needed is Grade.RANDOM and not _may_be_random(scanned.text, end):
        return []  # A short cut past the many keys and tokens of ordinary code and data.
    if scanned.is_translation:
        needed = max(needed, Grade.MIXED)
    for link, least in _links():
        found = link.match(scanned.text, end, end + REACH)
        if found is None or re.fullmatch(_NOT_A_PASSWORD, name + found[0]):
            continue
        # Most mentions lead to no value at all, so the place is looked at only after one is found.
        spans = _literal(scanned, found.end(), needed)
        if spans and least > needed and not _is_sure(scanned, end, found[0]):
            spans = _literal(scanned, found.end(), least)
        if spans:
            return spans
        if scanned.syntax is Syntax.UNKNOWN and (spans := _stated_password(scanned, found, needed)):
            return spans
    return []


def _may_be_random(text: str, start: int) -> bool:
    if _LONG_RUN.search(text, start, start + REACH):
        return True
    value = _LONG_VALUE.match(text, start, start + REACH)
    return value is not None and is_noise(value[1])


def _is_sure(scanned: ScannedText, name_end: int, link: str) -> bool:
    before = scanned.text[max(0, name_end - REACH) : name_end]
    return any(
        re.fullmatch(after, link, re.DOTALL) and re.search(rf"(?m:{lead})\Z", before)
        for lead, after in _SURE_PLACES
    )


def _stated_password(scanned: ScannedText, link: re.Match[str], needed: Grade) -> list[CharRange]:
    """Finds a plain word that a person gives as their password, in a question or a message."""
    start = link.end()
    is_stated = re.search(r" (?:is|was)\b|\w:", link[0])
    if not (is_stated and _LAST_WORD.match(scanned.text, start, start + REACH)):
        return []
    if (spans := quoted(scanned, start, needed)) is not None:
        return spans
    word = matched(_NAME_START, scanned.text, start, start + REACH).rstrip(".")
    return [(start, start + len(word))] if grade(word) >= needed else []


@functools.cache
def _links() -> list[tuple[re.Pattern[str], Grade]]:
    graded = ((_PLAIN_LINKS, Grade.WORD), (_LOOSE_LINKS, Grade.MIXED))
    return [(re.compile(link), least) for links, least in graded for link in links]


def _literal(scanned: ScannedText, start: int, least: Grade) -> list[CharRange]:
    for read in (quoted, block_scalar, here_document, bare):
        if (spans := read(scanned, start, least)) is not None:
            return spans
    return []


# The start of any link. Most mentions of a key or a token fail here, without leaving RE2.
_FOLLOWS = (
    r"""\\?["'`]|[\])}]?(?:\*\*)?[ \t]*(?:[:=<>?|]|!=)|\[\w*\] *=|\n +(?:value|- )"""
    rf"|\)? ?[,({{]\s*(?:{_QUOTE}|default|get)"
    rf"""|[ \t]+(?:{_QUOTE}|[a-z]*[0-9!@#$%?]|[\w+/-]{{12}}|[\w+/.-]+[0-9]|[a-z]+="|\w+\n|\[\]"""
    r"|(?:is|was|for|of|to|on|in|or|set|as|string|text|constant|n?varchar2?)\b)"
)

RULE = ContextRule(rf"(?i)({NAME_ENDING})(?:{_FOLLOWS})", _value_of)
