"""How an event is spelled as a line of JSON.

Every line opens with `time`, `user` and `event`, in that order and without spaces. The time has a
fixed width, so readers can sift lines without parsing them.
"""

import json
import re
from datetime import UTC, datetime

import msgspec

from readroom_daemon.audit import upkeep  # noqa: F401 (its events join `event_types`)
from readroom_daemon.audit.events import Event

TIME = slice(len('{"time":"'), len('{"time":"2000-01-01T00:00:00.000000Z'))
DAY = slice(TIME.start, TIME.start + len("2000-01-01"))

# JSON allows these bare, but some readers break lines at them and terminals obey them.
_UNSAFE = re.compile(r"[\x80-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode


def to_json(value: object) -> bytes:
    text = _encode(value)
    if not text.isascii():
        text = _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", _SURROGATE.sub("\ufffd", text))
    return text.encode()


def member(name: str, value: object) -> bytes:
    """One field as a line spells it. Text inside a value never matches: its quotes are escaped."""
    return to_json({name: value})[1:-1]


def timestamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


def now() -> datetime:
    return datetime.now(UTC)


def tag(kind: type[Event]) -> str:
    return str(kind.__struct_config__.tag)


def event_types(base: type[Event] = Event) -> dict[str, type[Event]]:
    """Every event by name: those of `events` and of `upkeep`."""
    found: dict[str, type[Event]] = {}
    for kind in base.__subclasses__():
        if tag(kind) != kind.__name__:  # A mere base class has no tag of its own.
            found[tag(kind)] = kind
        found |= event_types(kind)
    return found


def render(event: Event) -> bytes:
    lead = {"time": timestamp(now()), "user": None, "event": None}
    return to_json(lead | msgspec.to_builtins(event))
