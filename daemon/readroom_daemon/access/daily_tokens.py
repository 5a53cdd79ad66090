"""Each user's model tokens for the day, counted in UTC."""

import time

from readroom_daemon.core.errors import BusyError
from readroom_daemon.store.async_store import AsyncStore

DAY_SECONDS = 86_400


class DailyTokens:
    """Counts the tokens that questions use, and refuses a user who has none left."""

    def __init__(self, store: AsyncStore) -> None:
        self._store = store

    async def require_allowance(self, user: str, limit: int | None) -> None:
        if limit is None:
            return
        if await self._store.read(lambda store: store.daily_usage.today(user)) >= limit:
            raise BusyError(
                "daily_tokens_spent",
                f"You have used your {limit:,} tokens for today. They renew at midnight UTC.",
                retry_after=DAY_SECONDS - int(time.time()) % DAY_SECONDS,
            )

    async def charge(self, user: str, tokens: int) -> None:
        await self._store.write(lambda store: store.daily_usage.add(user, tokens))
