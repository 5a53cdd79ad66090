"""What a user is told about the limits of a session or an answer."""

from typing import Literal

from msgspec import Struct

NoticeCode = Literal[
    "partial_view", "sync_failing", "branch_moved", "version_replaced", "attachment_cut"
]


class Notice(Struct, frozen=True):
    """Something that limits what a session or an answer can show."""

    code: NoticeCode
    message: str
