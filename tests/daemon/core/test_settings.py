from pathlib import Path

import pytest

from readroom_daemon.core.errors import ReadroomError
from readroom_daemon.core.settings_file import load_settings, setting_types


def load(tmp_path, text, **environment):
    (tmp_path / "readroom.toml").write_bytes(text.encode())
    return load_settings(tmp_path / "readroom.toml", environment)


def test_the_environment_overrides_the_file(tmp_path):
    settings = load(
        tmp_path,
        '[model]\nname = "a"\nparallel = 3\n',
        READROOM_MODEL__NAME="7",
        READROOM_MODEL__CONTEXT="8192",
        READROOM_MODEL__PARALLEL="",
        READROOM_AUDIT__STDOUT="true",
    )
    model = settings.model
    assert (model.name, model.context, model.parallel, settings.audit.stdout) == (
        "7",
        8192,
        3,
        True,
    )


def test_the_file_and_the_environment_may_each_hold_half_of_a_pair(tmp_path):
    text = '[oidc]\nissuer = "https://id.example.com"'
    oidc = load(tmp_path, text, READROOM_OIDC__CLIENT_ID="12", READROOM_OIDC__SCOPES="a, b,").oidc
    assert (oidc.client_id, oidc.scopes) == ("12", ("a", "b"))


def test_a_bom_and_crlf_change_nothing(tmp_path):
    assert load(tmp_path, "\ufeff[limits]\r\nturns = 2\r\n") == load(
        tmp_path, "[limits]\nturns = 2"
    )


@pytest.mark.parametrize(
    ("text", "environment", "words"),
    [
        ("[limits]\n\nturns = ", {}, "line 3"),
        ("[limits]\nturns = 0", {}, "line 2"),
        ("[limits]\nturn = 2", {}, "line 2.*turns"),
        ('[server]\nlisten = "8750"', {}, "line 2: server.listen: must be HOST:PORT"),
        ('[server]\nlisten = "http://a:1"', {}, "HOST:PORT"),
        ('[server]\npublic_url = "example.com"', {}, "line 2.*look like https://"),
        ('[server]\npublic_url = "https://[a"', {}, "line 2.*look like https://"),
        ('[server]\npublic_url = "https://a:b"', {}, "line 2.*look like https://"),
        ('[server]\ntrusted_proxies = ["10.0.0.1/8"]', {}, "line 2.*not an address"),
        ('[model]\nname = "qwen 3"', {}, "line 2: model.name: 'qwen 3' .* holds a space"),
        ("[model]\nthinking = true", {}, 'line 2.*one of "off", "on", "low"'),
        ("[sandbox]\ncpus = inf", {}, "line 2.*at most"),
        ("model = 1", {"READROOM_MODEL__NAME": "a"}, "line 1.*expected a table"),
        ("", {"READROOM_SERVER__TLS_KEY": "a"}, "give both.*READROOM_SERVER__TLS_KEY"),
        (
            "[limits]\nturns = 2",
            {"READROOM_LIMITS__TURNS": "many", "READROOM_LIMITS__CALLS": "2"},
            r"^limits.turns: expected a whole number\. Check READROOM_LIMITS__TURNS\.$",
        ),
        ("", {"READROOM_LIMITS__TURN": "2"}, "READROOM_LIMITS__TURN names no setting"),
    ],
)
def test_a_mistake_is_located(tmp_path, text, environment, words):
    with pytest.raises(ReadroomError, match=words):
        load(tmp_path, text, **environment)


def test_every_setting_is_documented():
    page = (Path(__file__).parents[3] / "docs/reference/settings.md").read_text("utf-8")
    assert [f"{s}.{name}" for s, name in setting_types() if f"`{s}.{name}`" not in page] == []
