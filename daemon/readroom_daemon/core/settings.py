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
    """Where the daemon listens, and how users reach it."""

    listen: str = "127.0.0.1:8750"
    """The address and port to listen on."""
    public_url: str | None = None
    """Where users reach the daemon, if not at `listen`. On loopback, the daemon answers only to
    this name and to local ones."""
    tls_certificate: str | None = None
    """A PEM certificate file, to serve TLS directly."""
    tls_key: str | None = None
    """The PEM file with that certificate's unencrypted key."""
    trusted_proxies: list[str] = field(default_factory=list)
    """Addresses or networks whose `X-Forwarded-For` is believed."""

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
    """Which models answer, and how Ollama runs them."""

    name: ModelName = DEFAULT_MODEL
    """The default model. Cloud-hosted ones are refused."""
    allowed: list[ModelName] = field(default_factory=list)
    """Further models that a session may choose."""
    context: Annotated[int, Meta(ge=2048)] | None = None
    """The context size in tokens. If left out, it is the Modelfile's, or else 16,384. It never
    exceeds the length that the model was trained for."""
    parallel: Annotated[int, Meta(ge=1, le=256)] = 1
    """How many questions are at the model at once. Match it to `OLLAMA_NUM_PARALLEL`."""
    thinking: Literal["off", "on", "low", "medium", "high"] = "off"
    """Whether a model that can think does so. `low`, `medium` and `high` are for gpt-oss, and mean
    `on` for other models."""
    keep_alive_seconds: Annotated[int, Meta(ge=-1)] = 1800
    """How long Ollama keeps an idle model in memory; -1 is for ever."""
    silence_seconds: Annotated[float, Meta(gt=0)] = 300
    """How long Ollama may send nothing before it counts as hung."""


class LimitSettings(Table, frozen=True):
    """Limits for the whole daemon. Those for each user are in the policy."""

    turns: Positive = 6
    """Model turns for one question, retries included."""
    calls_per_turn: Positive = 4
    """Tool calls in one turn. Further ones are dropped, with a note to the model and the user."""
    calls: Positive = 12
    """Tool calls for one question."""
    result_bytes: Positive = 64_000
    """The size of all of one question's tool results."""
    question_seconds: Seconds = 600
    """A question's time at the model. Time in the queue does not count."""
    question_chars: Positive = 16_000
    """The length of a question. A longer one gets 413."""
    queue: Positive = 256
    """Questions that may wait for the model. One more gets 429."""
    request_bytes: Positive = 2**20
    """The size of a request's body. A larger one gets 413."""
    tool_seconds: Seconds = 30
    """The time for one tool call. After it, the sandbox counts as hung and its session ends."""
    sandboxes: Positive = 128
    """Sessions and spares together, not counting builders and history sandboxes. At the limit, a
    spare or an unused implicit session is ended to make room. With none to end, a new session gets
    429."""
    idle_seconds: Seconds = 900
    """How long an unused session or spare is kept."""
    file_bytes: Positive = 100 * 2**20
    """The size of a file. A larger one is left out of the snapshot, and counted."""
    repo_files: Positive = 1_000_000
    """Files in a snapshot. With more, the snapshot is refused."""


class SandboxSettings(Table, frozen=True):
    """How sandboxes are run, and what each may use."""

    runtime: RuntimeName | None = None
    """What runs the sandboxes. `readroom init` writes the first that works."""
    image: str | None = None
    """Docker only: a prebuilt image, in place of the one that the daemon assembles."""
    oci_runtime: str | None = None
    """Docker only: another runtime that the engine knows, such as gVisor's `runsc`."""
    memory_mb: Annotated[int, Meta(ge=64)] = 512
    """Memory for each session."""
    builder_memory_mb: Annotated[int, Meta(ge=256)] = 2048
    """Memory for each snapshot build."""
    cpus: Annotated[float, Meta(ge=0.01, le=10_000)] = 2
    """CPUs for each session, under a Docker engine that has the cpu controller."""
    spares: Count = 8
    """Sandboxes that are started ahead of need, so that sessions open sooner: one for each of the
    snapshots used last."""

    def __post_init__(self) -> None:
        if self.runtime == "bubblewrap" and self.needs_docker:
            raise ValueError('runtime must be "docker" when image or oci_runtime is set')

    @property
    def needs_docker(self) -> bool:
        return bool(self.image or self.oci_runtime)


class SnapshotSettings(Table, frozen=True):
    """How snapshots are built and cached."""

    disk_mb: Count = 20_000
    """Disk space for snapshots. Past it, unused ones are deleted."""
    builders: Positive = 4
    """Builds that run at once. If that is more than one, a single user may take all but one."""


class ConversationSettings(Table, frozen=True):
    """How long conversations are saved."""

    retention_days: Annotated[float, Meta(ge=0)] = 90
    """Counted from a conversation's last answer. 0 saves none."""


class AuditSettings(Table, frozen=True):
    """What the audit log holds, and for how long."""

    rotate_mb: Annotated[float, Meta(gt=0)] = 64
    """A new file starts once the current one has reached this size."""
    retention_days: Annotated[int, Meta(ge=1, le=36_500)] | None = None
    """Files whose last record is older than this are removed. If left out, all are kept."""
    stdout: bool = False
    """Whether the daemon copies each record to stdout, for a log shipper."""
    questions: Literal["text", "digest"] = "text"
    """With `digest`, no question's text is logged."""


class MirrorSettings(Table, frozen=True):
    """How repos with a git URL are fetched."""

    sync_seconds: Annotated[float, Meta(gt=0)] = 40
    """The time between a mirror's syncs, and so the longest that a force-push goes unnoticed."""
    timeout_seconds: Annotated[float, Meta(gt=0)] = 1800
    """The longest that one sync may take. A server that is silent for a minute is given up
    sooner."""
    parallel: Annotated[int, Meta(ge=1)] = 4
    """Syncs that the timer or `repo sync` runs at once. A first use does not queue behind them."""
    ca_file: str | None = None
    """A PEM file with the certificate authorities to trust for HTTPS."""


class OidcSettings(Table, frozen=True):
    """Single sign-on through an OpenID Connect provider. It is off until `issuer` is set."""

    issuer: str | None = None
    """The provider's issuer URL. It and the provider's endpoints need HTTPS, except on loopback."""
    client_id: str | None = None
    """The application's id at the provider."""
    client_secret_file: str | None = None
    """A file that holds the client secret, read at each sign-in. Without it, the secret is
    `READROOM_OIDC_CLIENT_SECRET`. With neither, Readroom is a public client."""
    scopes: tuple[str, ...] = ("openid", "profile", "email")
    """The scopes to ask for. Add `groups` if the provider sends groups only on request."""
    groups_claim: str = "groups"
    """The top-level claim that lists groups, in the ID token or else in the user info."""
    membership_hours: Annotated[float, Meta(gt=0, le=720)] = 24
    """How long a user's groups, and their cookie, last after a sign-in."""
    timeout_seconds: Annotated[float, Meta(gt=0)] = 10
    """The limit on each request to the provider."""

    def __post_init__(self) -> None:
        if bool(self.issuer) != bool(self.client_id):
            raise ValueError("give both issuer and client_id, or neither")
        if self.issuer and not is_protected(self.issuer):
            raise ValueError("issuer must start with https://, or http:// on this machine")


class Settings(Table, frozen=True):
    """All of `readroom.toml`. The reference manual is generated from these classes' docstrings."""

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
