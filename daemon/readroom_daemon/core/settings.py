"""`readroom.toml` and its environment forms. `docs/settings.md` explains each setting."""

import ipaddress
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta, field

from readroom_daemon.core.audit_settings import AuditSettings
from readroom_daemon.core.errors import InvalidError, broken_file
from readroom_daemon.core.mirror_settings import MirrorSettings
from readroom_daemon.core.model_settings import ModelSettings
from readroom_daemon.core.oidc_settings import OidcSettings
from readroom_policies.conversion import ConversionError, Table, convert, from_text
from readroom_policies.document import Document, DocumentError

Positive = Annotated[int, Meta(ge=1)]
Count = Annotated[int, Meta(ge=0)]
Seconds = Annotated[float, Meta(gt=0)]
RuntimeName = Literal["docker", "bubblewrap"]


class ServerSettings(Table, frozen=True):
    listen: str = "127.0.0.1:8750"
    public_url: str | None = None
    tls_certificate: str | None = None
    tls_key: str | None = None
    trusted_proxies: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        host, _, port = self.listen.rpartition(":")
        if not (re.fullmatch(r"[^/\s]+", host) and port.isdecimal() and int(port) < 2**16):
            raise ValueError("listen must be HOST:PORT, such as 127.0.0.1:8750")
        if self.public_url is not None and not _is_origin(self.public_url):
            raise ValueError("public_url must look like https://example.com:8750, with no path")
        if (self.tls_certificate is None) != (self.tls_key is None):
            raise ValueError("give both tls_certificate and tls_key, or neither")
        for proxy in self.trusted_proxies:
            try:
                ipaddress.ip_network(proxy)
            except ValueError:
                raise ValueError(
                    f"trusted_proxies holds {proxy!r}, which is not an address such as 10.0.0.1 "
                    "or a network such as 10.0.0.0/8"
                ) from None

    @property
    def host(self) -> str:
        return self.listen.rpartition(":")[0].strip("[]")

    @property
    def port(self) -> int:
        return int(self.listen.rpartition(":")[2])

    @property
    def url(self) -> str:
        """Where users reach the daemon."""
        if self.public_url:
            return self.public_url.rstrip("/")
        address = f"127.0.0.1:{self.port}" if self.host in ("0.0.0.0", "::") else self.listen
        return f"{'https' if self.tls_certificate else 'http'}://{address}"

    @property
    def public_host(self) -> str | None:
        return urlsplit(self.url).hostname


class LimitSettings(Table, frozen=True):
    turns: Positive = 6
    calls_per_turn: Positive = 4
    calls: Positive = 12
    result_bytes: Positive = 64_000
    question_seconds: Seconds = 600
    question_chars: Positive = 16_000
    queue: Positive = 256
    request_bytes: Positive = 2**20
    tool_seconds: Seconds = 30
    sandboxes: Positive = 128
    idle_seconds: Seconds = 900
    file_bytes: Positive = 100 * 2**20
    repo_files: Positive = 1_000_000


class SandboxSettings(Table, frozen=True):
    runtime: RuntimeName | None = None
    image: str | None = None
    oci_runtime: str | None = None
    memory_mb: Annotated[int, Meta(ge=64)] = 512
    builder_memory_mb: Annotated[int, Meta(ge=256)] = 2048
    cpus: Annotated[float, Meta(ge=0.01, le=10_000)] = 2
    spares: Count = 8

    def __post_init__(self) -> None:
        if self.runtime == "bubblewrap" and self.needs_docker:
            raise ValueError('runtime must be "docker" when image or oci_runtime is set')

    @property
    def needs_docker(self) -> bool:
        return bool(self.image or self.oci_runtime)


class SnapshotSettings(Table, frozen=True):
    disk_mb: Count = 20_000
    builders: Positive = 4


class ConversationSettings(Table, frozen=True):
    retention_days: Annotated[float, Meta(ge=0)] = 90


class Settings(Table, frozen=True):
    server: ServerSettings = field(default_factory=ServerSettings)
    model: ModelSettings = field(default_factory=ModelSettings)
    limits: LimitSettings = field(default_factory=LimitSettings)
    sandbox: SandboxSettings = field(default_factory=SandboxSettings)
    snapshots: SnapshotSettings = field(default_factory=SnapshotSettings)
    conversations: ConversationSettings = field(default_factory=ConversationSettings)
    audit: AuditSettings = field(default_factory=AuditSettings)
    mirrors: MirrorSettings = field(default_factory=MirrorSettings)
    oidc: OidcSettings = field(default_factory=OidcSettings)


def setting_types() -> dict[tuple[str, str], Any]:
    """By section and name."""
    return {
        (section.name, setting.name): setting.type
        for section in msgspec.structs.fields(Settings)
        for setting in msgspec.structs.fields(section.type)
    }


def load_settings(path: Path, environment: Mapping[str, str]) -> Settings:
    """The file and the environment are checked as one, since each may hold half of a pair."""
    try:
        document = Document(path.read_bytes() if path.exists() else b"")
    except DocumentError as error:
        raise broken_file(path, error) from None
    values, variables = dict(document.values), {}
    for variable, (section, name), value in _overrides(environment):
        if isinstance(table := values.get(section, {}), dict):
            values[section] = table | {name: value}
            variables[section, name] = variable
    try:
        return convert(values, Settings)
    except ConversionError as error:
        at_fault = [name for key, name in variables.items() if key == error.location[:2]]
        if not at_fault and (line := document.line_of(error.location)):
            raise broken_file(path, DocumentError(str(error), line)) from None
        reason = str(error).removesuffix(", got text in quotes")
        suspects = ", ".join(at_fault or variables.values())
        raise InvalidError("invalid_settings", f"{reason}. Check {suspects}.") from None


def _overrides(environment: Mapping[str, str]) -> Iterator[tuple[str, tuple[str, str], object]]:
    variables = sorted(name for name in environment if re.match("READROOM_.*__", name))
    types = setting_types() if variables else {}
    for variable in variables:
        section, _, name = variable.removeprefix("READROOM_").lower().partition("__")
        if (section, name) not in types:
            raise InvalidError(
                "invalid_settings", f"{variable} names no setting. Correct it or unset it."
            )
        if text := environment[variable]:  # Compose passes an unset variable on as an empty one.
            yield variable, (section, name), from_text(text, types[section, name])


def _is_origin(url: str) -> bool:
    """Whether it is a web address with no more than a host and a port."""
    with suppress(ValueError):
        parts = urlsplit(url)
        return (
            bool(re.fullmatch(r"https?://[^/\s?#@]+/?", url) and parts.hostname) and parts.port != 0
        )
    return False
