"""Each user's model tokens for the day, counted in UTC."""

import time

from readroom_daemon.answering.answer import Usage
from readroom_daemon.core.errors import BusyError
from readroom_daemon.store.database import Database

DAY_SECONDS = 86_400


class DailyTokens:
    def __init__(self, database: Database) -> None:
        self._database = database

    def spent_today(self, user: str) -> int:
        rows = self._database.read(
            "SELECT tokens FROM daily_usage WHERE user = ? AND day = date('now')", user
        )
        return int(rows[0][0]) if rows else 0

    def require_allowance(self, user: str, limit: int | None) -> None:
        if limit is not None and self.spent_today(user) >= limit:
            raise BusyError(
                "daily_tokens_spent",
                f"You have used your {limit:,} tokens for today. They renew at midnight UTC.",
                retry_after=DAY_SECONDS - int(time.time()) % DAY_SECONDS,
            )

    async def charge(self, user: str, usage: Usage) -> None:
        """Does nothing for a user who was removed while their question ran."""
        await self._database.change_later(
            "INSERT INTO daily_usage (user, day, tokens) "
            "SELECT name, date('now'), ? FROM users WHERE name = ? "
            "ON CONFLICT (user, day) DO UPDATE SET tokens = tokens + excluded.tokens",
            *(usage.prompt_tokens + usage.output_tokens, user),
        )
