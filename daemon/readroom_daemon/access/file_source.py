"""Follows `policy.toml`, and never adopts a version that is broken or still being written."""

import asyncio
import hashlib
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import structlog

from readroom_daemon.access import policy_file
from readroom_daemon.access.policy_file import Stamp, stamp_of
from readroom_daemon.audit.events import PolicyLoaded, PolicyRejected
from readroom_daemon.audit.log import AuditLog
from readroom_daemon.core.errors import InvalidError, UnavailableError
from readroom_policies.policy import Policy

log = structlog.get_logger()

# An editor may move the file away before it saves, and a script may append in several steps.
SETTLE_SECONDS = 0.05
REMINDER_SECONDS = 60

Loaded = tuple[Policy, bytes]


class _Writer:
    """A program that has been found writing the file, and is logged if it lingers."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._found = time.monotonic()
        self._reminder_due: float = policy_file.LINGER_SECONDS

    def is_still_writing(self) -> bool:
        try:
            if policy_file.read_within(self._path, 0) is not None:
                return False
        except InvalidError:  # The file has gone, which loading it will report.
            return False
        if (seconds := time.monotonic() - self._found) >= self._reminder_due:
            self._reminder_due = seconds + REMINDER_SECONDS
            remedy = policy_file.being_written(self._path)
            log.error("policy.being_written", seconds=round(seconds), remedy=remedy)
        return True


async def wait_for_writer(path: Path) -> None:
    """For the daemon's start: the last good policy may be older than an edit made since."""
    writer = _Writer(path)
    while writer.is_still_writing():  # noqa: ASYNC110 - a file's closing cannot be awaited
        await asyncio.sleep(policy_file.POLL_SECONDS)


class FilePolicySource:
    """A `PolicySource` that notices each edit of `policy.toml` before the next request."""

    def __init__(self, path: Path, audit: AuditLog) -> None:
        self._path = path
        self._last_good = policy_file.last_good_path(path)
        self._audit = audit
        self._reloading = asyncio.Lock()
        self._stamp: Stamp = None
        self._last_good_stamp: Stamp = None
        self._writer: _Writer | None = None
        self._next_probe = 0.0
        self._policy: Policy
        self._content = b""
        self.problem: str | None = None
        """Why the file on disk is not the policy in force."""

    async def current(self) -> Policy:
        if self._is_behind():
            await asyncio.shield(self._reload())
        return self._policy

    def warnings(self) -> list[str]:
        return policy_file.set_aside_notes(self._path)

    async def start(self) -> None:
        while True:
            await wait_for_writer(self._path)
            if outcome := self._read(stamp := stamp_of(self._path)):
                break
        if isinstance(outcome, InvalidError):
            raise outcome
        await self._adopt(outcome)
        self._stamp = stamp

    def _is_behind(self) -> bool:
        if self._writer:
            is_revised = stamp_of(self._last_good) != self._last_good_stamp
            return is_revised or not self._writer.is_still_writing()
        return stamp_of(self._path) != self._stamp or self._finds_idle_writer()

    def _finds_idle_writer(self) -> bool:
        """One that has changed nothing yet holds up commands all the same."""
        if time.monotonic() >= self._next_probe:
            if policy_file.writers_of(self._path) == "some":
                return True
            self._next_probe = time.monotonic() + policy_file.LINGER_SECONDS
        return False

    async def _reload(self) -> None:
        async with self._reloading:
            while self._is_behind():
                stamp = stamp_of(self._path)
                await asyncio.sleep(SETTLE_SECONDS)
                with ThreadPoolExecutor(1) as thread:  # A shared one could be busy with a build.
                    outcome = await asyncio.wrap_future(thread.submit(self._read, stamp))
                if outcome:
                    await self._adopt(outcome)
                    self._stamp, self._writer = stamp, None
                else:
                    await self._follow_last_good()

    def _read(self, stamp: Stamp) -> Loaded | InvalidError | None:
        """None if the file is being written, or has changed since `stamp`."""
        try:
            if (content := policy_file.read_within(self._path, 0)) is None:
                return None
            policy = policy_file.parse_file(self._path, content)
        except InvalidError as error:
            return error if stamp_of(self._path) == stamp else None
        is_latest = policy_file.keep_as_last_good(self._path, content, stamp)
        return (policy, content) if is_latest else None

    async def _follow_last_good(self) -> None:
        """A revocation may have been saved just before the writer began."""
        stamp, content = stamp_of(self._last_good), policy_file.last_good(self._path)
        if content not in (None, self._content):
            with suppress(InvalidError):
                await self._adopt((policy_file.parse_file(self._last_good, content), content))
        self._last_good_stamp, self._writer = stamp, self._writer or _Writer(self._path)
        self.problem = policy_file.being_written(self._path)

    async def _adopt(self, outcome: Loaded | InvalidError) -> None:
        event: PolicyLoaded | PolicyRejected
        if isinstance(outcome, InvalidError):
            self.problem = outcome.message
            event = PolicyRejected(user=None, line=getattr(outcome.__cause__, "line", None))
            remedy = "The last good policy stays in force. Run `readroom policy check`."
            log.error("policy.rejected", line=event.line, remedy=remedy)
        else:
            (self._policy, self._content), self.problem = outcome, None
            event = PolicyLoaded(user=None, sha256=hashlib.sha256(self._content).hexdigest())
            log.info("policy.loaded", sha256=event.sha256)
            if grants := sorted(self._policy.mistakes):
                remedy = "These give nothing. Run `readroom policy check`."
                log.error("policy.misspelt", grants=grants, remedy=remedy)
        # An edit may take access away, so it applies even when the log cannot be written.
        with suppress(UnavailableError):
            await self._audit.record(event)
