"""The frames, calls and replies that every sandbox speaks.

The host sends one call and the guest sends one reply, each a length-prefixed MessagePack frame.
"""

import struct
from typing import ClassVar, Generic, Literal, Self, TypeVar

import msgspec
from msgspec import Struct

FRAME_HEADER = struct.Struct(">I")
MAX_REPLY_BYTES = 8 * 2**20

CUT_MARK = "[…]"
REPO_MOUNT = "/repo"
INDEX_MOUNT = "/index"
STAGING_MOUNT = "/staging"
BASE_INDEX_MOUNT = "/base"


def frame(message: Struct) -> bytes:
    body = msgspec.msgpack.encode(message)
    return FRAME_HEADER.pack(len(body)) + body


class Span(Struct, frozen=True, order=True):
    """Lines of one file, counted from 1 with both ends included."""

    path: str
    start_line: int
    end_line: int


class Result(Struct, frozen=True):
    """What a call returns. It knows what it reveals, for citations and the audit log."""

    def spans(self) -> list[Span]:
        """The lines of the session's own version whose text this result shows."""
        return []

    def released(self) -> list[Span]:
        """All that it releases, for the audit log. Only `spans` can verify a citation."""
        return self.spans()

    def names(self) -> list[str]:
        """The paths that this result names without showing their text."""
        return []

    def found_something(self) -> bool:
        """Whether an answer could rest on it."""
        return bool(self.spans() or self.names())


R = TypeVar("R", bound=Result)


class Call(Struct, Generic[R], frozen=True, tag_field="tool", forbid_unknown_fields=True):
    """A request to a sandbox. Its tag is its name, and `result` is the type of its reply."""

    result: ClassVar[type[Result]] = Result

    @classmethod
    def tool_name(cls) -> str:
        return str(cls.__struct_config__.tag)

    @classmethod
    def from_arguments(cls, arguments: object) -> Self:
        """Validates a caller's arguments, reading "5" as 5. Raises `msgspec.ValidationError`."""
        return msgspec.convert(arguments, cls, strict=False)


RefusalCode = Literal["not_found", "invalid_arguments", "tool_failed"]


class Refusal(Struct, frozen=True):
    """Why a call was turned down. The message may quote the call, so no log may hold it."""

    code: RefusalCode
    message: str
    names: tuple[str, ...] = ()
    """The paths that the message reveals, for the audit log."""


class RefusedError(Exception):
    """A call was turned down. The sandbox is still fit for the next one."""

    def __init__(self, refusal: Refusal) -> None:
        super().__init__(refusal.code)
        self.refusal = refusal


def invalid(message: str) -> RefusedError:
    return RefusedError(Refusal("invalid_arguments", message))


class Reply(Struct, Generic[R], frozen=True):
    """A sandbox's reply to one call: a result or a refusal."""

    result: R | None = None
    refusal: Refusal | None = None


class Ping(Call[Result], frozen=True, tag="ping"):
    """Answered once the guest is ready."""
