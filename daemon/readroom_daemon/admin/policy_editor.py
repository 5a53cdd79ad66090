"""Changes to repos and grants. They are made only by commands on the daemon's host."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager

from readroom_daemon.access import policy_edits
from readroom_daemon.access.policy_file import PolicyChange, editing_policy
from readroom_daemon.accounts import access_changes
from readroom_daemon.audit.actions import ActionRecorder
from readroom_daemon.core.home import Home
from readroom_daemon.snapshots.removal import remove_copies
from readroom_daemon.store.store import Store
from readroom_policies.effects import Effect
from readroom_policies.policy import Principal
from readroom_policies.schema import Repo


class PolicyEditor:
    """Edits `policy.toml` for one actor. Each method returns who gains or loses what."""

    def __init__(self, home: Home, store: Store, recorder: ActionRecorder) -> None:
        self._home = home
        self._users = store.users
        self._recorder = recorder

    def add_repo(self, name: str, repo: Repo) -> list[Effect]:
        with self._editing(lambda text: policy_edits.add_repo(text, name, repo)) as change:
            found = self._effects(change, name)
            self._recorder.record("repo add", None, name, source=repo.source)
        return found

    def remove_repo(self, name: str) -> list[Effect]:
        with self._editing(
            lambda text: policy_edits.remove_repo(text, name), urgent=True
        ) as change:
            found = self._effects(change, name)
            self._recorder.record_removal("repo remove", None, name)
        source = change.before.repos[name].source
        if all(repo.source != source for repo in change.after.repos.values()):
            remove_copies(self._home, source)
        return found

    def grant(
        self, to: str, repo: str, paths: Sequence[str], exclude: Sequence[str], history: bool
    ) -> list[Effect]:
        """Without `paths`, excludes and history amend what `to` has, if that is anything."""
        to = to if ":" in to else self._users.get(to).name

        def edit(text: bytes) -> bytes:
            if not paths and (exclude or history):
                policy = policy_edits.policy_of(text)
                held = access_changes.grants_to_amend(policy, to, repo, self._users.all())
                if held is not None:
                    return policy_edits.amend_grants(text, to, repo, held, exclude, history)
            return policy_edits.add_grant(text, to, repo, paths, exclude, history)

        with self._editing(edit) as change:
            found = self._effects(change, repo)
            self._recorder.record(
                "grant", to, repo, paths=[*paths], exclude=[*exclude], history=history
            )
        return found

    def revoke(
        self, name: str, repo: str, *, allow_gains: bool = False, keep_excludes: bool = False
    ) -> list[Effect]:
        principal = self._users.principal(name)

        def edit(text: bytes) -> bytes:
            groups = principal.provider_groups
            return policy_edits.remove_grants(text, name, repo, groups, keep_excludes=keep_excludes)

        with self._editing(edit, urgent=True) as change:
            found = self._effects(change, repo)
            if not allow_gains:
                remedy = "Add --keep-excludes to prevent that, or --allow-gains if it is meant."
                access_changes.refuse_gains(found, remedy)
            options = {"allow_gains": allow_gains, "keep_excludes": keep_excludes}
            self._recorder.record_removal(
                "revoke", name, repo, **{k: v for k, v in options.items() if v}
            )
        # Only the provider knows whether these still hold, so they cannot stop a revocation.
        if routes := change.after.granted_through(Principal(name, principal.lapsed_groups), repo):
            self._recorder.warn(
                f"{name} gets {repo} back at their next sign-in if they are still in "
                f"{' or '.join(routes)}. Check that at the identity provider."
            )
        return found

    def _editing(
        self, edit: Callable[[bytes], bytes], *, urgent: bool = False
    ) -> AbstractContextManager[PolicyChange]:
        return editing_policy(self._home.policy, edit, self._recorder.warn, urgent=urgent)

    def _effects(self, change: PolicyChange, repo: str) -> list[Effect]:
        return access_changes.in_repo(change, repo, self._users.all())
