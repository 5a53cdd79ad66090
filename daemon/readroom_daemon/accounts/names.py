"""Names for people who arrive through single sign-on, in a space that local users cannot enter."""

import hashlib
import re
from collections.abc import Callable

from readroom_daemon.store.users import ProviderProfile

SUFFIX = "@sso"
HINT_CHARS = 24


def is_reserved(name: str) -> bool:
    return name.lower().endswith(SUFFIX)


def name_for(profile: ProviderProfile, taken: Callable[[str], bool]) -> str:
    """People often choose their own hint, so a digest of their account always goes with it."""
    account, hint = profile.account, profile.hint
    words = re.findall("[a-z0-9]+", hint.partition("@")[0].lower()[:HINT_CHARS]) or ["user"]
    digest = hashlib.sha256(repr((account.issuer, account.subject)).encode()).hexdigest()
    while taken(name := f"{'.'.join(words)}-{digest[:8]}{SUFFIX}"):
        digest = hashlib.sha256(digest.encode()).hexdigest()
    return name
