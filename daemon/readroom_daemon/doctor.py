"""Tries each thing that a question depends on, and says how to mend what fails."""

import secrets
import tempfile
from collections.abc import AsyncIterator, Iterator, Mapping
from pathlib import Path
from typing import Literal

from msgspec import Struct

from readroom_daemon.agent.probe import ProbeReport, probe
from readroom_daemon.audit.folder import explained
from readroom_daemon.audit.key import has_begun, read_chain, wrong_key
from readroom_daemon.errors import ReadroomError
from readroom_daemon.home import Home
from readroom_daemon.installation import opened
from readroom_daemon.policy_file import read_policy
from readroom_daemon.repos import staging
from readroom_daemon.repos.git_source import GitSource
from readroom_daemon.repos.mirrors import Mirrors
from readroom_daemon.repos.snapshot import mounts_of
from readroom_daemon.repos.sources import Sources
from readroom_daemon.runtimes import create_runtime
from readroom_daemon.service.faults import explaining_sandbox_faults
from readroom_daemon.settings import Settings, load_settings
from readroom_daemon.wording import counted
from readroom_policies.paths import PathRules
from readroom_policies.policy import Access, Repo
from readroom_sandbox.host.runtime import Mount, Runtime, Spec
from readroom_sandbox.host.sandbox import START_SECONDS, running
from readroom_sandbox.protocol import (
    STAGING_MOUNT,
    AddFiles,
    FindCode,
    FinishBuild,
    SourceFile,
    StartBuild,
)


class Finding(Struct, frozen=True):
    subject: str
    verdict: Literal["ok", "warning", "problem"]
    detail: str


async def examine(home: Home, environment: Mapping[str, str]) -> AsyncIterator[Finding]:
    try:
        home.require()
        settings = load_settings(home.settings, environment)
    except ReadroomError as error:
        yield Finding("home", "problem", error.message)
        return
    yield _home(home, settings)
    async for finding in _repos(home, settings):
        yield finding
    yield await _sandbox(home, settings)
    try:
        for finding in _model(await probe(environment.get("OLLAMA_HOST"), settings.model)):
            yield finding
    except ReadroomError as error:
        yield Finding("model", "problem", error.message)


def _home(home: Home, settings: Settings) -> Finding:
    try:
        with opened(home, settings), explained("read"):
            if read_chain(home) is None and has_begun(home):
                raise wrong_key()
    except ReadroomError as error:
        return Finding("home", "problem", error.message)
    if home.root.stat().st_mode & 0o077:
        detail = f"Other users can enter {home.root}. `readroom init` makes it private again."
        return Finding("home", "problem", detail)
    return Finding("home", "ok", str(home.root))


async def _repos(home: Home, settings: Settings) -> AsyncIterator[Finding]:
    try:
        policy, _ = read_policy(home.policy)
    except ReadroomError as error:
        yield Finding("policy", "problem", error.message)
        return
    if not policy.repos:
        yield Finding("policy", "warning", "No repos yet. Add one with `readroom repo add`.")
    sources = Sources(home, settings.limits, Mirrors(home, settings.mirrors))
    for name, repo in policy.repos.items():
        yield await _repo(sources, name, repo)


async def _repo(sources: Sources, name: str, repo: Repo) -> Finding:
    subject, status = f"repo {name}", sources.status(repo)
    if status and not status.synced:
        remedy = f"`readroom repo sync {name}` fetches it now."
        if status.problem:
            return Finding(subject, "problem", f"{status.problem} Then {remedy}")
        return Finding(subject, "warning", f"It has not been fetched yet. {remedy}")
    try:
        version = await sources.resolve(repo, None, Access(PathRules.everything()))
        inventory = await version.tree.inventory()
        source = await sources.open(repo)
        is_shallow = isinstance(source, GitSource) and await source.git.shallow_commits()
    except (ReadroomError, OSError) as error:
        remedy = f"Check that this user can read {repo.source}, or correct policy.toml."
        return Finding(subject, "problem", f"{error} {remedy}")
    facts = [f"{counted(len(inventory.digests), 'file')} at {version.tree.commit[:12]}"]
    facts += [f"{count:,} left out ({reason})" for reason, count in inventory.left_out.items()]
    facts += ["a shallow clone, so its history stops early"] if is_shallow else []
    facts += [f"synced {status.age}"] if status else []
    if status and status.problem:
        return Finding(subject, "problem", f"{'; '.join(facts)}. {status.problem}")
    return Finding(subject, "ok", "; ".join(facts))


async def _sandbox(home: Home, settings: Settings) -> Finding:
    # An instance of its own, or a running daemon would sweep these sandboxes away as leftovers.
    runtime = create_runtime(f"doctor-{secrets.token_hex(4)}", settings.sandbox)
    try:
        with explaining_sandbox_faults(), tempfile.TemporaryDirectory(dir=home.root) as scratch:
            description = await runtime.prepare()
            await _build_and_search(runtime, Path(scratch, "snapshot"), settings)
    except ReadroomError as error:
        return Finding("sandbox", "problem", error.message)
    finally:
        await runtime.close()
    return Finding("sandbox", "ok", description)


async def _build_and_search(runtime: Runtime, folder: Path, settings: Settings) -> None:
    limits, sample = settings.sandbox, SourceFile("sample.py", b"def examine(): ...\n")
    staging.create(folder)
    writable = (Mount(folder, STAGING_MOUNT, writable=True),)
    async with running(runtime, Spec("builder", writable, limits.builder_memory_mb, 1)) as builder:
        await builder.call(StartBuild(), START_SECONDS)
        await builder.call(AddFiles([sample]), START_SECONDS)
        await builder.call(FinishBuild(), START_SECONDS)
    async with running(runtime, Spec("worker", mounts_of(folder), limits.memory_mb, 1)) as worker:
        await worker.call(FindCode("examine"), START_SECONDS)


def _model(report: ProbeReport) -> Iterator[Finding]:
    if report.exposed_on:
        yield Finding(
            "ollama",
            "warning",
            f"It listens on {', '.join(report.exposed_on)}. Whoever calls it there bypasses the "
            "queue and the audit log. Start it with OLLAMA_HOST=127.0.0.1, or firewall it.",
        )
    else:
        yield Finding("ollama", "ok", report.url)
    facts = f"{report.model} has a context of {report.context:,} tokens"
    if report.read_speed and report.write_speed:
        facts += f"; it reads {report.read_speed:.0f} a second and writes {report.write_speed:.0f}"
    if report.answers_correctly:
        yield Finding("model", "ok", facts)
    else:
        yield Finding("model", "warning", f"{facts}. It got an easy question wrong: try qwen3.")
    if report.calls_tools:
        yield Finding("tools", "ok", "The model calls tools.")
    else:
        fault = "did not call a tool when asked" if report.supports_tools else "cannot call tools"
        detail = f"The model {fault}, so it answers from the first evidence alone. Try qwen3."
        yield Finding("tools", "warning", detail)
