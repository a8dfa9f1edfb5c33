"""Deleting and undoing. Where the verb would ask, these need `yes` or a `confirm` that agrees."""

from collections.abc import Callable

from forkmux.api.serving import Caller, serving
from forkmux.core.conversations import resolve
from forkmux.model import Declined, NamedTuple, NeedsUser
from forkmux.present import operations, removals, shapes
from forkmux.workflows.manage import remove as removing, undo as undoing


class Question(NamedTuple):
    text: str
    lines: tuple[str, ...] = ()  # what would go, and what would be lost


Confirm = Callable[[Question], bool] | None


def remove(
    ref: str,
    *,
    purge: bool = False,
    yes: bool = False,
    confirm: Confirm = None,
    call: Caller = None,
) -> tuple[shapes.Conversation, ...]:
    """Delete a fork with all below it, or untrack a root and delete all its forks.

    Returns those that it has deleted. `undo` brings them back, unless `purge` is set.
    """
    with serving(call) as app:
        removal = removing.plan(app, resolve(app, ref), purge=purge)
        _agree(Question(removals.question(removal), tuple(removals.lines(removal))), yes, confirm)
        removing.remove(app, removal)
        deleted = map(shapes.conversation, removal.to_delete)
        return tuple(one._replace(status="closed", pane=None) for one in deleted)


def undo(
    ref: str | None = None, *, yes: bool = False, confirm: Confirm = None, call: Caller = None
) -> operations.Undone:
    """Reverse the last rm, apply or pick on `ref`, or else in the caller's repository.

    If that repository has none, the last one elsewhere is undone only by agreement.
    """

    def if_elsewhere(entry: undoing.Entry) -> None:
        _agree(Question(operations.elsewhere(entry, "Undo it?")), yes, confirm)

    with serving(call, recovers=False) as app:  # `resume` has to know what the recovery did
        if finished := undoing.resume(app, ref):
            return operations.undone(finished)
        entry = undoing.meant(app, ref, if_elsewhere)
        undoing.undo(app, entry)
        return operations.undone(entry.operation)


def _agree(question: Question, yes: bool, confirm: Confirm) -> None:
    if yes:
        return
    if confirm is None:
        hint = "Pass yes=True to go ahead, or a `confirm` function that asks."
        raise NeedsUser(question.text, hint, detail="\n".join(question.lines))
    if not confirm(question):
        raise Declined
