"""Keeps the parsing of long or awkward text off the event loop, where it would delay everyone."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar, TypeVarTuple

A = TypeVarTuple("A")
T = TypeVar("T")

# Not the loop's own threads, which a few builds or audit searches can fill for minutes.
# More than two would only take the interpreter from the loop more often.
_THREADS = ThreadPoolExecutor(2, thread_name_prefix="text")


async def off_loop(work: Callable[[*A], T], *arguments: *A) -> T:
    return await asyncio.get_running_loop().run_in_executor(_THREADS, work, *arguments)
