"""Moments as people write them in a filter."""

import re
from datetime import UTC, date, datetime, timedelta

from readroom_daemon.audit import records
from readroom_daemon.core.errors import InvalidError

_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def parse_since(text: str) -> datetime:
    """Takes an age such as `7d`, or an ISO date or time, which is UTC unless it says otherwise."""
    try:
        if age := re.fullmatch(r"(\d+)([mhdw])", text.strip().lower()):
            return records.now() - timedelta(**{_UNITS[age[2]]: int(age[1])})
        moment = datetime.fromisoformat(text.strip().upper())
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        raise InvalidError(
            "invalid_time",
            f"{text!r} is not a time. Give an age such as 30m, 12h, 7d or 2w, a date such as "
            "2027-01-31, or a time such as 2027-01-31T09:00.",
        ) from None


def parse_until(text: str) -> datetime:
    """As `parse_since`, but a date alone includes the whole of that day."""
    moment = parse_since(text)
    try:
        date.fromisoformat(text.strip())
        return moment + timedelta(days=1)
    except (ValueError, OverflowError):
        return moment
