"""Kinds of value and of file that are easy to miss, or to mask by mistake."""

# ruff: noqa: RUF001  (The passwords are in other scripts on purpose.)

import json
import random
import string

import pytest

from readroom_policies.masking import REDACTED, mask
from tests.policies.spellings import spellings, survives

KEYBOARD = string.ascii_letters + string.digits + "!@#$%^&*()-_ []{}<>~`+=,.;:/?|"


def assert_only_value_masked(path, template, value):
    assert mask(path, template.replace("<S>", value)) == template.replace("<S>", REDACTED)


@pytest.mark.parametrize(
    ("path", "template"),
    [
        ("wp-config.php", "define( 'AUTH_SALT',        '<S>' );"),
        ("wp-config.php", "define('LOGGED_IN_KEY', '<S>');"),
        ("wp-config.php", 'define("SECURE_AUTH_KEY", "<S>");'),
        ("settings.php", "$settings['hash_salt'] = '<S>';"),
        ("web.php", "'cookieValidationKey' => '<S>',"),
        ("vault.yml", 'nonce_salt: "<S>"'),
        ("", "Why is NONCE_KEY='<S>' refused?"),
    ],
)
def test_a_salt_from_the_whole_keyboard_is_masked(path, template):
    rng = random.Random(template)
    for _ in range(300):
        salt = "".join(rng.choices(KEYBOARD, k=64))
        assert not survives(salt, mask(path, template.replace("<S>", salt))), salt


@pytest.mark.parametrize(
    ("path", "template"),
    [
        ("a.php", "define('DB_PASSWORD', '<S>');"),
        ("a.php", 'define( "FTP_PASSWORD" , "<S>" );'),
        ("a.php", "define('DB_PASS', '<S>');"),
        ("a.php", "define(\n    'DB_PASSWORD',\n    '<S>'\n);"),
        ("a.php", "'password' => env('DB_PASSWORD', '<S>'),"),
        ("a.php", "define('DB_PASSWORD', getenv('DB_PASSWORD') ?: '<S>');"),
        ("a.py", 'os.environ.get("DB_PASSWORD", "<S>")'),
        ("a.py", 'os.environ.setdefault("SECRET_KEY", "<S>")'),
        ("a.php", "putenv('DB_PASSWORD=<S>');"),
        ("a.php", "ini_set('mysql.default_password', '<S>');"),
        ("a.py", 'user.set_password("<S>")'),
        ("a.js", "const password = process.env.PW || '<S>';"),
        ("a.go", 'os.Setenv("DB_PASSWORD", "<S>")'),
        ("a.rs", 'let password = String::from("<S>");'),
        ("A.java", 'props.put("password", "<S>");'),
        ("A.java", 'System.setProperty("trustStorePassword", "<S>");'),
        ("A.java", 'builder().user("app").password("<S>").build();'),
        ("a.json", '{"config": "user: app\\npassword: <S>\\nport: 1"}'),
        ("a.md", "```yaml\ndb:\n  password: <S>\n```"),
    ],
)
def test_a_plain_word_is_masked_where_it_can_only_be_a_password(path, template):
    assert_only_value_masked(path, template, "sunshine")


@pytest.mark.parametrize(
    "value",
    [
        "пароль-Зима2024",
        "солнышко",
        "Größenwahn",
        "contraseña2024!",
        "Καλημέρα7",
        "كلمةسر99",
        "我爱北京天安门",
        "密码123456",
        "さくら2024",
        "사랑해요",
        "नमस्तेदुनिया",
        "pässwörd🔑1",
        "конь батарея скрепка",
    ],
)
@pytest.mark.parametrize(
    ("path", "template"),
    [
        ("a.py", 'PASSWORD = "<S>"'),
        ("a.yml", "db:\n  password: <S>\n"),
        ("a.ini", "password=<S>"),
        ("a.php", "define('DB_PASSWORD', '<S>');"),
        ("a.xml", "<password><S></password>"),
        ("", "password: <S>"),
    ],
)
def test_a_password_in_any_script_is_masked(path, template, value):
    assert_only_value_masked(path, template, value)


@pytest.mark.parametrize(
    "value",
    [
        "Wint/er24",
        "/Winter24",
        "Wint#er?24",
        "p#ss",
        "W@nt/er24",
        "p@$$/w*rd",
        "Wi'nter:24",
        "a/b/c1x",
        "Wint<er>24",
        "Wint%2Fer",
        "Зима/2024",
        "Wint;er=24",
        "Wint[er]24",
        "sun/shine",
        "Wi\\nt3r",
    ],
)
@pytest.mark.parametrize(
    "template",
    [
        'URL = "postgres://app:<S>@db"',
        'URL = "redis://:<S>@cache.invalid:6379/0?name=a@b.invalid"',
        'URL = "https://deploy:<S>@git.invalid/@scope/app.git"',
        'A = "amqp://app:<S>@one.invalid,amqp://app:<S>@two.invalid"; B = "me@corp.invalid"',
    ],
)
def test_a_urls_password_may_hold_any_character(template, value):
    assert_only_value_masked("a.py", template, value)


def test_a_urls_user_may_be_an_address_and_its_password_may_look_like_a_port():
    assert_only_value_masked("a.yml", "url: smtp://me@corp.invalid:<S>@mail.invalid", "Winter24")
    assert_only_value_masked("a.yml", "url: postgres://app:<S>@db/app", "2024/Winter")
    assert_only_value_masked("a.yml", "url: postgres://app:<S>@db/app", "$ecr/et24")


@pytest.mark.parametrize("end", ["\r", "\r\n"])
def test_line_ends_change_nothing_and_are_kept(end):
    weak = "a.yml", "db:\n  user: app\n  password: swordfish\n  port: 1\n", []
    for path, text, _ in (weak, *spellings(0)):
        assert mask(path, text.replace("\n", end)) == mask(path, text).replace("\n", end)


def test_a_text_of_unknown_syntax_is_masked_as_well_as_any_file():
    for path, text, secrets in spellings(1):
        assert not any(survives(secret, mask("", text)) for secret in secrets), (path, text)


def notebook(source=(), outputs=(), cell_type="code"):
    return {"cells": [{"cell_type": cell_type, "outputs": list(outputs), "source": source}]}


@pytest.mark.parametrize("layout", [{"indent": 1}, {"ensure_ascii": False}])
@pytest.mark.parametrize("value", ["swordfish", "Зима2024", "Copper7otter!"])
@pytest.mark.parametrize(
    "book",
    [
        notebook(["import db  # 😀\n", 'password = "<S>"\n', "db.connect()"]),
        notebook("%env DB_PASSWORD=<S>\nprint(1)"),
        notebook(["%%writefile db.yml\n", "db:\n", "  password: <S>\n"]),
        notebook(["Sign in with\n", "password: <S>"], cell_type="markdown"),
        notebook(outputs=[{"text": ["user: app\n", "password: <S>\n"]}]),
        notebook(outputs=[{"text": "HOME=/root\r\nDB_PASSWORD=<S>\r\n"}]),
        notebook(outputs=[{"text": ["password: |\n", "  <S>\n", "  <S>\n", "port: 1"]}]),
        notebook(outputs=[{"data": {"text/plain": ["{'user': 'app',\n", " 'password': '<S>'}"]}}]),
        notebook(outputs=[{"text": ['{"password": "<S>", "url": "mysql://a:<S>@db"}']}]),
        notebook(outputs=[{"traceback": ["Error", '\x1b[32mpassword\x1b[39m = \x1b[33m"<S>"']}]),
        notebook(['password = "<S>"\n', "password"], [{"data": {"text/plain": ["'<S>'"]}}]),
    ],
)
def test_a_notebooks_cells_and_outputs_are_masked_and_stay_json(book, value, layout):
    def filled(text):
        return json.loads(json.dumps(book).replace("<S>", text))

    assert json.loads(mask("a.ipynb", json.dumps(filled(value), **layout))) == filled(REDACTED)


def test_a_notebooks_variables_are_left_alone_and_a_broken_one_is_still_masked():
    text = json.dumps(notebook(["password = entered\n", "connect(password=entered)"]), indent=1)
    assert mask("a.ipynb", text) == text
    assert_only_value_masked("a.ipynb", '<<<<<<<\n"text": ["password: <S>\\n"]\n===', "swordfish")


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.php", "'password' => 'required|min:12|confirmed',"),
        ("a.php", "'password' => 'sometimes|string|between:8,64|regex:/[A-Z]/',"),
        ("a.php", "'password' => ['min:8', 'confirmed'],"),
        ("a.php", "'new_password' => 'required_with:old|strong_enough',"),
        ("a.php", "'password' => 'current_password:api',"),
        ("a.go", 'rules := M{"password": "required,min=8,max=72"}'),
        ("a.php", "'password' => 'hashed', 'api_secret' => 'encrypted:array',"),
        ("a.yml", "password: varchar(255)"),
        ("a.yml", "hash_password: argon2id"),
        ("a.yml", "password: bcrypt"),
        ("a.yml", "password: SHA256"),
        ("a.yml", "password: pbkdf2:sha256"),
        ("a.yml", "encrypt_password: scram-sha-256"),
        ("a.yml", "passwordHasher: PBKDF2WithHmacSHA256"),
        ("a.yml", "jwt_secret: HS256"),
        ("a.yml", "show_password: toggle"),
        ("a.yml", "existingSecret: postgres-creds"),
        ("a.yml", "existingSecret: pg15-main"),
        ("a.yml", "existingAdminSecret: grafana"),
        ("a.yml", "imagePullSecret: regcred"),
        ("a.yml", "tlsSecret: wildcard-2024"),
        ("a.yml", "passwordSecret: db"),
        ("a.yml", "secret: postgres-credentials"),
        ("a.yml", "password: !secret db_main"),
        ("a.yml", "Password: !Ref Master1"),
        ("a.yml", "password: vault:secret/data/db1#main"),
        ("a.yml", "password: '%env(resolve:DB_PW1)%'"),
        ("a.yml", "secret: projects/123/secrets/db/versions/2"),
        ("a.yml", "kind: Secret\ndata:\n  a: {{ .Values.a | b64enc }}\n    {{- end }}"),
        ("a.php", "$request->only('password', 'nickname');"),
        ("a.php", "define('AUTH_KEY', 'put your unique phrase here');"),
        ("a.py", 'signer = Signer(salt="django.core.signing")'),
        ("a.py", 'PASSWORD_CHARSET = "abcdefghjkmnpqrstuvwxyzABCDEFGH23456789!@#$%^&*()"'),
        ("a.js", 'const key = "^(?=.*[a-z])(?=.*[A-Z])(?=.*\\d)[^\\s]{8,64}$";'),
        ("a.js", 'labels = {password: "Пароль", new_password: "请输入新密码"}'),
        ("a.js", 'errors = {password: "长度至少为8位"}'),
        ("config/locales/ru.yml", "password: Секрет"),
        ("a.md", "http://localhost:5173/@vite/client and http://localhost:${PORT}/u/me@a.invalid"),
        ("a.md", "git+ssh://git@git.invalid:team/app.git@v1 oci://reg:5000/app@sha256:ab12"),
        ("a.md", "postgres://db:5432/app?user=me@corp.invalid http://[::1]:80/a@b"),
        ("a.md", "Set `bearerTokenSecret` or `oauth2`."),
        ("", "Reset password: where is it handled?"),
        ("", "What happens when the password is wrong, or the secret is missing?"),
        ("", "The password is hashed. Where?"),
    ],
)
def test_what_describes_or_names_a_secret_is_left_alone(path, text):
    assert mask(path, text) == text


@pytest.mark.parametrize(
    ("path", "template"),
    [
        ("a.sh", "docker login -u me --password <S>"),
        ("a.sh", "mysql --password <S> -h db"),
        ("a.yml", "db:\n  password:\n    <S>\n"),
        ("a.yml", "user: app\npass: <S>\n"),
        ("a.php", "define('FTP_PASS', '<S>');"),
    ],
)
def test_a_plain_word_is_masked_where_its_neighbours_tell(path, template):
    assert_only_value_masked(path, template, "swordfish")
    assert_only_value_masked("", template, "swordfish")
