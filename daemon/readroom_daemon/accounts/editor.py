"""Changes to users and tokens, whether or not a daemon is running."""

from functools import partial
from typing import get_args

from readroom_daemon.access import policy_edits
from readroom_daemon.access.policy_file import editing_policy, read_policy
from readroom_daemon.accounts import access_changes
from readroom_daemon.accounts.lifetimes import (
    INVITE_HOURS,
    MAX_INVITE_HOURS,
    MAX_TOKEN_DAYS,
    TOKEN_DAYS,
)
from readroom_daemon.accounts.names import SUFFIX, is_reserved
from readroom_daemon.audit.actions import ActionRecorder
from readroom_daemon.core.caller import Role
from readroom_daemon.core.errors import (
    ConflictError,
    ForbiddenError,
    InvalidError,
    NotFoundError,
    ReadroomError,
)
from readroom_daemon.core.home import Home
from readroom_daemon.core.settings import ServerSettings
from readroom_daemon.store.store import Store
from readroom_daemon.store.tokens import NewToken
from readroom_daemon.store.users import User
from readroom_policies.effects import Effect
from readroom_policies.errors import PolicyError
from readroom_policies.names import check_name

MAX_LABEL_CHARS = 100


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


class AccountEditor:
    """Makes one actor's changes to users, tokens and invites. Every call blocks."""

    def __init__(self, home: Home, store: Store, recorder: ActionRecorder) -> None:
        self._home = home
        self._users = store.users
        self._tokens = store.tokens
        self._recorder = recorder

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
        if self._users.find(name) is None:
            self._recorder.record("user add", name, role=role)
            if self._users.add(name, role):
                return self._users.get(name)
        known = self._users.get(name)
        if known.disabled or known.role != role or not exist_ok:
            raise _taken(known)
        return known

    def add_and_invite(self, name: str, role: Role) -> str:
        """Does both or neither."""
        if known := self._users.find(name):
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
            self._users.remove(name)
            self._recorder.record_removal("user remove", name)
            raise

    def remove_user(self, name: str, *, allow_gains: bool = False) -> list[Effect]:
        """Leaves nothing for a newcomer of that name. It may be one that only the policy has."""
        user = self._users.find(name)
        edit = partial(policy_edits.remove_user, name=name)
        with editing_policy(self._home.policy, edit, self._recorder.warn, urgent=True) as change:
            if user is None and name.lower() not in change.before.named_users():
                raise NotFoundError("user_not_found", f"There is no user {name!r} to remove.")
            name = user.name if user else name
            found = access_changes.of_removing(name, user, change, allow_gains)
            self._recorder.record_removal("user remove", name)
        self._users.remove(name)
        return found

    def set_role(self, name: str, role: Role) -> User:
        user, rank = self._users.get(name), get_args(Role).index
        record = (
            self._recorder.record_removal if rank(role) < rank(user.role) else self._recorder.record
        )
        record("user role", user.name, role=role)
        self._users.set_role(user.name, role)
        return self._users.get(name)

    def disable_user(self, name: str) -> User:
        name = self._users.get(name).name
        self._users.set_disabled(name, True)
        self._recorder.record_removal("user disable", name)
        return self._users.get(name)

    def enable_user(self, name: str) -> User:
        name = self._users.get(name).name
        self._recorder.record("user enable", name)
        self._users.set_disabled(name, False)
        return self._users.get(name)

    def create_token(
        self, name: str, label: str = "", days: float = TOKEN_DAYS, parent: str | None = None
    ) -> NewToken:
        user = self._active_user(name)
        if not 0 < days <= MAX_TOKEN_DAYS or len(label) > MAX_LABEL_CHARS:
            raise InvalidError(
                "invalid_token_request",
                f"A token lasts over 0 and at most {MAX_TOKEN_DAYS} days, and its label has at "
                f"most {MAX_LABEL_CHARS} characters.",
            )
        new = NewToken.draw()
        self._recorder.record("token create", user.name, token_id=new.id)
        self._tokens.add(new, user.name, label, days * 86_400, parent=parent)
        return new

    def invite(self, name: str, hours: float = INVITE_HOURS) -> str:
        """Returns a code that signs one browser in as this user."""
        user = self._active_user(name)
        if not 0 < hours <= MAX_INVITE_HOURS:
            raise InvalidError(
                "invalid_invite_request",
                f"An invite lasts over 0 and at most {MAX_INVITE_HOURS} hours.",
            )
        inviter = None if self._recorder.actor.user == user.name else self._recorder.actor.user
        if inviter:
            self._require_newcomer(user)
        new = NewToken.draw()
        self._recorder.record("user invite", user.name, token_id=new.id)
        self._tokens.add(new, user.name, "", hours * 3600, "invite", inviter=inviter)
        return new.token

    def _require_newcomer(self, user: User) -> None:
        """Whoever holds an invite becomes its user, and no role may lead to another's code."""
        in_use = user.account or any(each.kind != "invite" for each in self._tokens.all(user.name))
        if in_use or self._is_in_policy(user.name):
            raise ForbiddenError(
                "invite_needs_operator",
                f"{user.name} already has a sign-in or a grant, which this invite would hand to "
                "you. Run `readroom user invite` on the daemon's host.",
            )

    def _is_in_policy(self, name: str) -> bool:
        return name.lower() in read_policy(self._home.policy)[0].named_users()

    def withdraw_invites(self, name: str) -> None:
        for token in self._tokens.live(self._users.get(name).name):
            if token.kind == "invite":
                self.revoke_token(token.id)

    def revoke_token(self, token_id: str, owner: str | None = None) -> None:
        token = next((each for each in self._tokens.all(owner) if each.id == token_id), None)
        if token is None:
            raise NotFoundError(
                "token_not_found", "No token has that id. `readroom token list` shows the ids."
            )
        self._tokens.revoke(token_id)
        self._recorder.record_removal("token revoke", token.user, token_id=token_id)

    def _active_user(self, name: str) -> User:
        user = self._users.get(name)
        if user.disabled:
            raise ConflictError(
                "user_disabled",
                f"{user.name} is disabled. If the same person is back, run `readroom user enable`. "
                "For someone else the name is taken, until `readroom user remove` frees it.",
            )
        return user
