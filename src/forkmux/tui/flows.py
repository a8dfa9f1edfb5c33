"""What more than one screen can do to a conversation."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from forkmux.core import App
from forkmux.core.call import Event, EventKind
from forkmux.core.conversations import resolve
from forkmux.model import counted, few
from forkmux.model.conversation import Conversation, Delivery
from forkmux.present import listing, removals
from forkmux.tui.program import Program
from forkmux.workflows.browse import actions
from forkmux.workflows.browse.actions import Unreached
from forkmux.workflows.manage import remove

T = TypeVar("T")


async def with_remarks(
    program: Program, doing: str, work: Callable[[App], T]
) -> tuple[T, list[str]]:
    """As `perform`, but its notices and warnings are returned, to be shown with a question."""
    remarks: list[str] = []

    def run(app: App) -> T:
        def emit(event: Event) -> None:
            if event.kind is EventKind.PROGRESS:
                app.call.emit(event)
            else:
                remarks.append(str(event))

        return work(app.serving(app.call._replace(emit=emit)))

    return await program.perform(doing, run), remarks


async def jump(program: Program, conversation: Conversation) -> None:
    key = conversation.id
    await visit(program, conversation.name, lambda app: actions.show_by_id(app, key))


async def visit(program: Program, name: str, show: Callable[[App], Unreached | None]) -> None:
    """Take the user to a pane. One who has no tmux client to switch attaches on this terminal."""
    unreached = await program.perform(f"Opening {name}", show)
    if unreached and program.origin.call.pane:
        await program.inform("It is open on another tmux server.", [unreached.attach_command()])
    elif unreached:
        program.run_suspended(lambda: actions.attach(program.origin, unreached))
    else:
        program.visited()


async def delete(program: Program, conversation: Conversation, undo_key: str) -> None:
    from forkmux.workflows.browse.work import looking, with_its_forks

    def make_plan(app: App) -> remove.Removal:
        with looking(app, with_its_forks(app, conversation)):
            return remove.plan(app, resolve(app, conversation.id))

    def carry_out(app: App) -> None:
        with looking(app, with_its_forks(app, conversation)):
            remove.remove(app, plan)

    plan = await program.perform("Looking", make_plan)
    if await program.confirm(removals.question(plan), removals.lines(plan)):
        await program.perform(f"Deleting {conversation.name}", carry_out)
        program.say(f"Deleted {conversation.name}. {undo_key} brings it back.")


async def undo(program: Program) -> None:
    """It asks, since the last operation may be days old and have moved files."""
    from forkmux.workflows.manage.undo import choose, undo

    entry = await program.perform("Looking", lambda app: choose(app, None, folder=None).entry)
    where = [f"It was in {listing.short_path(entry.folder)}."] if entry.folder else []
    if await program.confirm(f"Undo {entry.operation.summary}?", where):
        await program.perform("Undoing", lambda app: undo(app, entry))
        program.say(f"Undid {entry.operation.summary}.")


async def send(program: Program, recipients: Sequence[Conversation]) -> None:
    from forkmux.tui.forms import Field, Form

    names = few([conversation.name for conversation in recipients])
    form = Form(f"Send to {names}", "send", f"Sending to {names}", [Field("Message")])
    states = await form.fill(
        program, lambda values, app: actions.send_to_each(app, recipients, values["Message"])
    )
    if not states or Delivery.FAILED in states:
        return
    queued = len(states) - states.count(Delivery.ARRIVED)
    later = f" {counted(queued, 'message')} will arrive when that is safe." if queued else ""
    program.say(f"{'Queued for' if queued == len(states) else 'Sent to'} {names}.{later}")
