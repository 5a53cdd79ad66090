"""What a variable's or setting's name says about its value."""

import functools
import re

from readroom_policies.masking.values import Grade

_WORD = r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+"
_PASSWORD = (
    r"(?:pass_?(?:word|phrase|code)|passwd|passwort|kennwort|secret"
    r"|(?:^|_|db|root|admin|user)pwd"
    r"|(?:require|store|key|db|ssh|smtp|root|admin|user|bind|mysql|redis|mail|ftp|imap|ldap|mongo"
    r"|postgres|pg|sql|mq|amqp|mqtt|wifi|vpn)_?pass|(?:root|bind)pw|masterauth"
    r"|secret_?(?:access_?)?key(?:_base)?|(?:^|_)psk|pre_?shared_key)$"
)
_CREDENTIAL = (
    r"(?:(?:api|app|access|private|signing|encryption|master|account|auth|client|license|hmac|jwt"
    r"|shared|subscription|admin|service|webhook|crypto|aes|consumer|nonce|logged_in)_?key"
    r"|(?:api|access|auth|bearer|refresh|session|bot|private|admin|oauth|deploy|vault|slack|hub|lab"
    r"|npm|ci|service|secret|security)_?token|(?:^|_)(?:pass|pw|salt|pepper)|passwords|api_keys"
    r"|credentials?|creds?)$"
)
_VAGUE = r"(?:tokens?|key|(?:^|_)(?:auth|salts|pat|license|secrets|authorization))$"
_NOT_SECRET = (
    r"(?:public|(?:^|_)(?:pub|publishable|cache|primary|foreign|sort|partition|idempotency|site"
    r"|host|gpg|object|row|page|next|continuation|proxy(?=_pass)|test(?=_pass)|socket))"
    r"_?(?:key|token|pass)$"
)
_DESCRIBES = (
    r"_(?:id|ids|name|names|url|uri|path|file|dir|field|label|type|header|prefix|pattern|regex|re"
    r"|length|len|size|arn|ref|format|chars|alphabet|algorithm|fingerprint|version|endpoint|sha)$"
)
# The value of such a setting is the name of a secret kept elsewhere, as in Kubernetes.
_POINTS = (
    r"(?:^|_)existing_\w*secret"
    r"|(?:^|_)(?:external|pull|tls|ssl|certs?|certificate|ca|credentials?|creds|password|config"
    r"|env|from|k_s|kube|kubernetes|name|ref)_secret$"
)
# The value of such a setting says how a password is treated: hash_password, use_secret.
_SWITCHES = (
    r"(?:^|_)(?:hash|encrypt|encode|validate|verify|check|use|has|is|show|hide|mask|allow|enable"
    r"|disable|generate|ask|prompt|remember|skip)_(?:password|secret)$"
)
# Words that can follow the subject of a name without changing it: DB_PASSWORD_PROD.
_QUALIFIERS = (
    r"prod|production|staging|stage|dev|test|live|local|default|value|val|str|string|plain"
    r"|plaintext|raw|b|base|hex|bytes|data|encoded|old|new|primary|secondary|v|confirmation|equals"
    r"|admin|root|db|for_[a-z_]+"
)

# An RE2 expression for the end of every name that `needed_grade` accepts.
NAME_ENDING = (
    r"(?:passw|secret|api_?key|token_)(?:[\w.-]*\w)?"
    r"|(?:pass(?:_?word|_?phrase|_?code)?|pwd|psk|key|tokens?|cred(?:ential)?s?|salts?|pepper"
    r"|kennwort"
    rf"|auth(?:orization)?|[_.]pat|license)(?:[_.-]?(?:{_QUALIFIERS}|\d))*_*|pw"
)


@functools.lru_cache(maxsize=4096)
def needed_grade(name: str) -> Grade | None:
    """The lowest grade at which this name's value is masked. None if it suggests no secret."""
    words = "_".join(re.findall(_WORD, name)).lower()
    subject = re.sub(f"(?:_(?:{_QUALIFIERS}))+$", "", words)
    if re.search(_NOT_SECRET, subject) or re.search(_DESCRIBES, subject):
        return None
    if re.search(_POINTS, subject):
        return Grade.RANDOM
    if re.search(_PASSWORD, subject):
        return Grade.MIXED if subject == "pwd" or re.search(_SWITCHES, subject) else Grade.WORD
    if re.search(_CREDENTIAL, subject):
        return Grade.MIXED
    mentioned = re.search(r"passw|secret|api_?key|(?:^|_)token_", words)
    return Grade.RANDOM if mentioned or re.search(_VAGUE, subject) else None
