"""Deleting and undoing. Where the verb would ask, these need `yes` or a `confirm` that agrees."""

from forkmux.api.serving import Caller, Confirm, agree, serving
from forkmux.core.call import Question
from forkmux.core.checkpoints import forgetting
from forkmux.core.conversations import resolve
from forkmux.present import operations, removals, shapes
from forkmux.workflows.manage import remove as removing, undo as undoing


def remove(
    ref: str,
    *,
    purge: bool = False,
    teardown: bool = True,
    yes: bool = False,
    confirm: Confirm = None,
    call: Caller = None,
) -> tuple[shapes.Conversation, ...]:
    """Delete a fork with all below it, or untrack a root and delete all its forks.

    Returns those that it has deleted. `undo` brings them back, unless `purge` is set.
    """
    with serving(call) as app:
        state = resolve(app, ref)
        if purge and not state.tracked and forgetting.has_any(state.conversation):
            agree(Question(removals.checkpoints_question(state.name)), yes, confirm)
            forgetting.forget(app, [state.conversation])
            return ()
        removal = removing.plan(app, state, purge=purge, teardown=teardown)
        agree(Question(removals.question(removal), tuple(removals.lines(removal))), yes, confirm)
        removing.remove(app, removal)
        deleted = map(shapes.conversation, removal.to_delete)
        return tuple(one._replace(status="closed", pane=None) for one in deleted)


def undo(
    ref: str | None = None, *, yes: bool = False, confirm: Confirm = None, call: Caller = None
) -> operations.Undone:
    """Reverse the last rm, clean, apply, pick or rewind on `ref`, or else in this repository.

    If that repository has none, the last one elsewhere is undone only by agreement.
    """

    def if_elsewhere(entry: undoing.Entry) -> None:
        agree(Question(operations.elsewhere(entry, "Undo it?")), yes, confirm)

    with serving(call, recovers=False) as app:  # `resume` has to know what the recovery did
        if finished := undoing.resume(app, ref):
            return operations.undone(finished)
        entry = undoing.meant(app, ref, if_elsewhere)
        undoing.undo(app, entry)
        return operations.undone(entry.operation)
