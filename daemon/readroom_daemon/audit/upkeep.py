"""The events that the log writes about itself."""

from readroom_daemon.audit.events import Event


class Checkpoint(Event, frozen=True, kw_only=True, tag="audit.checkpoint"):
    through_seq: int
    through_mac: str
    retention_days: int


class Recovered(Event, frozen=True, kw_only=True, tag="audit.recovered"):
    torn_bytes: int


class HeadLost(Event, frozen=True, kw_only=True, tag="audit.head_lost"):
    pass
