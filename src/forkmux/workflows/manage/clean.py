"""Removing the closed forks that hold nothing any more, as one operation."""

from collections.abc import Callable

from forkmux.core import App, journal
from forkmux.core.conversations import ConversationState, Snapshot
from forkmux.core.hosts import outages
from forkmux.model import ForkmuxError, NamedTuple, counted, few
from forkmux.system import copying
from forkmux.system.git import checkout
from forkmux.workflows.manage import remove, spent
from forkmux.workflows.manage.remove import Removal


class Spent(NamedTuple):
    state: ConversationState
    reason: str  # applied, merged or empty
    size: int  # bytes on disk


class Cleaning(NamedTuple):
    spent: list[Spent]
    removals: list[Removal]  # for the topmost of those, each with all below it


@outages.remembered()
def plan(app: App, *, everywhere: bool = False, teardown: bool = True) -> Cleaning:
    """In the caller's repository. Outside any, or with `everywhere`, in all of them.

    It tells why each other fork that has a worktree stays.
    """
    snapshot, cleaning = Snapshot(app), Cleaning([], [])
    here = None if everywhere else checkout.repository_of(app.call.cwd, app.environ)
    going: set[str] = set()
    # Each parent before its children. A successor is younger than the one that is below it.
    for fork in (one for root in snapshot.tree.roots() for one in snapshot.tree.subtree(root)):
        if not fork.worktree or fork.id in going:
            continue
        places = fork.worktree.origin, fork.worktree.path
        if here and not any(checkout.repository_of(top, app.environ) == here for top in places):
            continue
        try:
            with app.progress_if_slow(f"Looking at {fork.name}"):
                removal, found = _judged(app, snapshot, snapshot.of(fork))
        except _Kept as kept:
            app.notice(f"{fork.name} stays, as {kept}.")
            continue
        except ForkmuxError as error:  # one fork's trouble does not stop the rest
            app.notice(f"{fork.name} stays. {error.cause}")
            continue
        cleaning.removals.append(remove.with_teardowns(app, removal) if teardown else removal)
        cleaning.spent.extend(found)
        going |= {member.conversation.id for member in removal.to_delete}
    return cleaning


def plan_and_clean(
    app: App, agree: Callable[[Cleaning], None], *, dry_run: bool, everywhere: bool, teardown: bool
) -> Cleaning:
    """`agree` is called if there is anything to remove, and raises to keep it."""
    cleaning = plan(app, everywhere=everywhere, teardown=teardown and not dry_run)
    if cleaning.spent and not dry_run:
        agree(cleaning)
        clean(app, cleaning)
    return cleaning


def clean(app: App, cleaning: Cleaning) -> None:
    summary = f"the clean-up of {few([one.state.name for one in cleaning.spent], 3)}"
    with journal.begin(app, "clean", summary, undoable=True) as steps:
        snapshot = Snapshot(app)
        for removal in cleaning.removals:  # the user may have taken long to agree
            try:
                _judged(app, snapshot, snapshot.of(removal.top.conversation))
            except _Kept as kept:
                cause = f"{removal.top.name} has just changed, so nothing was removed: {kept}."
                raise ForkmuxError(cause, "Try again.") from None
        for removal in cleaning.removals:
            remove.carry_out(app, steps, removal)


class _Kept(Exception):
    """Its text is the reason."""


def _judged(app: App, snapshot: Snapshot, top: ConversationState) -> tuple[Removal, list[Spent]]:
    members = [snapshot.of(member) for member in snapshot.tree.subtree(top.conversation)]
    for state in members:
        if state.is_open:
            raise _Kept("it is open" if state is members[0] else f"its fork {state.name} is open")
    removal = remove.plan(app, top, snapshot, teardown=False)
    found = []
    for state, undelivered, _, losses, _, below in removal.deletions:
        whose = "" if state.name == top.name else f"its fork {state.name} stays, as "
        if below:
            raise _Kept(f"{whose}it has forks on its host: {few(below)}")
        if undelivered:
            raise _Kept(f"{whose}it has {counted(undelivered, 'message')} undelivered")
        if losses and (worktree := state.conversation.worktree):
            is_spent, reason = spent.judge(app, state.conversation, losses)
            if not is_spent:
                raise _Kept(whose + reason)
            found.append(Spent(state, reason, copying.size_on_disk(worktree.path)))
    for _, programs, conversations in removal.bystanders:
        if users := [*(program.name for program in programs), *conversations]:
            raise _Kept(f"its worktree is in use by {few(users)}")
    return removal, found
