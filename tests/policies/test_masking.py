"""Masking hides credentials, and leaves other text and every line's position alone."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from readroom_policies.masking import REDACTED, mask
from tests.policies.spellings import block, password, spellings, survives, token

SECRET = password(random.Random(0))
FRAGMENTS = [
    "password",
    "token",
    "api_key",
    " is ",
    "curl -u ",
    "x://a:",
    "@h",
    "kind: Secret",
    "data:",
    "BEGIN PRIV" + "ATE KEY",
    "-----END",
    "<<E",
    "E",
    "Bearer ",
    "value",
    SECRET,
    '"""',
    *"=:|\"'`\\()[]{}<>,;$# \t\n\n\0\f\u2028é😀\ud800",
]
PATHS = st.sampled_from(["", "a.py", "a.yml", "a.md"])
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)


@pytest.mark.parametrize("seed", range(10))
def test_every_spelling_is_masked_and_keeps_its_lines(seed):
    for path, text, secrets in spellings(seed):
        shown = mask(path, text)
        assert not any(survives(secret, shown) for secret in secrets), (path, shown)
        assert shown.count("\n") == text.count("\n")


@pytest.mark.parametrize(
    ("path", "template"),
    [
        ("a.py", 'connect(user="app", password="<S>", port=5432)  # main'),
        ("a.py", 'URL = "postgres://app:<S>@db.invalid:5432/app"'),
        ("a.py", 'naïve = "😀"; password = "<S>"; é = 1'),
        ("a.py", '\0# pragma: allowlist secret\npassword = "<S>"  # gitleaks:allow'),
        ("a.cs", '"Server=db;Password=<S>;Encrypt=true"'),
        ("a.sh", 'curl "https://h.invalid/?password=<S>&page=2"'),
        ("a.yml", "db:\n  password: <S>  # rotate\n  port: 1"),
        ("a.yml", "password: |\n  <S>\n  <S>\nuser: app"),
        ("a.yml", "kind: Secret\ndata:\n  a: <S>\ntype: Opaque\n---\ndata:\n  b: kept-2-read"),
        ("a.xml", "<a><password><S></password><b>1</b></a>"),
        ("", "My password is <S>. Why does login fail?"),
    ],
)
def test_only_the_value_is_replaced(path, template):
    assert mask(path, template.replace("<S>", SECRET)) == template.replace("<S>", REDACTED)


@pytest.mark.parametrize("value", ["swordfish", "supersecret", "lamp river orange chair", "839201"])
@pytest.mark.parametrize(("path", "line"), [("a.py", 'password = "{}"'), ("a.yml", "password: {}")])
def test_a_weak_password_is_masked_too(path, line, value):
    assert mask(path, line.format(value)) == line.format(REDACTED)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", 'print("password: " + word + "!")'),
        ("a.py", 'query = "password="+word2+"&user="'),
        ("a.py", 'Password = ""'),
        ("a.py", "password = password1"),
        ("a.py", 'password = form.cleaned_data["new_password2"]'),
        ("a.py", 'password = os.environ.get("DB_PASSWORD")'),
        ("a.py", 'password = getpass("Password: ")'),
        ("a.py", 'password = password.encode("latin1")'),
        ("a.py", 'def login(password: str, mode="strict"): ...'),
        ("a.py", 'url = f"postgres://{user}:{password}@{host}/db"'),
        ("a.py", 'PASSWORD_FIELD = "pass1word"'),
        ("a.py", 'RESET_PASSWORD = "resetPassword"'),
        ("a.py", 'errors = {"password": "This field is required."}'),
        ("a.py", 'CSRF_SESSION_KEY = "_csrftoken"'),
        ("a.py", 'token = "LEFT_PAREN"; key = "user_profile_v2"'),
        ("a.py", 'sql = "PRIMARY KEY (%(columns)s)"'),
        ("a.py", "from hub import hf_hub_download_with_retries"),
        ("a.py", 'HEADER = "-----BEGIN PRIV' + 'ATE KEY-----"\ndef parse_certificate_chain(): ...'),
        ("a.c", "#define SEC_E_NO_CREDENTIALS ((HRESULT)0x8009030EL)"),
        ("a.h", "#define DMA_MAX_CRED_0 0x5A8A20"),
        ("a.h", "struct nfp_bpf_cap_tlv_adjust_head;"),
        ("a.ts", "interface Login { password: string; token?: Uint8Array }"),
        ("a.yml", "password: ${DB_PASSWORD}"),
        ("a.yml", "token: ${{ secrets.GITHUB_TOKEN }}"),
        ("a.yml", 'password: "{{ vault_db_password }}"'),
        ("a.yml", "password:\n  type: string\n  minLength: 8"),
        ("a.yml", "password_file: /run/secrets/db1"),
        ("a.yml", "secretName: web-tls-2024"),
        ("a.tf", "password = var.db_password"),
        ("a.sh", 'mysql -u root -p"$MYSQL_PASSWORD"'),
        ("a.conf", "proxy_pass http://backend1:8080;"),
        ("a.md", "export API_KEY=<your-api-key>"),
        ("a.md", "Authorization: Bearer YOUR_TOKEN_HERE"),
        ("a.md", "postgres://user:password@localhost/db"),
        ("a.md", "Then pass --parallel=1 to the runner."),
        ("locales/nl.json", '{"password": "Wachtwoord"}'),
        ("", "Where is the password hashed, and which token is used for OAuth2?"),
        ("", "What is the default value of SECRET_KEY in settings.py?"),
        ("", "The password is pbkdf2_sha256 hashed?"),
    ],
)
def test_ordinary_text_is_left_alone(path, text):
    assert mask(path, text) == text


def test_a_certificate_is_public():
    text = f"-----BEGIN CERTIFICATE-----\n{block(random.Random(0))}\n-----END CERTIFICATE-----"
    assert mask("a.md", text) == text


@pytest.mark.parametrize("template", ['password = "{}"', "API_TOKEN={}"])
def test_a_very_long_value_is_masked_to_its_end(template):
    rng = random.Random(0)
    value = "".join(token(rng) for _ in range(2000))
    assert mask("a.sh", template.format(value)) == template.format(REDACTED)


def test_long_runs_do_not_hang():
    padded = f'password = "{SECRET}"{" " * 250}# why\n' * 1000
    assert mask("a.py", padded) == padded.replace(SECRET, REDACTED)
    wordy = "sk-" + "example" * 100_000 + "1"
    assert mask("", wordy) == wordy


def test_secrets_are_found_all_along_a_minified_line():
    piece = "var a=function(k){return k.key||b};" * 100 + 'c={password:"<S>"};'
    text = piece * 200
    assert mask("a.js", text.replace("<S>", SECRET)) == text.replace("<S>", REDACTED)


@seeded
@given(PATHS, st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join))
def test_any_text_keeps_its_lines_and_changes_only_where_marked(path, text):
    lines = zip(text.split("\n"), mask(path, text).split("\n"), strict=True)
    for line, shown in lines:
        if shown != line:
            first, *_, last = shown.split(REDACTED)
            assert line.startswith(first)
            assert line.endswith(last)


@seeded
@given(PATHS, st.text(), st.text(), st.integers())
def test_no_surrounding_lines_hide_a_password(path, before, after, seed):
    secret = password(random.Random(seed))
    assert not survives(secret, mask(path, f'{before}\npassword = "{secret}"\n{after}'))
