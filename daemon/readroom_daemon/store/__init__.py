"""The SQLite database, its migrations and all SQL."""
