"""Changes to users, tokens, repos and grants, whether or not a daemon is running.

What gives access is recorded first and fails with the log. What takes access away goes ahead.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, get_args

from readroom_daemon.audit.events import AdminActed
from readroom_daemon.audit.log import AuditLog
from readroom_daemon.auth.lifetimes import (
    INVITE_HOURS,
    MAX_INVITE_HOURS,
    MAX_TOKEN_DAYS,
    TOKEN_DAYS,
)
from readroom_daemon.auth.names import SUFFIX, is_reserved
from readroom_daemon.auth.tokens import NewToken, Tokens
from readroom_daemon.auth.users import Role, User, Users
from readroom_daemon.errors import (
    ConflictError,
    ForbiddenError,
    InvalidError,
    NotFoundError,
    UnavailableError,
)
from readroom_daemon.home import Home
from readroom_daemon.policy_file import editing_policy, read_policy
from readroom_daemon.settings import ServerSettings
from readroom_policies import editing
from readroom_policies.document import DocumentError
from readroom_policies.names import check_name
from readroom_policies.policy import Principal, Repo

MAX_LABEL_CHARS = 100


def invite_link(server: ServerSettings, code: str) -> str:
    """In the fragment, the code reaches no log, and a link preview cannot spend it."""
    return f"{server.url}/#invite={code}"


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

    def add_user(self, name: str, role: Role) -> User:
        try:
            check_name("user", name)
        except DocumentError as error:
            raise InvalidError("invalid_name", error.message) from None
        if is_reserved(name):
            raise InvalidError(
                "invalid_name", f"Only single sign-on gives out names that end in {SUFFIX}."
            )
        if (known := self.users.find(name)) is None:
            self.record("user add", name, role=role)
            self.users.add(name, role)
        elif known.role != role:
            raise ConflictError(
                "user_exists",
                f"{known.name} exists, as {known.role}. `readroom user role` changes that.",
            )
        return self.users.get(name)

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
        if in_use or user.name.lower() in read_policy(self.home.policy)[0].named_users():
            raise ForbiddenError(
                "invite_needs_operator",
                f"{user.name} already has a sign-in or a grant, which this invite would hand to "
                "you. Run `readroom user invite` on the daemon's host.",
            )

    def revoke_token(self, token_id: str, owner: str | None = None) -> None:
        token = next((each for each in self.tokens.all(owner) if each.id == token_id), None)
        if token is None:
            raise NotFoundError(
                "token_not_found", "No token has that id. `readroom token list` shows the ids."
            )
        self.tokens.revoke(token_id)
        self.record_removal("token revoke", token.user, token_id=token_id)

    def add_repo(self, name: str, repo: Repo) -> None:
        with editing_policy(self.home.policy, lambda text: editing.add_repo(text, name, repo)):
            self.record("repo add", None, name, source=repo.source)

    def remove_repo(self, name: str) -> None:
        with editing_policy(self.home.policy, lambda text: editing.remove_repo(text, name)):
            self.record_removal("repo remove", None, name)

    def grant(
        self, to: str, repo: str, paths: Sequence[str], exclude: Sequence[str], history: bool
    ) -> None:
        to = to if ":" in to else self.users.get(to).name
        with editing_policy(
            self.home.policy,
            lambda text: editing.add_grant(text, to, repo, paths, exclude, history),
        ):
            self.record("grant", to, repo, paths=[*paths], exclude=[*exclude], history=history)

    def revoke(self, name: str, repo: str) -> None:
        principal = self.users.principal(name)
        groups = principal.provider_groups
        with editing_policy(
            self.home.policy, lambda text: editing.remove_grants(text, name, repo, groups)
        ):
            self.record_removal("revoke", name, repo)
        # Only the provider knows whether these still hold, so they cannot stop a revocation.
        if principal.lapsed_groups:
            policy, _ = read_policy(self.home.policy)
            if routes := policy.routes(Principal(name, principal.lapsed_groups), repo):
                self.warn(
                    f"{name} gets {repo} back at their next sign-in if they are still in "
                    f"{' or '.join(routes)}. Check that at the identity provider."
                )

    def active_user(self, name: str) -> User:
        user = self.users.get(name)
        if user.disabled:
            raise ConflictError(
                "user_disabled", f"{user.name} is disabled. `readroom user enable` undoes that."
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
            self.warn(f"`{command}` goes ahead, but is not in the audit log. {error.message}")
