"""Decides whether a question is about the whole repo, is a follow-up, or stands alone."""

import re
from functools import cache

from readroom_sandbox.guest.ranking.terms import parts_of, terms_in, words_in
from readroom_sandbox.protocol.evidence import GatherEvidence

NAMES_CARRIED = 4
FEWEST_TERMS_ALONE = 3

_WHOLE = "repo repository project codebase library package application app"
_GENERAL = (
    "code overview architecture structure organised organized layout laid out purpose explain "
    "describe summarize summarise summary work main high level tell give please quick brief "
    "short part component module folder directory file start reading new here all used"
)
# A word in backticks, called, or capitalised mid-sentence is a name, even if it is a general word.
_NAME = re.compile(r"`[^`]+`|\b\w+\(|(?<=[a-z] )[A-Z][a-z]\w*")
_REFERS_BACK = re.compile(
    r"^\W*(?:and|but|so|then|(?:what|how) about)\b|\b(?:its?|they|them|those|these|there|same)\b"
    r"|\bth(?:is|at)(?: (?:one|function|method|class|file|value)\b|\W*$)"
    r"|\b(?:is|does|was|of|for|to|in|uses?|calls?|sets?) th(?:is|at)\b",
    re.IGNORECASE,
)


def subject_of(call: GatherEvidence) -> set[str]:
    """The question's specific terms. There are none if it asks about the repo as a whole."""
    terms, whole = set(terms_in(call.question)), set(terms_in(_WHOLE))
    if terms.isdisjoint(whole) and call.earlier and _is_follow_up(call.question):
        terms.update(terms_in(" ".join(call.earlier)))
    named = set(terms_in(" ".join(_NAME.findall(call.question))))
    return (terms - whole - general_terms()) | named


@cache
def general_terms() -> frozenset[str]:
    return frozenset(terms_in(_GENERAL))


def queries_for(call: GatherEvidence) -> list[str]:
    """A follow-up is searched for with what came before, and alone in case the subject changed."""
    if not (call.earlier and _is_follow_up(call.question)):
        return [call.question]
    words = (word for text in reversed(call.earlier) for word in words_in(text))
    names = list(dict.fromkeys(word for word in words if len(parts_of(word)) > 1))
    last_question = call.earlier[-2:][0]
    # A run of follow-ups may have named its subject only at the start.
    questions = call.earlier[::2] if _is_follow_up(last_question) else [last_question]
    return [" ".join([call.question, *questions, *names[:NAMES_CARRIED]]), call.question]


def _is_follow_up(question: str) -> bool:
    return len(terms_in(question)) < FEWEST_TERMS_ALONE or bool(_REFERS_BACK.search(question))
