"""The one place for imports that wait until they are used: using a name here imports it.

They keep `--help` and the client commands quick, and working on Windows. The type checker reads
the block below, and `__getattr__` reads the same lines when a name is first used.
"""

# ruff: noqa: F401 - the modules are used as attributes of this one
# mypy: implicit-reexport

import ast
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import asyncio
    import pwd
    import readline

    import msgspec
    import platformdirs
    import structlog

    from readroom_daemon.access import policy_file
    from readroom_daemon.accounts import editor as account_editor
    from readroom_daemon.admin import backup, installation, sandbox_check
    from readroom_daemon.admin.doctor import examine as doctor
    from readroom_daemon.api import oidc as oidc_routes
    from readroom_daemon.audit import actions
    from readroom_daemon.audit import export as audit_export
    from readroom_daemon.audit import query as audit_query
    from readroom_daemon.audit import times as audit_times
    from readroom_daemon.audit import verify as audit_verify
    from readroom_daemon.cli import client, solo
    from readroom_daemon.core import files, home, logs, settings_file
    from readroom_daemon.repos import exclude_check, mirrors, remote, sources, sync_faults
    from readroom_daemon.server import listening as server
    from readroom_policies import errors as policy_errors
    from readroom_policies import schema as policy_schema
    from readroom_sandbox.protocol import decoding
else:

    def __getattr__(name: str) -> object:
        if name not in modules():
            raise AttributeError(name)
        globals()[name] = module = import_module(modules()[name])
        return module


@cache
def modules() -> dict[str, str]:
    """The full name of each module that is offered here."""
    statements = ast.parse(Path(__file__).read_bytes()).body
    block = next(each for each in statements if isinstance(each, ast.If))
    return {
        alias.asname or alias.name: ".".join(
            filter(None, [getattr(line, "module", ""), alias.name])
        )
        for line in block.body
        if isinstance(line, ast.Import | ast.ImportFrom)
        for alias in line.names
    }
