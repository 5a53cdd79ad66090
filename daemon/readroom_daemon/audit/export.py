"""Records as a spreadsheet."""

import csv
import io
import json
from collections.abc import Sequence

from readroom_daemon.audit.query import Record
from readroom_daemon.audit.records import event_types

_FORMULA_STARTS = ("=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20")


def to_csv(rows: Sequence[Record]) -> str:
    """One column for each field of any event, so that the columns never depend on the rows."""
    fields = (name for kind in event_types().values() for name in kind.__struct_fields__)
    columns = list(dict.fromkeys(("time", "user", "event", "repo", *fields, "seq")))
    sheet = io.StringIO()
    writer = csv.writer(sheet, quoting=csv.QUOTE_ALL)
    writer.writerow(columns)
    writer.writerows([_cell(row.get(name)) for name in columns] for row in rows)
    return sheet.getvalue()


def _cell(value: object) -> str:
    if value is None:
        return ""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
