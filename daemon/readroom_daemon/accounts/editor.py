"""Changes to users, tokens, repos and grants, whether or not a daemon is running.

What gives access is recorded first and fails with the log. What takes access away goes ahead.
"""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, get_args

from readroom_daemon.access import policy_edits
from readroom_daemon.access.policy_file import PolicyChange, editing_policy, read_policy
from readroom_daemon.accounts import access_changes
from readroom_daemon.accounts.lifetimes import (
    INVITE_HOURS,
    MAX_INVITE_HOURS,
    MAX_TOKEN_DAYS,
    TOKEN_DAYS,
)
from readroom_daemon.accounts.names import SUFFIX, is_reserved
from readroom_daemon.audit.events import AdminActed
from readroom_daemon.audit.log import AuditLog
from readroom_daemon.core.errors import (
    ConflictError,
    ForbiddenError,
    InvalidError,
    NotFoundError,
    ReadroomError,
    UnavailableError,
)
from readroom_daemon.core.home import Home
from readroom_daemon.core.settings import ServerSettings
from readroom_daemon.store.tokens import NewToken, Tokens
from readroom_daemon.store.users import Role, User, Users
from readroom_policies.effects import Effect
from readroom_policies.errors import PolicyError
from readroom_policies.names import check_name
from readroom_policies.policy import Principal
from readroom_policies.schema import Repo

MAX_LABEL_CHARS = 100
UNRECORDED = "goes ahead, but is not in the audit log"


def invite_link(server: ServerSettings, code: str) -> str:
    """In the fragment, the code reaches no log, and a link preview cannot spend it."""
    return f"{server.url}/#invite={code}"


def _taken(user: User) -> ConflictError:
    whose = "a disabled user" if user.disabled else f"a user with the role {user.role}"
    command = "enable" if user.disabled else "role"
    return ConflictError(
        "user_exists",
        f"The name {user.name} is taken, by {whose}. If that is the same person, `readroom user "
        f"{command}` changes that. If not, choose another name, or free this one with `readroom "
        "user remove`.",
    )


@dataclass(frozen=True)
class Actor:
    """A signed-in user, or whoever runs a command on the daemon's host."""

    user: str | None = None
    os_user: str | None = None


@dataclass(frozen=True)
class Administration:
    home: Home
    users: Users
    tokens: Tokens
    audit: AuditLog
    actor: Actor
    warn: Callable[[str], None]

    def add_user(self, name: str, role: Role, *, exist_ok: bool = True) -> User:
        """With `exist_ok`, an active user who has that name and role is taken to be the same."""
        try:
            check_name("user", name)
        except PolicyError as error:
            raise InvalidError("invalid_name", error.message) from None
        if is_reserved(name):
            raise InvalidError(
                "invalid_name", f"Only single sign-on gives out names that end in {SUFFIX}."
            )
        if self.users.find(name) is None:
            self.record("user add", name, role=role)
            if self.users.add(name, role):
                return self.users.get(name)
        known = self.users.get(name)
        if known.disabled or known.role != role or not exist_ok:
            raise _taken(known)
        return known

    def add_and_invite(self, name: str, role: Role) -> str:
        """Does both or neither."""
        if known := self.users.find(name):
            raise _taken(known)
        if self._is_in_policy(name):
            raise ForbiddenError(
                "invite_needs_operator",
                f"Nobody was added: the policy already names {name}, so this invite would hand "
                f"you their access. Run `readroom user invite {name}` on the daemon's host, or "
                "choose another name.",
            )
        self.add_user(name, role, exist_ok=False)
        try:
            return self.invite(name)
        except ReadroomError:
            self.users.remove(name)
            self.record_removal("user remove", name)
            raise

    def remove_user(self, name: str, *, allow_gains: bool = False) -> list[Effect]:
        """Leaves nothing for a newcomer of that name. It may be one that only the policy has."""
        user = self.users.find(name)
        with self._editing(
            lambda text: policy_edits.remove_user(text, name), urgent=True
        ) as revision:
            if user is None and name.lower() not in revision.before.named_users():
                raise NotFoundError("user_not_found", f"There is no user {name!r} to remove.")
            name = user.name if user else name
            found = access_changes.of_removing(name, user, revision, allow_gains)
            self.record_removal("user remove", name)
        self.users.remove(name)
        return found

    def set_role(self, name: str, role: Role) -> User:
        user, rank = self.users.get(name), get_args(Role).index
        record = self.record_removal if rank(role) < rank(user.role) else self.record
        record("user role", user.name, role=role)
        self.users.set_role(user.name, role)
        return self.users.get(name)

    def disable_user(self, name: str) -> User:
        name = self.users.get(name).name
        self.users.set_disabled(name, True)
        self.record_removal("user disable", name)
        return self.users.get(name)

    def enable_user(self, name: str) -> User:
        name = self.users.get(name).name
        self.record("user enable", name)
        self.users.set_disabled(name, False)
        return self.users.get(name)

    def create_token(
        self, name: str, label: str = "", days: float = TOKEN_DAYS, parent: str | None = None
    ) -> NewToken:
        user = self.active_user(name)
        if not 0 < days <= MAX_TOKEN_DAYS or len(label) > MAX_LABEL_CHARS:
            raise InvalidError(
                "invalid_token_request",
                f"A token lasts over 0 and at most {MAX_TOKEN_DAYS} days, and its label has at "
                f"most {MAX_LABEL_CHARS} characters.",
            )
        new = NewToken.draw()
        self.record("token create", user.name, token_id=new.id)
        self.tokens.add(new, user.name, label, days * 86_400, parent=parent)
        return new

    def invite(self, name: str, hours: float = INVITE_HOURS) -> str:
        """Returns a code that signs one browser in as this user."""
        user = self.active_user(name)
        if not 0 < hours <= MAX_INVITE_HOURS:
            raise InvalidError(
                "invalid_invite_request",
                f"An invite lasts over 0 and at most {MAX_INVITE_HOURS} hours.",
            )
        inviter = None if self.actor.user == user.name else self.actor.user
        if inviter:
            self._require_newcomer(user)
        new = NewToken.draw()
        self.record("user invite", user.name, token_id=new.id)
        self.tokens.add(new, user.name, "", hours * 3600, "invite", inviter=inviter)
        return new.token

    def _require_newcomer(self, user: User) -> None:
        """Whoever holds an invite becomes its user, and no role may lead to another's code."""
        in_use = user.account or any(each.kind != "invite" for each in self.tokens.all(user.name))
        if in_use or self._is_in_policy(user.name):
            raise ForbiddenError(
                "invite_needs_operator",
                f"{user.name} already has a sign-in or a grant, which this invite would hand to "
                "you. Run `readroom user invite` on the daemon's host.",
            )

    def _is_in_policy(self, name: str) -> bool:
        return name.lower() in read_policy(self.home.policy)[0].named_users()

    def revoke_token(self, token_id: str, owner: str | None = None) -> None:
        token = next((each for each in self.tokens.all(owner) if each.id == token_id), None)
        if token is None:
            raise NotFoundError(
                "token_not_found", "No token has that id. `readroom token list` shows the ids."
            )
        self.tokens.revoke(token_id)
        self.record_removal("token revoke", token.user, token_id=token_id)

    def add_repo(self, name: str, repo: Repo) -> list[Effect]:
        with self._editing(lambda text: policy_edits.add_repo(text, name, repo)) as revision:
            found = self._effects(revision, name)
            self.record("repo add", None, name, source=repo.source)
        return found

    def remove_repo(self, name: str) -> list[Effect]:
        from readroom_daemon.snapshots.removal import remove_copies  # Slow to import.

        with self._editing(
            lambda text: policy_edits.remove_repo(text, name), urgent=True
        ) as revision:
            found = self._effects(revision, name)
            self.record_removal("repo remove", None, name)
        source = revision.before.repos[name].source
        if all(repo.source != source for repo in revision.after.repos.values()):
            remove_copies(self.home, source)
        return found

    def grant(
        self, to: str, repo: str, paths: Sequence[str], exclude: Sequence[str], history: bool
    ) -> list[Effect]:
        """Without `paths`, excludes and history amend what `to` has, if that is anything."""
        to = to if ":" in to else self.users.get(to).name

        def edit(text: bytes) -> bytes:
            if not paths and (exclude or history):
                policy = policy_edits.policy_of(text)
                held = access_changes.grants_to_amend(policy, to, repo, self.users.all())
                if held is not None:
                    return policy_edits.amend_grants(text, to, repo, held, exclude, history)
            return policy_edits.add_grant(text, to, repo, paths, exclude, history)

        with self._editing(edit) as revision:
            found = self._effects(revision, repo)
            self.record("grant", to, repo, paths=[*paths], exclude=[*exclude], history=history)
        return found

    def revoke(
        self, name: str, repo: str, *, allow_gains: bool = False, keep_excludes: bool = False
    ) -> list[Effect]:
        principal = self.users.principal(name)

        def edit(text: bytes) -> bytes:
            groups = principal.provider_groups
            return policy_edits.remove_grants(text, name, repo, groups, keep_excludes=keep_excludes)

        with self._editing(edit, urgent=True) as revision:
            found = self._effects(revision, repo)
            if not allow_gains:
                remedy = "Add --keep-excludes to prevent that, or --allow-gains if it is meant."
                access_changes.refuse_gains(found, remedy)
            options = {"allow_gains": allow_gains, "keep_excludes": keep_excludes}
            self.record_removal("revoke", name, repo, **{k: v for k, v in options.items() if v})
        # Only the provider knows whether these still hold, so they cannot stop a revocation.
        if routes := revision.after.routes(Principal(name, principal.lapsed_groups), repo):
            self.warn(
                f"{name} gets {repo} back at their next sign-in if they are still in "
                f"{' or '.join(routes)}. Check that at the identity provider."
            )
        return found

    def _editing(
        self, edit: Callable[[bytes], bytes], *, urgent: bool = False
    ) -> AbstractContextManager[PolicyChange]:
        return editing_policy(self.home.policy, edit, self.warn, urgent=urgent)

    def _effects(self, revision: PolicyChange, repo: str) -> list[Effect]:
        return access_changes.in_repo(revision, repo, self.users.all())

    def active_user(self, name: str) -> User:
        user = self.users.get(name)
        if user.disabled:
            raise ConflictError(
                "user_disabled",
                f"{user.name} is disabled. If the same person is back, run `readroom user enable`. "
                "For someone else the name is taken, until `readroom user remove` frees it.",
            )
        return user

    def record(
        self, command: str, subject: str | None, repo: str | None = None, **details: Any
    ) -> None:
        self.audit.append(
            AdminActed(
                user=self.actor.user,
                os_user=self.actor.os_user,
                command=command,
                subject=subject,
                repo=repo,
                details=details,
            )
        )

    def record_removal(
        self, command: str, subject: str | None, repo: str | None = None, **details: Any
    ) -> None:
        try:
            self.record(command, subject, repo, **details)
        except UnavailableError as error:
            self.warn(f"`{command}` {UNRECORDED}. {error.message}")
