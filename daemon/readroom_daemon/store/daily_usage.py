"""The model tokens that each user has used on each day, in UTC."""

from readroom_daemon.store.database import Database


class DailyUsage:
    """The table of daily token counts."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def today(self, user: str) -> int:
        query = "SELECT tokens FROM daily_usage WHERE user = ? AND day = date('now')"
        return sum(tokens for (tokens,) in self._database.read(query, user))

    def add(self, user: str, tokens: int) -> None:
        """Does nothing for a user who was removed while their question ran."""
        self._database.change(
            "INSERT INTO daily_usage (user, day, tokens) "
            "SELECT name, date('now'), ? FROM users WHERE name = ? "
            "ON CONFLICT (user, day) DO UPDATE SET tokens = tokens + excluded.tokens",
            tokens,
            user,
        )
