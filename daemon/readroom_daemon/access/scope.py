"""What a session or a saved conversation draws on, and whether its user may still see that."""

from msgspec import Struct

from readroom_daemon.core.caller import Caller
from readroom_daemon.core.reasons import ScopeLapse
from readroom_policies.paths import PathRules
from readroom_policies.policy import Access, Policy


class Scope(Struct, frozen=True):
    """One repo at one commit, under the rules that it was opened with."""

    repo: str
    source: str
    ref: str | None
    commit: str
    rules: PathRules
    access: Access
    """The user's access at the time. Any narrowing of it puts the scope out of reach."""

    def lapse(self, policy: Policy, caller: Caller) -> ScopeLapse | None:
        """Why the caller may no longer see this, if so."""
        access = policy.access(caller.principal, self.repo)
        if access is None:
            return "grant_removed"
        if policy.repos[self.repo].source != self.source:
            return "source_changed"
        return None if access == self.access or access.covers(self.access) else "grant_narrowed"
