from msgspec import Struct


class MirrorSettings(Struct, frozen=True, forbid_unknown_fields=True):
    sync_seconds: float = 300
