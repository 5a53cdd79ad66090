"""What an edit of the policy means for this home's users."""

from readroom_daemon.access.policy_file import PolicyChange
from readroom_daemon.core.errors import ConflictError
from readroom_daemon.store.users import User
from readroom_policies.effects import (
    Effect,
    LabelledPrincipal,
    after_next_sign_in,
    effects,
    everyone,
    extra_access,
)
from readroom_policies.paths import PathRules
from readroom_policies.policy import Policy, Principal
from readroom_policies.schema import Grant


def in_repo(change: PolicyChange, repo: str, users: list[User]) -> list[Effect]:
    return effects(change.before, change.after, repo, _people(users))


def refuse_gains(found: list[Effect], remedy: str) -> None:
    if gains := [line for each in found for line in each.lines(losses=False)]:
        lines = "".join(f"\n  {line}" for line in gains)
        raise ConflictError(
            "access_would_widen",
            f"Nothing was changed, because it would let someone read more:{lines}\n{remedy}",
        )


def of_removing(
    name: str, user: User | None, change: PolicyChange, allow_gains: bool
) -> list[Effect]:
    """A provider's user can sign in again, no longer disabled and rid of their own excludes."""
    principal = user.principal if user else Principal(name)
    found = [
        Effect([name], repo, gains=(), loses=extra_access(access, None))
        for repo, access in change.before.readable(principal).items()
    ]
    if user and user.account:
        returning = after_next_sign_in(principal, change.before) or [principal]
        gains = {
            (
                repo,
                extra_access(access, None if user.disabled else change.before.access(each, repo)),
            )
            for each in returning
            for repo, access in change.after.readable(each).items()
        }
        who = [f"{name} (by signing in again)"]
        found += [Effect(who, repo, gained, loses=()) for repo, gained in sorted(gains) if gained]
    if not allow_gains:
        remedy = "Shut them out at the provider, then run `readroom user remove --allow-gains`."
        refuse_gains(found, remedy)
    return found


def grants_to_amend(
    policy: Policy, to: str, repo: str, users: list[User]
) -> dict[int, Grant] | None:
    """The grants that `to` has, by number. None if the whole repo would widen nobody's part."""
    if repo not in policy.repos:
        return None
    if ":" not in to:
        principal = next(user.principal for user in users if user.name == to)
        return policy.grants_for(principal, repo) or None
    held = policy.grants_to(to, repo)
    if any(grant.paths for grant in held.values()):
        return held
    # A group with no paths of its own has what its members have.
    people = (person.principal.renewed() for person in everyone(policy, _people(users)))
    theirs = [policy.grants_for(each, repo) for each in people if policy.may_be_in(each, to)]
    if not held and not any(map(_give_only_part, theirs)):
        return None
    return held | {number: grant for grants in theirs for number, grant in grants.items()}


def _give_only_part(grants: dict[int, Grant]) -> bool:
    paths = PathRules(tuple(pattern for grant in grants.values() for pattern in grant.paths))
    return bool(grants) and not paths.covers(PathRules.everything())


def _people(users: list[User]) -> list[LabelledPrincipal]:
    return [
        LabelledPrincipal(user.name + " (disabled)" * user.disabled, user.principal)
        for user in users
    ]
