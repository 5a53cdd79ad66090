"""How much a piece of text looks like a secret, judged without its surroundings."""

import enum
import functools
import itertools
import re
import string

from readroom_policies.masking.vocabulary import is_label, is_reference, is_term

SAMPLE = 256  # A value is judged by its start.


class Grade(enum.IntEnum):
    """How much a value looks like a secret. The weaker the context, the higher the grade needed."""

    NONE = 0  # A placeholder, reference, label or sentence
    WORD = 1  # swordfish
    MIXED = 2  # Letters with digits or symbols, as people choose passwords
    RANDOM = 3  # Random characters, as in a generated key


# Each letter, then those that often follow it in the words of identifiers.
_FOLLOWERS = (
    "abcdgiklmnprstuvwxy baeijlou caehklortu dabdeilorsu eacdefglmnopqrstvwxy faefiloru geinrs "
    "haeior iabcdefglmnoprstvxz je kei ladeilostuy maeimopsu nacdefgiknostuv oabcdfgiklmnoprstuvw "
    "padeiloprtu qlu racdegimnorstuy sacehiklopqstuy tacehiorstuy uabefilmnprst vaei wainr xpt "
    "ynps zae"
)
_COMMON_PAIRS = frozenset(row[0] + letter for row in _FOLLOWERS.split() for letter in row[1:])

_ADDRESS_OR_NUMBER = r"[a-z][a-z\d+.-]*://|arn:aws|\W*0x[\dA-Fa-f]{1,16}[ULul]*\W*$"
_PLACEHOLDER = (
    r"[xX]{6}|\*{4}|EXAMPLE|\$\{\w[^}]*\}"
    r"|(?i:^(?=\D*+$)\D*(?:example|placeholder|redacted|\byour[ _-]|[_-]here\b))"
)
_TERMS = r"(?i)(?:sha|md|base|utf|u?int|oauth|pbkdf|argon|pkcs|aes|latin|rfc|rsa|ipv|tls)-?\d+|x509"
# Scripts that put no spaces between words, so that a sentence looks like one word.
_UNSPACED = r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3000-\u9fff]"
_REGEX_PART = r"a-[fz]|A-[FZ]|0-9|\(\?[:=!<P]|\\[dws]"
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


def is_noise(value: str) -> bool:
    """Whether it was drawn from the whole keyboard, spaces included, as WordPress's salts are."""
    start = value[:64]
    symbols = set(start) & set(string.punctuation)
    if len(start) < 24 or len(symbols) < 4 or len(set(start)) < 0.53 * len(start):
        return False
    if start in (start.lower(), start.upper()) or start.count(" ") > 7:
        return False
    is_alphabet = re.search(r"abcde|12345", value) or len(re.findall(_REGEX_PART, value)) > 1
    pairs = re.findall(r"(?=([^\W\d_])([^\W\d_]))", start)
    wordlike = len(pairs) - sum(itertools.starmap(_is_odd, pairs))
    return start.isascii() and not is_alphabet and wordlike <= 0.25 * len(start)


def is_placeholder(value: str) -> bool:
    return len(set(value)) < 3 or re.search(_PLACEHOLDER, value) is not None


@functools.lru_cache(maxsize=4096)
def _grade(value: str) -> Grade:
    if re.match(_ADDRESS_OR_NUMBER, value):
        return Grade.NONE
    if is_noise(value):
        return Grade.RANDOM
    if is_placeholder(value) or is_term(value):
        return Grade.NONE
    if is_reference(value) and not is_jumble(value):
        return Grade.NONE
    if re.search(r"\s", value):
        return _grade_phrase(value.split()) if value == value.strip() else Grade.NONE
    if _is_random(value):
        return Grade.RANDOM
    if _is_mixed(value) or (len(value) >= 10 and is_jumble(value)):
        return Grade.MIXED
    return Grade.WORD if _is_word(value) and not is_label(value) else Grade.NONE


def _is_unspaced(value: str) -> bool:
    return not value.isascii() and re.search(_UNSPACED, value) is not None


def _is_word(value: str) -> bool:
    if _is_unspaced(value):
        return len(value) >= 3 and value.isalnum() and not re.search(r"\d\D", value)
    is_respelled = re.fullmatch(r"\w[\w!@#$^&*/?+~]{3,}", value)  # p@$$w*rd
    return bool(is_respelled or re.search(r"[^\W_]{3}|[\u0900-\u0dff]{3}", value))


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
    if len(value) < 6 or not re.search(r"[^\W\d_]", rest) or _is_pattern(value):
        return False
    if _is_unspaced(value) and not re.search(r"[A-Za-z\d]{3}", rest):
        return False  # A sentence with a number in it, as in "at least 8 characters".
    if re.fullmatch(r"(?:[a-z]+[_.-]?)?(?:password|passwd|secret|token|key)_?\d", value):
        return False  # The name of a form's field, such as new_password2.
    is_exclaimed = rest[0].isupper() and re.fullmatch(r"[^\W_]+[!@#$]", rest)
    return bool(is_exclaimed or re.search(r"\d|[^\W_][!@#$^&]+[^\W_]+$", rest))


def _is_pattern(value: str) -> bool:
    return (
        re.search(r"\[\^|a-z|A-Z|0-9\]|\\[dws][+*]|\(\?[:P=]|%[sd]\W*%[sd]|%[\d.*-]+s", value)
        is not None
    )


def _grade_phrase(words: list[str]) -> Grade:
    """A passphrase is a run of words that is not a sentence or a label."""
    phrase = " ".join(words)
    if is_label(phrase) or not _SENTENCE_WORDS.isdisjoint(phrase.lower().split()):
        return Grade.NONE
    plain = len(words) >= 3 and phrase.islower() and all(map(str.isalpha, words))
    decorated = re.fullmatch(r"[\w !@#$&*-]+", phrase) and re.search(r"\d", phrase)
    return Grade.WORD if plain or decorated else Grade.NONE


def _is_odd(first: str, second: str) -> bool:
    if " " in (first, second):
        return False
    if first.isalpha() and second.isalpha():
        turns_upper = first.islower() and second.isupper()
        return turns_upper or (first + second).lower() not in _COMMON_PAIRS
    return not (first.isdigit() and second.isdigit())
