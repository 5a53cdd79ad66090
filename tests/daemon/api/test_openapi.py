import asyncio
import subprocess
import sys

from readroom_daemon.server.routes import ROUTES, api_description, create_application
from readroom_daemon.tools.registry import TOOLS

SESSION = "/api/v1/sessions/{id}"


def test_every_route_and_every_tool_is_one_named_operation():
    paths = api_description()["paths"]
    found = {(method.upper(), path) for path in paths for method in paths[path]}
    assert found == {
        (route.method, route.path.replace("{tool}", tool)) for route in ROUTES for tool in TOOLS
    }
    operations = [operation for path in paths.values() for operation in path.values()]
    assert len({operation["operationId"] for operation in operations}) == len(operations)
    assert all(operation["summary"] for operation in operations)


async def test_no_route_that_the_daemon_serves_is_left_out(shop):
    served = {
        (r.method, r.resource.canonical) for r in create_application(shop.app).router.routes()
    }
    served = {
        each for each in served if each[1].startswith("/api/v1/") and "openapi" not in each[1]
    }
    assert served == {(route.method, route.path) for route in ROUTES}


def test_a_stream_names_its_events():
    content = api_description()["paths"][f"{SESSION}/questions"]["post"]["responses"]["200"]
    events = content["content"]["text/event-stream"]["schema"]["oneOf"]
    names = {each["properties"]["event"]["const"] for each in events}
    assert names == {"queued", "tool", "text", "retract", "answer", "error"}


async def test_every_operation_needs_a_token(shop):
    described = (await shop.bob.request("GET", "openapi.json")).body
    for path, operations in described["paths"].items():
        for method in operations:
            url = shop.url + path.replace("{", "").replace("}", "")
            async with shop.http.request(method, url) as response:
                assert response.status == 401, (method, path)


async def test_the_daemon_behaves_as_described(shop, tmp_path):
    root = shop.add_user("root", "admin")
    shop.grant("root", history=True)
    session = await root.open()
    (tmp_path / "schemathesis.toml").write_text(f"""
        # With ids taken from replies, it would revoke its own token and close its own session.
        phases.coverage.extra-data-sources.responses = false
        phases.fuzzing.extra-data-sources.responses = false

        # Real names, so that requests get past the first 404.
        parameters = {{ "path.repo" = "shop", "path.name" = "bob" }}

        [[operations]]
        include-path-regex = "/questions|/highlight|/markdown"
        parameters = {{ "path.id" = "{session}" }}

        [[operations]]
        include-path-regex = "/tools/"
        parameters = {{ "path.id" = "{session}" }}
        checks.negative_data_rejection.enabled = false  # Tools read "5" as 5 on purpose.

        [checks]
        positive_data_acceptance.enabled = false  # No schema says which refs or dates make sense.
        ignored_auth.enabled = false  # Wrong tokens are throttled. The test above covers this.
    """)
    command = [
        *(sys.executable, "-m", "schemathesis.cli", "run", f"{shop.url}/api/v1/openapi.json"),
        *("--header", f"Authorization: Bearer {root.token}", "--seed=1", "--max-examples=10"),
        *("--phases=coverage,fuzzing", "--no-shrink", "--suppress-health-check=all"),
        *("--generation-database=none", "--generation-with-security-parameters=false"),
    ]
    run = await asyncio.to_thread(
        subprocess.run, command, cwd=tmp_path, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stdout + run.stderr
    assert {record["tool"] for record in shop.audit("tool.called")} >= set(TOOLS)
    assert (await root.tool(session, "list_files")).status == 200, "The run locked itself out."
