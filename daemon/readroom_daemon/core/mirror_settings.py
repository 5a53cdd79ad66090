from typing import Annotated

from msgspec import Meta, Struct


class MirrorSettings(Struct, frozen=True, forbid_unknown_fields=True):
    sync_seconds: Annotated[float, Meta(gt=0)] = 40
    timeout_seconds: Annotated[float, Meta(gt=0)] = 1800
    parallel: Annotated[int, Meta(ge=1)] = 4
    ca_file: str | None = None
