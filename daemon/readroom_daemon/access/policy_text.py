"""Reads the text of `policy.toml` as a policy, and gives each mistake its line."""

from itertools import islice

from readroom_daemon.core.toml.document import Document, DocumentError
from readroom_policies.errors import PolicyError
from readroom_policies.policy import Policy, load_policy
from readroom_policies.schema import PolicyFile

_MISTAKES_GIVEN_A_LINE = 10  # Finding a line takes as long as loading the file.


def parse_policy(content: bytes) -> Policy:
    return policy_in(Document(content))


def policy_in(document: Document) -> Policy:
    """Raises `DocumentError` for a file with a mistake, or one that fails its own tests."""
    try:
        policy = load_policy(document.read(PolicyFile))
    except PolicyError as error:
        raise DocumentError(error.message, document.line_of(error.location)) from None
    for found in islice(policy.mistakes.values(), _MISTAKES_GIVEN_A_LINE):
        found[:] = [each._replace(line=document.line_of(each.location)) for each in found]
    return policy
