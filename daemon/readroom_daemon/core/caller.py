"""Who is making a request."""

import math
from typing import Literal

from msgspec import Struct

from readroom_policies.policy import Principal

Role = Literal["member", "auditor", "admin"]


class Caller(Struct, frozen=True):
    """A user, and the token by which they have just been recognized."""

    name: str
    role: Role
    token_id: str
    provider_groups: frozenset[str] = frozenset()
    lapsed_groups: frozenset[str] = frozenset()
    groups_unknown: bool = False
    checked_at: float = -math.inf
    """When the token was looked up, on the monotonic clock."""

    @property
    def principal(self) -> Principal:
        return Principal(self.name, self.provider_groups, self.lapsed_groups, self.groups_unknown)
