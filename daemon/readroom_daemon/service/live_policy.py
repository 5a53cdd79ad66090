"""The policy in force, which follows its file and never adopts a broken one."""

import asyncio
import hashlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import structlog

from readroom_daemon.audit.events import PolicyLoaded, PolicyRejected
from readroom_daemon.audit.log import AuditLog
from readroom_daemon.errors import InvalidError, UnavailableError
from readroom_daemon.policy_file import read_policy
from readroom_policies.policy import Policy

log = structlog.get_logger()

# An editor that saves in place shows an empty or partial file for a moment.
SETTLE_SECONDS = 0.05


class LivePolicy:
    def __init__(self, path: Path, audit: AuditLog) -> None:
        self._path = path
        self._audit = audit
        self._reloading = asyncio.Lock()
        self._stamp = self._stat()
        self._policy, self._content = read_policy(path)
        self.problem: str | None = None
        """Why the file on disk is not the policy in force."""

    async def current(self) -> Policy:
        if self._stat() != self._stamp:
            await asyncio.shield(self._reload())
        return self._policy

    async def announce(self) -> None:
        digest = hashlib.sha256(self._content).hexdigest()
        log.info("policy.loaded", sha256=digest)
        # An edit may take access away, so it applies even when the log cannot be written.
        with suppress(UnavailableError):
            await self._audit.record(PolicyLoaded(user=None, sha256=digest))

    async def _reload(self) -> None:
        async with self._reloading:
            while (stamp := self._stat()) != self._stamp:
                await asyncio.sleep(SETTLE_SECONDS)
                with ThreadPoolExecutor(1) as thread:  # A shared one could be busy with a build.
                    outcome = await asyncio.wrap_future(thread.submit(self._read))
                if stamp == self._stat():
                    await self._adopt(outcome)
                    self._stamp = stamp

    def _read(self) -> tuple[Policy, bytes] | InvalidError:
        try:
            return read_policy(self._path)
        except InvalidError as error:
            return error

    async def _adopt(self, outcome: tuple[Policy, bytes] | InvalidError) -> None:
        if not isinstance(outcome, InvalidError):
            (self._policy, self._content), self.problem = outcome, None
            await self.announce()
            return
        self.problem = outcome.message
        line = getattr(outcome.__cause__, "line", None)
        log.error(
            "policy.rejected",
            line=line,
            remedy="The last good policy stays in force. Run `readroom policy check`.",
        )
        with suppress(UnavailableError):
            await self._audit.record(PolicyRejected(user=None, line=line))

    def _stat(self) -> tuple[int, int, int] | None:
        try:
            status = self._path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_ctime_ns
