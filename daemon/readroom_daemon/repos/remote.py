"""How git reaches a URL. Credentials travel in its environment or a private file, never in argv."""

import base64
import ipaddress
import os
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from readroom_daemon.repos.sync_faults import SyncError
from readroom_policies.schema import Repo

Transport = Literal["https", "http", "ssh"]

DEFAULT_USERNAME = "x-access-token"
STALL_SECONDS = 60
PROXY_VARIABLES = ("https_proxy", "HTTPS_PROXY", "no_proxy", "NO_PROXY")
SSH_OPTIONS = (
    "BatchMode=yes",
    "StrictHostKeyChecking=yes",
    "UpdateHostKeys=no",
    "IdentitiesOnly=yes",
    f"ConnectTimeout={STALL_SECONDS}",
    f"ServerAliveInterval={STALL_SECONDS // 3}",
)

_SCP_LIKE = re.compile(r"(?:\w[\w.+-]*@)?(?:\w[\w.-]*|\[[\da-fA-F:]+\]):(?!//)[^:-].*")


def is_url(source: str) -> bool:
    """Uses git's own rule: a URL has a colon before any slash."""
    return ":" in source.partition("/")[0]


def transport_of(url: str) -> Transport:
    if not url.isprintable():
        raise SyncError("bad_url")
    if _SCP_LIKE.fullmatch(url):
        return "ssh"
    try:
        parts = urlsplit(url)
        usable = parts.port != 0 and re.match(r"[\w:]", parts.hostname or "")
    except ValueError:
        usable = None
    if usable and parts.scheme == "https":
        return "https"
    if usable and parts.scheme == "ssh" and not parts.netloc.startswith("-"):
        return "ssh"
    if usable and parts.scheme == "http" and _is_loopback(url):
        return "http"
    raise SyncError("bad_url")


@dataclass(frozen=True)
class Remote:
    """A repo's URL, and the environment with which git connects and signs in to it."""

    repo: Repo
    base: Path
    """The folder against which relative credential and CA file names are resolved."""
    ca_file: str | None

    @property
    def url(self) -> str:
        return re.sub(r"\A\w+://", lambda scheme: scheme[0].lower(), self.repo.source)

    def environment(self, scratch: Path) -> dict[str, str]:
        """For a git that runs in `scratch`, a private folder that goes when the sync ends."""
        transport = transport_of(self.url)
        particular = self._ssh(scratch) if transport == "ssh" else self._web()
        return {"GIT_ALLOW_PROTOCOL": transport, "HOME": str(scratch), **particular}

    def _web(self) -> dict[str, str]:
        config = {
            "http.followRedirects": "false",
            "http.lowSpeedLimit": "1",
            "http.lowSpeedTime": str(STALL_SECONDS),
        }
        if self.ca_file:
            config["http.sslCAInfo"] = str(self._located(self.ca_file))
        if self.repo.token_file:
            pair = f"{self.repo.username or DEFAULT_USERNAME}:{self._read(self.repo.token_file)}"
            encoded = base64.b64encode(pair.encode()).decode()
            config["http.extraHeader"] = f"Authorization: Basic {encoded}"
        proxies = () if _is_loopback(self.url) else PROXY_VARIABLES
        return _as_variables(config) | {n: os.environ[n] for n in proxies if n in os.environ}

    def _ssh(self, scratch: Path) -> dict[str, str]:
        options = list(SSH_OPTIONS)
        if self.repo.username:
            options.append(f"User={self.repo.username}")
        if self.repo.ssh_key:
            self._copy(self.repo.ssh_key, scratch / "key")
            options.append("IdentityFile=key")
        if self.repo.known_hosts:
            self._copy(self.repo.known_hosts, scratch / "known_hosts")
            options += ["UserKnownHostsFile=known_hosts", f"GlobalKnownHostsFile={os.devnull}"]
        command = ["ssh", "-F", os.devnull, *(f"-o{option}" for option in options)]
        return {"GIT_SSH_COMMAND": shlex.join(command), "GIT_SSH_VARIANT": "ssh"}

    def _copy(self, name: str, target: Path) -> None:
        """SSH refuses a file with a BOM, CRLF or no last newline, and a key others can read."""
        target.touch(mode=0o600)
        target.write_text(f"{self._read(name)}\n", "utf-8")

    def _read(self, name: str) -> str:
        try:
            text = self._located(name).read_text("utf-8-sig").strip()
        except (OSError, ValueError):
            text = ""
        if not text:
            raise SyncError("credential_file")
        return text

    def _located(self, name: str) -> Path:
        return self.base / os.path.expanduser(name)


def _as_variables(config: Mapping[str, str]) -> dict[str, str]:
    variables = {"GIT_CONFIG_COUNT": str(len(config))}
    for index, (key, value) in enumerate(config.items()):
        variables |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    return variables


def _is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
