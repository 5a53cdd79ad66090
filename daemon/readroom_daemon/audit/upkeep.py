"""The events that the log writes about itself."""

from readroom_daemon.audit.events import Event


class Checkpoint(Event, frozen=True, kw_only=True, tag="audit.checkpoint"):
    """Retention removed old files."""

    through_seq: int
    """The number of the last record removed."""
    through_mac: str
    """That record's hash, to match with an archived copy."""
    retention_days: int
    """The setting that was applied."""


class Recovered(Event, frozen=True, kw_only=True, tag="audit.recovered"):
    """The remains of a write that a crash interrupted were dropped.

    Its results had not been released.
    """

    torn_bytes: int
    """How many bytes were dropped."""


class HeadLost(Event, frozen=True, kw_only=True, tag="audit.head_lost"):
    """The writer found no valid head in the database.

    `verify` fails for as long as this record is kept.
    """
