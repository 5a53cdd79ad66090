"""Every setting, with its type and default. `settings_file` loads them."""

import ipaddress
import re
from contextlib import suppress
from typing import Annotated, Literal
from urllib.parse import urlsplit

from msgspec import Meta, field

from readroom_policies.schema import Table

DEFAULT_MODEL = "qwen3"
STAND_IN_MODEL = "readroom-smollm2:1.7b"
"""What `scripts/start` puts in the default's place while that cannot be pulled."""
LOOPBACK = {"127.0.0.1", "::1", "localhost"}

ModelName = Annotated[str, Meta(pattern=r"^\S+$")]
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


class ModelSettings(Table, frozen=True):
    name: ModelName = DEFAULT_MODEL
    allowed: list[ModelName] = field(default_factory=list)
    """Further models that a session may choose."""
    context: Annotated[int, Meta(ge=2048)] | None = None
    """Tokens. Left out: the Modelfile's, or else 16,384, and never past the trained length."""
    parallel: Annotated[int, Meta(ge=1, le=256)] = 1
    thinking: Literal["off", "on", "low", "medium", "high"] = "off"
    keep_alive_seconds: Annotated[int, Meta(ge=-1)] = 1800
    """How long Ollama keeps an idle model in memory; -1 is for ever."""
    silence_seconds: Annotated[float, Meta(gt=0)] = 300
    """How long Ollama may send nothing before it counts as hung."""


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


class AuditSettings(Table, frozen=True):
    rotate_mb: Annotated[float, Meta(gt=0)] = 64
    retention_days: Annotated[int, Meta(ge=1, le=36_500)] | None = None
    stdout: bool = False
    questions: Literal["text", "digest"] = "text"


class MirrorSettings(Table, frozen=True):
    sync_seconds: Annotated[float, Meta(gt=0)] = 40
    timeout_seconds: Annotated[float, Meta(gt=0)] = 1800
    parallel: Annotated[int, Meta(ge=1)] = 4
    ca_file: str | None = None


class OidcSettings(Table, frozen=True):
    issuer: str | None = None
    client_id: str | None = None
    client_secret_file: str | None = None
    scopes: tuple[str, ...] = ("openid", "profile", "email")
    groups_claim: str = "groups"
    membership_hours: Annotated[float, Meta(gt=0, le=720)] = 24
    timeout_seconds: Annotated[float, Meta(gt=0)] = 10

    def __post_init__(self) -> None:
        if bool(self.issuer) != bool(self.client_id):
            raise ValueError("give both issuer and client_id, or neither")
        if self.issuer and not is_protected(self.issuer):
            raise ValueError("issuer must start with https://, or http:// on this machine")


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


def is_protected(url: str) -> bool:
    """Whether what is sent there is safe from the network."""
    parts = urlsplit(url)
    if parts.scheme == "http":
        return parts.hostname in LOOPBACK
    return parts.scheme == "https" and bool(parts.hostname)


def _is_origin(url: str) -> bool:
    """Whether it is a web address with no more than a host and a port."""
    with suppress(ValueError):
        parts = urlsplit(url)
        return (
            bool(re.fullmatch(r"https?://[^/\s?#@]+/?", url) and parts.hostname) and parts.port != 0
        )
    return False
