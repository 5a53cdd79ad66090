import re
from pathlib import Path
from typing import get_args

import pytest

from readroom_daemon.audit.events import Digest, SessionEvent
from readroom_daemon.audit.inspection import Kind
from readroom_daemon.audit.records import event_types
from readroom_daemon.core.settings import AuditSettings
from readroom_sandbox.protocol.wire import Span

REFERENCE = Path(__file__).parents[3] / "docs/reference"
MANUAL = (REFERENCE / "audit-events.md").read_text("utf-8")
SECTIONS = dict(re.findall(r"^### `([^`]+)`\n(.*?)(?=^#)", MANUAL, re.MULTILINE | re.DOTALL))
ADDED_BY_THE_LOG = {"time", "event", "seq", "prev", "mac"}


def test_the_manual_lists_exactly_the_events():
    assert set(SECTIONS) == set(event_types())


@pytest.mark.parametrize("name", event_types())
def test_the_manual_explains_each_field(name):
    kind = event_types()[name]
    common = SessionEvent.__struct_fields__ if issubclass(kind, SessionEvent) else ["user"]
    explained = re.findall(r"^\| `(\w+)` \|", SECTIONS[name], re.MULTILINE)
    assert set(explained) == set(kind.__struct_fields__) - set(common)
    assert not ADDED_BY_THE_LOG & set(kind.__struct_fields__)


def test_the_manual_names_the_common_fields_settings_and_problems():
    shapes = (SessionEvent, Digest, Span)
    names = [
        *ADDED_BY_THE_LOG,
        *(name for shape in shapes for name in shape.__struct_fields__),
        *(f"audit.{name}" for name in AuditSettings.__struct_fields__),
        *get_args(Kind),
    ]
    pages = MANUAL + "".join(
        (REFERENCE / page).read_text("utf-8") for page in ("audit-log.md", "settings.md")
    )
    assert [name for name in names if f"`{name}`" not in pages] == []
