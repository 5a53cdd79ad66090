"""The error for a file that cannot be shown."""


class LeftOutError(Exception):
    """A file cannot go into a snapshot, for example because it is binary."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason
