import codecs
import io
import ssl
import subprocess

import pytest


async def test_health_needs_no_token(shop):
    async with shop.http.get(f"{shop.url}/healthz") as response:
        assert response.status == 200


async def test_bad_requests_name_their_cause(shop):
    session = await shop.alice.open()
    tools, questions = f"sessions/{session}/tools", f"sessions/{session}/questions"
    for path, body, status, words in [
        ("sessions", b"{", 400, "truncated"),
        ("sessions", b'{"repo": "\xff"}', 400, "UTF-8"),
        ("sessions", b"[" * 100_000, 400, "object"),
        ("sessions", b'{"repository": "shop"}', 400, "repository"),
        ("sessions", b"{}", 400, "`repo`"),
        (questions, b'{"question": 7}', 400, "$.question"),
        (questions, b'{"question": " "}', 400, "empty"),
        (questions, b'{"question": "%s"}' % (b"a" * 16_001), 413, "16,000"),
        (questions, b" " * (2**20 + 1), 413, "1,048,576"),
        (f"{tools}/run_shell", b"{}", 404, "search_code"),
        (f"{tools}/add_files", b'{"files": []}', 404, "search_code"),
        (f"{tools}/search_code", b"{}", 400, "query"),
        (f"{tools}/search_code", b'{"query": "a", "max_results": 201}', 400, "200"),
        (f"{tools}/search_code", b'{"query": "a", "offset": %d}' % 10**30, 400, "offset"),
        (f"{tools}/search_code", b'{"query": "(", "regex": true}', 400, "expression"),
        (f"{tools}/read_file", b'{"path": "a\\u0000b"}', 404, ""),
        (f"{tools}/read_file", b'{"a": %s}' % (b"[" * 100_000), 400, ""),
        ("nowhere", b"", 404, "path"),
        ("repos", b"", 405, "method"),
    ]:
        response = await shop.alice.request("POST", path, data=io.BytesIO(body))
        assert response.status == status, (path, body[:60], response.body)
        assert words in response.body["error"]["message"], response.body


async def test_a_body_saved_with_a_bom_is_read_like_a_clean_one(shop):
    body = codecs.BOM_UTF8 + b'{\r\n"repo": "shop"}\r\n'
    assert (await shop.alice.request("POST", "sessions", data=body)).status == 201


async def test_pages_of_other_sites_are_turned_away(shop):
    for headers, code in [
        ({"Origin": "https://elsewhere.invalid"}, "cross_origin"),
        ({"Origin": "null"}, "cross_origin"),
        ({"Host": "rebound.invalid"}, "unknown_host"),
    ]:
        assert (await shop.alice.request("GET", "repos", headers=headers)).refusal == (403, code)
    assert (await shop.alice.request("GET", "repos", headers={"Origin": shop.url})).status == 200


@pytest.mark.parametrize(("trusted", "address"), [("", "127.0.0.1"), ("127.0.0.0/8", "192.0.2.7")])
async def test_only_a_trusted_proxy_may_say_who_the_client_is(deployment, trusted, address):
    await deployment.start(server__trusted_proxies=trusted)
    headers = {"Authorization": "Bearer wrong", "X-Forwarded-For": "198.51.100.1, 192.0.2.7"}
    await deployment.add_user("alice").request("GET", "repos", headers=headers)
    assert deployment.audit("signin.failed")[0]["address"] == address


@pytest.mark.needs("openssl")
async def test_the_daemon_can_serve_tls_itself(deployment, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    subprocess.run(  # noqa: ASYNC221 - nothing else is running yet
        f"openssl req -x509 -newkey ed25519 -nodes -keyout {key} -out {certificate} "
        "-subj /CN=test -addext subjectAltName=IP:127.0.0.1".split(),
        check=True,
        capture_output=True,
    )
    await deployment.start(server__tls_certificate=certificate, server__tls_key=key)
    url = deployment.url.replace("http:", "https:")
    trust = ssl.create_default_context(cafile=certificate)
    async with deployment.http.get(f"{url}/healthz", ssl=trust) as response:
        assert response.status == 200
