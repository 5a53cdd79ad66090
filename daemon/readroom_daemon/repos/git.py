"""Runs git's plumbing on one repository, so that nothing in that repository can run code."""

import asyncio
import os
import signal
import subprocess
import sys
from collections.abc import AsyncGenerator, AsyncIterator, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from subprocess import DEVNULL, PIPE, CompletedProcess

from readroom_daemon.core.errors import UnavailableError
from readroom_daemon.repos.tree import decode_path, encode_path, unreadable

SEALED_ENVIRONMENT = {
    "LC_ALL": "C",
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    # A partial clone would fetch missing objects, with commands that its own config names.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "",
}
SEALED_CONFIG = ("-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}")
CHUNK_BYTES = 2**18
BLOCKING_SECONDS = 60


def as_lines(items: Iterable[str]) -> bytes:
    """The input for a git command that reads one item a line."""
    return "".join(f"{each}\n" for each in items).encode()


def split_paths(listing: bytes) -> list[str]:
    """The paths in the output of a git command that ran with `-z --name-only`."""
    return decode_path(listing).split("\0")[:-1]


def _words_in(file: Path) -> frozenset[str]:
    return frozenset(file.read_text().split() if file.exists() else ())


@dataclass(frozen=True)
class Git:
    """Runs git commands on one git directory, without hooks or the host's git configuration."""

    directory: Path
    environment: Mapping[str, str] = field(default_factory=dict, repr=False)
    working_folder: Path | None = None

    @classmethod
    def at(cls, path: Path) -> "Git | None":
        """For the top of a work tree or a bare repository. None for any other folder."""
        if (path / ".git").exists():
            return cls(path / ".git")
        return cls(path) if (path / "HEAD").is_file() and (path / "objects").is_dir() else None

    async def output(self, *arguments: str, feed: bytes = b"") -> bytes:
        """The command's output. Raises `UnavailableError` if it fails."""
        finished = await self.run(*arguments, feed=feed)
        if not finished.returncode:
            return finished.stdout
        if b"unknown repository extension" in finished.stderr:
            raise UnavailableError(
                "git_too_old",
                "This repo's source is in a format that the daemon's git does not know. Its "
                "operator can install a newer git: reftable needs 2.45.",
            )
        raise unreadable()

    async def attempt(self, *arguments: str, feed: bytes = b"") -> bytes | None:
        """The command's output, or None if it fails."""
        finished = await self.run(*arguments, feed=feed)
        return None if finished.returncode else finished.stdout

    def attempt_blocking(self, *arguments: str) -> bytes | None:
        """`attempt`, for code that runs in a thread. None if git is missing or hangs, too."""
        try:
            return subprocess.check_output(
                self._command(arguments),
                env=self._sealed_environment(),
                cwd=self.working_folder,
                stdin=DEVNULL,
                stderr=DEVNULL,
                timeout=BLOCKING_SECONDS,
            )
        except (OSError, subprocess.SubprocessError):
            return None

    async def run(self, *arguments: str, feed: bytes = b"") -> CompletedProcess[bytes]:
        """Git's stderr may quote anything, so never put it in a log or a message."""
        async with self._running(arguments, stderr=PIPE) as process:
            output, errors = await process.communicate(feed)
            return CompletedProcess(arguments, await process.wait(), output, errors)

    async def records(self, *arguments: str, end: bytes) -> AsyncGenerator[list[bytes], None]:
        """Yields the output's records as they come, so that a reader can stop git early."""
        async with self._running(arguments) as process:
            assert process.stdout
            rest = b""
            while chunk := await process.stdout.read(CHUNK_BYTES):
                *records, rest = (rest + chunk).split(end)
                yield records
            if await process.wait():
                raise unreadable()

    async def shallow_commits(self) -> frozenset[str]:
        """The commits whose parents a shallow clone lacks."""
        if (self.directory / "objects").is_dir():  # A linked worktree has none: ask git.
            return _words_in(self.directory / "shallow")
        location = await self.output("rev-parse", "--git-path", "shallow")
        return _words_in(Path(os.fsdecode(location.removesuffix(b"\n"))))

    async def paths(self, tree: str) -> list[str]:
        """Every file in a commit or tree, whether or not anyone may read it."""
        return split_paths(await self.output("ls-tree", "-r", "-z", "--name-only", tree))

    async def sizes(self, ids: Sequence[str]) -> list[int]:
        listing = await self.output(
            "cat-file", "--batch-check=%(objectsize)", "--buffer", feed=as_lines(ids)
        )
        try:
            return [int(line) for line in listing.splitlines()]
        except ValueError:
            raise unreadable() from None

    async def contents(
        self, ids: Sequence[str], limit: int = sys.maxsize
    ) -> AsyncGenerator[bytes, None]:
        """Each object, cut to `limit`. Unlike `git archive`, this obeys no attribute or filter."""
        async with self._running(("cat-file", "--batch", "--buffer")) as process:
            assert process.stdin
            assert process.stdout
            process.stdin.write(as_lines(ids))
            process.stdin.close()
            try:
                for _ in ids:
                    _, _, length = (await process.stdout.readline()).split()
                    yield (content := await process.stdout.readexactly(min(int(length), limit)))
                    for unread in range(int(length) + 1 - len(content), 0, -CHUNK_BYTES):
                        await process.stdout.readexactly(min(unread, CHUNK_BYTES))
            except (ValueError, asyncio.IncompleteReadError):
                raise unreadable() from None

    def _command(self, arguments: Sequence[str]) -> list[str | bytes]:
        return ["git", f"--git-dir={self.directory}", *SEALED_CONFIG, *map(encode_path, arguments)]

    def _sealed_environment(self) -> dict[str, str]:
        path = os.environ.get("PATH", os.defpath)
        return {"PATH": path, **SEALED_ENVIRONMENT, **self.environment}

    @asynccontextmanager
    async def _running(
        self, arguments: Sequence[str], stderr: int = DEVNULL
    ) -> AsyncIterator[asyncio.subprocess.Process]:
        try:
            process = await asyncio.create_subprocess_exec(
                *self._command(arguments),
                env=self._sealed_environment(),
                cwd=self.working_folder,
                stdin=PIPE,
                stdout=PIPE,
                stderr=stderr,
                start_new_session=True,
                limit=2**20,
            )
        except FileNotFoundError:
            raise UnavailableError("git_missing", "Install git on the daemon's host.") from None
        try:
            yield process
        except BaseException:
            if process.returncode is None:
                with suppress(ProcessLookupError):  # Its group holds ssh and the other helpers.
                    os.killpg(process.pid, signal.SIGKILL)
            raise
        finally:
            await process.communicate()
