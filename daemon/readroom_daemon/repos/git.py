"""Runs git's plumbing on one repository, so that nothing in that repository can run code."""

import asyncio
import os
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL, PIPE

from readroom_daemon.errors import UnavailableError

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


def unreadable() -> UnavailableError:
    return UnavailableError(
        "source_unreadable",
        "Git cannot read this repo's source: it is damaged, a partial clone, or closed to the "
        "daemon's user. Its operator can run `readroom doctor`.",
    )


@dataclass(frozen=True)
class Git:
    directory: Path

    @classmethod
    def at(cls, path: Path) -> "Git | None":
        """A work tree or a bare repository. A folder further inside one is neither."""
        if (path / ".git").exists():
            return cls(path / ".git")
        return cls(path) if (path / "HEAD").is_file() and (path / "objects").is_dir() else None

    async def output(self, *arguments: str) -> bytes:
        if (output := await self.attempt(*arguments)) is None:
            raise unreadable()
        return output

    async def attempt(self, *arguments: str) -> bytes | None:
        async with self._running(arguments) as process:
            output, _ = await process.communicate(b"")
            return None if process.returncode else output

    async def blobs(self, ids: Sequence[str]) -> AsyncGenerator[bytes, None]:
        """Unlike `git archive`, this obeys no attribute or filter of the repository."""
        async with self._running(("cat-file", "--batch", "--buffer")) as process:
            assert process.stdin
            assert process.stdout
            process.stdin.write("".join(f"{blob}\n" for blob in ids).encode())
            process.stdin.close()
            try:
                for _ in ids:
                    _, _, size = (await process.stdout.readline()).split()
                    yield await process.stdout.readexactly(int(size))
                    await process.stdout.readexactly(1)
            except (ValueError, asyncio.IncompleteReadError):
                raise unreadable() from None

    @asynccontextmanager
    async def _running(self, arguments: Sequence[str]) -> AsyncIterator[asyncio.subprocess.Process]:
        try:
            process = await asyncio.create_subprocess_exec(
                *("git", f"--git-dir={self.directory}", *SEALED_CONFIG, *arguments),
                env={"PATH": os.environ.get("PATH", os.defpath), **SEALED_ENVIRONMENT},
                stdin=PIPE,
                stdout=PIPE,
                stderr=DEVNULL,
                limit=2**20,
            )
        except FileNotFoundError:
            raise UnavailableError("git_missing", "Install git on the daemon's host.") from None
        try:
            yield process
        except BaseException:
            if process.returncode is None:
                process.kill()
            raise
        finally:
            await process.communicate()
