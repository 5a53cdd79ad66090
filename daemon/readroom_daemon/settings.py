"""`readroom.toml` and its environment forms. `docs/settings.md` explains each setting."""

import ipaddress
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta, Struct, field

from readroom_daemon.agent.settings import ModelSettings
from readroom_daemon.audit.settings import AuditSettings
from readroom_daemon.auth.settings import OidcSettings
from readroom_daemon.errors import InvalidError, broken_file
from readroom_daemon.repos.settings import MirrorSettings
from readroom_policies.document import DocumentError, parse_toml

Positive = Annotated[int, Meta(ge=1)]
Count = Annotated[int, Meta(ge=0)]
Seconds = Annotated[float, Meta(gt=0)]
RuntimeName = Literal["docker", "bubblewrap"]


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class ServerSettings(Section, frozen=True):
    listen: str = "127.0.0.1:8750"
    public_url: Annotated[str, Meta(pattern=r"^https?://[^/\s]+/?$")] | None = None
    tls_certificate: str | None = None
    tls_key: str | None = None
    trusted_proxies: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        host, _, port = self.listen.rpartition(":")
        if not (host and port.isdecimal() and int(port) < 2**16):
            raise ValueError("listen must be HOST:PORT, such as 127.0.0.1:8750")
        if (self.tls_certificate is None) != (self.tls_key is None):
            raise ValueError("tls_certificate and tls_key must be given together")
        for proxy in self.trusted_proxies:
            ipaddress.ip_network(proxy)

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


class LimitSettings(Section, frozen=True):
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


class SandboxSettings(Section, frozen=True):
    runtime: RuntimeName | None = None
    image: str | None = None
    oci_runtime: str | None = None
    memory_mb: Annotated[int, Meta(ge=64)] = 512
    builder_memory_mb: Annotated[int, Meta(ge=256)] = 2048
    cpus: Annotated[float, Meta(ge=0.01)] = 2
    spares: Count = 8

    def __post_init__(self) -> None:
        if self.runtime == "bubblewrap" and self.needs_docker:
            raise ValueError('image and oci_runtime need runtime = "docker"')

    @property
    def needs_docker(self) -> bool:
        return bool(self.image or self.oci_runtime)


class SnapshotSettings(Section, frozen=True):
    disk_mb: Count = 20_000
    builders: Positive = 4


class ConversationSettings(Section, frozen=True):
    retention_days: Annotated[float, Meta(ge=0)] = 90


class Settings(Section, frozen=True):
    server: ServerSettings = field(default_factory=ServerSettings)
    model: ModelSettings = field(default_factory=ModelSettings)
    limits: LimitSettings = field(default_factory=LimitSettings)
    sandbox: SandboxSettings = field(default_factory=SandboxSettings)
    snapshots: SnapshotSettings = field(default_factory=SnapshotSettings)
    conversations: ConversationSettings = field(default_factory=ConversationSettings)
    audit: AuditSettings = field(default_factory=AuditSettings)
    mirrors: MirrorSettings = field(default_factory=MirrorSettings)
    oidc: OidcSettings = field(default_factory=OidcSettings)


def setting_names() -> Iterator[tuple[str, str]]:
    for section in msgspec.structs.fields(Settings):
        for name in section.type.__struct_fields__:
            yield section.name, name


def load_settings(path: Path, environment: Mapping[str, str]) -> Settings:
    try:
        settings = parse_toml(path.read_bytes() if path.exists() else b"", Settings)
    except DocumentError as error:
        raise broken_file(path, error) from None
    overrides = {k: v for k, v in environment.items() if k.startswith("READROOM_") and "__" in k}
    values = msgspec.to_builtins(settings)
    for variable, text in overrides.items():
        _override(values, variable, text)
    try:
        return msgspec.convert(values, Settings, strict=False)
    except msgspec.ValidationError as error:
        raise InvalidError(
            "invalid_settings", f"{error}. Check {', '.join(sorted(overrides))}."
        ) from None


def _override(values: dict[str, Any], variable: str, text: str) -> None:
    section, _, name = variable.removeprefix("READROOM_").lower().partition("__")
    if (section, name) not in setting_names():
        raise InvalidError(
            "invalid_settings", f"{variable} names no setting. Correct it or unset it."
        )
    if text:  # Compose passes an unset variable on as an empty one.
        listed = isinstance(values[section][name], list | tuple)
        values[section][name] = [item.strip() for item in text.split(",")] if listed else text
