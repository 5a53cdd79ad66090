"""The database's tables together. Every call blocks, so the daemon goes through `AsyncStore`."""

from readroom_daemon.store.conversations import ConversationTable
from readroom_daemon.store.daily_usage import DailyUsage
from readroom_daemon.store.database import Database
from readroom_daemon.store.tokens import Tokens
from readroom_daemon.store.users import Users


class Store:
    """The tables, as commands use them."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self.users = Users(database)
        self.tokens = Tokens(database)
        self.conversations = ConversationTable(database)
        self.daily_usage = DailyUsage(database)
