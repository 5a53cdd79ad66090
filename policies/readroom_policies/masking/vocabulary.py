"""Recognizes values that are in a secret's place but only describe it or say where it is."""

import re

# Variables, template fields, paths, constants and options: they say where a secret is kept.
_REFERENCE = r"""(?x)
    \$\{.* | \$\(.*\) | \$(?:env:)?(?:[A-Z_][A-Z_\d]*|[a-z_][a-z_]*\d?|[a-z]+(?:[A-Z][a-z]+)+|\d)
  | \#?\{[\w.:!$\[\]'"() -]*\}? | .*\{\{.* | \{%.* | <[%?].* | <[\w .:/|-]*>? | \[[\w .:-]*\]?
  | %\(\w+\)s | %\w+% | (?:%[\d.*]*[a-z]\W*)+ | @\w+@ | __\w+__ | \(\(.*\)\)
  | (?:~|\.\.?|[A-Z]:)?(?:[/\\]+[a-z_.][a-z\d_.-]*)+/?
  | [\w./-]+\.(?:pem|key|crt|json|txt|ya?ml|html?|py|js|p12|jks|conf|xml) | \[REDACTED.*
  | [A-Z][A-Z\d]*(?:_[A-Z\d]+)*_[A-Z][A-Z\d]*(?:_\d)?
  | [\d.]{1,5} | --?[a-z-]+ | .*\.\.\..*
  | %?env[(:][\w:]+\)?%? | (?:vault|file|ssm|classpath|keyring|secrets?):[\w.-]*/[\w./\#-]+
  | (?:projects|secrets?|kv)/[a-z\d_./\#-]+ | @Microsoft\.KeyVault\(.*
  | !(?:Ref|Sub|GetAtt|ImportValue|secret|include|env|ENV|vault)(?:\ .*)?
  | (?:[a-z\d]+[./-])+(?:creds|credentials|secrets|tls|certs?|auth|config|keys)(?:-v?\d{1,4})?
"""
_SECRET_WORD = (
    r"(?i)(?<![a-z])(?:passw|(?:pass|passphrase|secret|token|key|credential|pwd?)s?\b"
    r"|kennwort|wachtwoord|contrase[ñn]a|senha\b|mot de passe|lösenord|hasło|şifre|mật khẩu)"
    r"|парол|κωδικ|סיסמ|مرور|पासवर्ड|รหัสผ่าน|密[码碼钥]|口令|パスワード|비밀번호|암호"
)
_ALGORITHM = (
    r"(?:argon2(?:id|i|d)?|[bs]?crypt|yescrypt|pbkdf2|s?sha(?:[123](?!\d))?|md[45]|blake2[bs]?"
    r"|blowfish|hmac|scram|aes|rsa|ecdsa|ed25519|[ehpr]s(?=\d{3})|chacha20|poly1305"
    r"|gcm|cbc|ntlm|phpass)"
)
_ALGORITHM_NAME = rf"(?i){_ALGORITHM}(?:[_/:-]?(?:{_ALGORITHM}|with|128|192|224|256|384|512))*+"
# What validators and object mappers are told about a field. It may take arguments: min:12.
_FIELD_RULE = (
    r"(?:required|nullable|sometimes|confirmed|filled|present|prohibited|exclude|bail|omitempty"
    r"|string|alpha|numeric|digits|regex|min|max|size|len|between|same|different|unique|exists"
    r"|trim|current_password|hashed|encrypted|n?varchar2?|char)"
    r"(?:_?(?:if|unless|with(?:out)?(?:_all)?|length|num|dash))?(?:[:=\[(].*)?"
)
_NOT_VALUES = {
    "true", "false", "yes", "none", "null", "nil", "undefined", "str", "string", "text", "bytes",
    "bool", "boolean", "int", "integer", "number", "any", "object", "required", "optional",
    "enabled", "disabled", "default", "auto", "always", "never", "empty", "unset", "hidden",
    "include", "omit", "same-origin", "basic", "bearer", "digest", "read", "write", "inherit",
    "prompt", "ask", "off", "env", "file", "foo", "bar", "baz", "xxx", "xxxx", "xxxxx", "todo",
    "tbd", "value", "plain", "await", "new", "not", "the", "and", "self", "this", "user",
    "username", "name", "array", "json", "binary", "datetime", "function", "hash", "plaintext",
    "cleartext", "masked", "sensitive", "email", "where", "what", "why", "how", "which", "who",
    "when", "does", "can",
}  # fmt: skip


def is_reference(value: str) -> bool:
    return re.fullmatch(_REFERENCE, value) is not None


def is_label(value: str) -> bool:
    """Whether it names a secret, as "db.password" does, rather than being one."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", value)
    return bool(re.search(_SECRET_WORD, words)) and not re.match(r"(?i)my|super|top|very", value)


def is_term(value: str) -> bool:
    """Whether it is a keyword, a type, an algorithm's name or a field's validation rules."""
    value = value.rstrip(";,")
    if value.lower() in _NOT_VALUES or re.fullmatch(_ALGORITHM_NAME, value):
        return True
    rules = re.split(r"[|,] ?", value)
    known = sum(re.fullmatch(_FIELD_RULE, rule) is not None for rule in rules)
    return known >= min(2, len(rules)) or (known == 1 and value.islower())
