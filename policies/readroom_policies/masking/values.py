"""How much a piece of text looks like a secret, judged without its surroundings."""

import enum
import functools
import itertools
import re
import string

SAMPLE = 256  # A value is judged by its start.


class Grade(enum.IntEnum):
    """The less that the surroundings say, the higher the grade that a value needs."""

    NONE = 0  # A placeholder, reference, label or sentence
    WORD = 1  # swordfish
    MIXED = 2  # Letters with digits or symbols, as people choose passwords
    RANDOM = 3  # As machines make them


# Each letter, then those that often follow it in the words of identifiers.
_FOLLOWERS = (
    "abcdgiklmnprstuvwxy baeijlou caehklortu dabdeilorsu eacdefglmnopqrstvwxy faefiloru geinrs "
    "haeior iabcdefglmnoprstvxz je kei ladeilostuy maeimopsu nacdefgiknostuv oabcdfgiklmnoprstuvw "
    "padeiloprtu qlu racdegimnorstuy sacehiklopqstuy tacehiorstuy uabefilmnprst vaei wainr xpt "
    "ynps zae"
)
_COMMON_PAIRS = frozenset(row[0] + letter for row in _FOLLOWERS.split() for letter in row[1:])

# Variables, template fields, paths, constants and options: they say where a secret is kept.
_REFERENCE = r"""(?x)
    \$\{.* | \$\(.*\) | \$(?:env:)?(?:[A-Z_][A-Z_\d]*|[a-z_][a-z_]*\d?|[a-z]+(?:[A-Z][a-z]+)+|\d)
  | \#?\{[\w.:!$\[\]'"() -]*\}? | .*\{\{.* | \{%.* | <[%?].* | <[\w .:/|-]*>? | \[[\w .:-]*\]?
  | %\(\w+\)s | %\w+% | (?:%[\d.*]*[a-z]\W*)+ | @\w+@ | __\w+__ | \(\(.*\)\)
  | (?:~|\.\.?|[A-Z]:)?(?:[/\\]+[a-z_.][a-z\d_.-]*)+/?
  | [\w./-]+\.(?:pem|key|crt|json|txt|ya?ml|html?|py|js|p12|jks|conf|xml) | \[REDACTED.*
  | [A-Z][A-Z\d]*(?:_[A-Z\d]+)*_[A-Z][A-Z\d]*(?:_\d)?
  | [\d.]{1,5} | --?[a-z-]+ | .*\.\.\..*
"""
_ADDRESS_OR_NUMBER = r"[a-z][a-z\d+.-]*://|arn:aws|\W*0x[\dA-Fa-f]{1,16}[ULul]*\W*$"
_PLACEHOLDER = (
    r"[xX]{6}|\*{4}|EXAMPLE|\$\{\w[^}]*\}"
    r"|(?i:^(?=\D*+$)\D*(?:example|placeholder|redacted|\byour[ _-]|[_-]here\b))"
)
_SECRET_WORD = r"(?i)(?<![a-z])(?:passw|(?:pass|passphrase|secret|token|key|credential|pwd?)s?\b)"
_TERMS = r"(?i)(?:sha|md|base|utf|u?int|oauth|pbkdf|argon|pkcs|aes|latin|rfc|rsa|ipv|tls)-?\d+|x509"
_NOT_VALUES = {
    "true", "false", "yes", "none", "null", "nil", "undefined", "str", "string", "text", "bytes",
    "bool", "boolean", "int", "integer", "number", "any", "object", "required", "optional",
    "enabled", "disabled", "default", "auto", "always", "never", "empty", "unset", "hidden",
    "include", "omit", "same-origin", "basic", "bearer", "digest", "read", "write", "inherit",
    "prompt", "ask", "off", "env", "file", "foo", "bar", "baz", "xxx", "xxxx", "xxxxx", "todo",
    "tbd", "value", "plain", "await", "new", "not", "the", "and", "self", "this", "user",
    "username", "name",
}  # fmt: skip
_SENTENCE_WORDS = {
    "a", "an", "and", "are", "as", "at", "be", "by", "can", "de", "for", "from", "has", "if", "in",
    "is", "it", "must", "no", "not", "of", "on", "or", "please", "the", "this", "to", "was", "when",
    "with", "you",
}  # fmt: skip


def grade(value: str) -> Grade:
    return _grade(value[:SAMPLE])


def oddness(text: str) -> float:
    """The share of neighbouring characters that no word would put together.

    It is near 0.1 for identifiers, and near 0.8 for random letters and digits.
    """
    pairs = list(itertools.pairwise(re.sub(r"[\W_]+", " ", text[:SAMPLE])))
    return sum(itertools.starmap(_is_odd, pairs)) / max(len(pairs), 1)


def is_jumble(value: str) -> bool:
    """Whether it is random between its symbols, so that brackets or a "$" are there by chance."""
    pairs = re.findall(r"(?=([A-Za-z\d])([A-Za-z\d]))", value[:SAMPLE])
    odd = sum(itertools.starmap(_is_odd, pairs))
    both_cases = value not in (value.lower(), value.upper())
    return both_cases and " " not in value and odd >= max(3, 0.55 * len(pairs))


def is_placeholder(value: str) -> bool:
    return len(set(value)) < 3 or re.search(_PLACEHOLDER, value) is not None


@functools.lru_cache(maxsize=4096)
def _grade(value: str) -> Grade:
    if is_placeholder(value) or value.rstrip(";,").lower() in _NOT_VALUES:
        return Grade.NONE
    if re.match(_ADDRESS_OR_NUMBER, value):
        return Grade.NONE
    if re.fullmatch(_REFERENCE, value) and not is_jumble(value):
        return Grade.NONE
    if re.search(r"\s", value):
        return _grade_phrase(value.split()) if value == value.strip() else Grade.NONE
    if _is_random(value):
        return Grade.RANDOM
    if _is_mixed(value) or (len(value) >= 10 and is_jumble(value)):
        return Grade.MIXED
    is_word = value.isascii() and re.search(r"[A-Za-z\d]{3}", value)
    return Grade.WORD if is_word and not _is_label(value) else Grade.NONE


def _is_label(value: str) -> bool:
    """Whether it names a secret, as "db.password" does, rather than being one."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", value)
    return bool(re.search(_SECRET_WORD, words)) and not re.match(r"(?i)my|super|top|very", value)


def _is_random(value: str) -> bool:
    if len(value) < 12 or not re.fullmatch(r"[\w+/=.~:%!@#$^&*-]+", value, re.ASCII):
        return False
    if string.ascii_lowercase in value:
        return False  # An alphabet to encode with.
    if re.fullmatch(r"(?i).{0,12}(?:[\da-f]{24,}|[\da-f]{8}(?:-[\da-f]{4,}){4}).{0,12}", value):
        return True
    return oddness(re.sub(_TERMS, "", value)) >= (0.35 if len(value) >= 24 else 0.42)


def _is_mixed(value: str) -> bool:
    rest = re.sub(_TERMS, "", value)
    if len(value) < 6 or not re.search("[A-Za-z]", rest) or _is_pattern(value):
        return False
    if re.fullmatch(r"(?:[a-z]+[_.-]?)?(?:password|passwd|secret|token|key)_?\d", value):
        return False  # The name of a form's field, such as new_password2.
    return re.search(r"\d|[A-Za-z][!@#$^&]+[A-Za-z]+$|^[A-Z][A-Za-z]+[!@#$]$", rest) is not None


def _is_pattern(value: str) -> bool:
    return (
        re.search(r"\[\^|a-z|A-Z|0-9\]|\\[dws][+*]|\(\?[:P=]|%[sd]\W*%[sd]|%[\d.*-]+s", value)
        is not None
    )


def _grade_phrase(words: list[str]) -> Grade:
    """A passphrase is a run of words that is not a sentence or a label."""
    phrase = " ".join(words)
    if _is_label(phrase) or not _SENTENCE_WORDS.isdisjoint(phrase.lower().split()):
        return Grade.NONE
    plain = re.fullmatch(r"[a-z]+(?: [a-z]+){2,}", phrase)
    decorated = re.fullmatch(r"[\w !@#$&*-]+", phrase) and re.search(r"\d", phrase)
    return Grade.WORD if plain or decorated else Grade.NONE


def _is_odd(first: str, second: str) -> bool:
    if " " in (first, second):
        return False
    if first.isalpha() and second.isalpha():
        turns_upper = first.islower() and second.isupper()
        return turns_upper or (first + second).lower() not in _COMMON_PAIRS
    return not (first.isdigit() and second.isdigit())
