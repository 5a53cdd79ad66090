"""Checks the policy, and that each of its repos can be read."""

from collections import Counter
from collections.abc import AsyncIterator, Iterator

from readroom_daemon.access import policy_file
from readroom_daemon.admin.doctor.finding import Finding
from readroom_daemon.core.errors import ReadroomError
from readroom_daemon.core.home import Home
from readroom_daemon.core.settings import Settings
from readroom_daemon.core.wording import counted
from readroom_daemon.repos.exclude_check import misspelling_warnings, unmatched_excludes
from readroom_daemon.repos.git_source import GitSource
from readroom_daemon.repos.mirrors import Mirrors
from readroom_daemon.repos.sources import Sources
from readroom_policies.paths import PathRules
from readroom_policies.policy import Access, Policy
from readroom_policies.schema import Repo


async def check_repos(home: Home, settings: Settings) -> AsyncIterator[Finding]:
    try:
        if (content := policy_file.read_within(home.policy, policy_file.QUIET_SECONDS)) is None:
            yield Finding("policy", "problem", policy_file.being_written(home.policy))
            return
        policy = policy_file.parse_file(home.policy, content)
    except ReadroomError as error:
        yield Finding("policy", "problem", error.message)
        return
    sources = Sources(home, settings.limits, Mirrors(home, settings.mirrors))
    for problem in misspelling_warnings(policy):
        yield Finding("policy", "problem", problem)
    for warning in (*_warnings(home, policy), *await unmatched_excludes(policy, sources)):
        yield Finding("policy", "warning", str(warning))
    for name, repo in policy.repos.items():
        yield await _repo(sources, name, repo)


def _warnings(home: Home, policy: Policy) -> Iterator[str]:
    if not policy.repos:
        yield "No repos yet. Add one with `readroom repo add`."
    if policy_file.writers_of(home.policy) == "unknown":
        yield (
            f"Readroom cannot tell when a program is still writing {home.policy}. That needs "
            "Linux, a local disk, and a file that the daemon's account owns. Until then, write a "
            "new policy to another file and rename it."
        )
    yield from policy_file.set_aside_notes(home.policy)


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
    left_out = Counter(inventory.left_out.values())
    facts += [f"{count:,} left out ({reason})" for reason, count in left_out.items()]
    facts += ["a shallow clone, so its history stops early"] if is_shallow else []
    facts += [f"synced {status.age}"] if status else []
    if status and status.problem:
        return Finding(subject, "problem", f"{'; '.join(facts)}. {status.problem}")
    return Finding(subject, "ok", "; ".join(facts))
