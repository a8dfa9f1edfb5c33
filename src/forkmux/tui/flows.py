"""What more than one screen can do to a conversation."""

from collections.abc import Callable, Sequence

from forkmux.core.app import App
from forkmux.core.conversations.resolve import resolve
from forkmux.core.conversations.state import ConversationState
from forkmux.core.delivery import deliver
from forkmux.core.runs import focus, reviving, sending
from forkmux.model.conversation import Conversation, Delivery
from forkmux.model.errors import ForkmuxError
from forkmux.model.text import counted, few
from forkmux.present import removals
from forkmux.system import paths
from forkmux.system.tmux import Pane
from forkmux.tui.program import Program
from forkmux.workflows.manage import remove


def finder(conversation: Conversation) -> Callable[[App], ConversationState]:
    """A way for work in another thread to see the conversation as it is by then."""
    return lambda app: resolve(app, conversation.id)


async def jump(program: Program, name: str, find: Callable[[App], ConversationState]) -> None:
    def go(app: App) -> Pane | None:
        state = reviving.revive(app, find(app))
        return state.pane if focus.show(app, state) else None

    if out_of_reach := await program.perform(f"Opening {name}", go):
        await program.attach(out_of_reach)


async def visit(program: Program, doing: str, open_pane: Callable[[App], Pane]) -> None:
    """As `jump`, for a pane that holds no conversation yet."""

    def go(app: App) -> Pane | None:
        pane = open_pane(app)
        return None if app.call.pane and focus.go_to(app, pane) is None else pane

    if out_of_reach := await program.perform(doing, go):
        await program.attach(out_of_reach)


async def delete(program: Program, conversation: Conversation, undo_key: str) -> bool:
    find = finder(conversation)
    agreed = await program.perform("Looking", lambda app: remove.plan(app, find(app)))
    if not await program.confirm(removals.question(agreed), removals.lines(agreed)):
        return False
    await program.perform(f"Deleting {conversation.name}", lambda app: remove.remove(app, agreed))
    program.say(f"Deleted {conversation.name}. {undo_key} brings it back.")
    return True


async def undo(program: Program) -> None:
    """It asks, since the last operation may be days old and have moved files."""
    from forkmux.workflows.manage.undo import choose
    from forkmux.workflows.manage.undo import undo as undo_operation

    entry = await program.perform("Looking", lambda app: choose(app, None, folder=None).entry)
    where = [f"It was in {paths.short(entry.folder)}."] if entry.folder else []
    if await program.confirm(f"Undo {entry.operation.summary}?", where):
        await program.perform("Undoing", lambda app: undo_operation(app, entry))
        program.say(f"Undid {entry.operation.summary}.")


async def send(program: Program, recipients: Sequence[Conversation]) -> None:
    from forkmux.tui import forms

    names = few([conversation.name for conversation in recipients])

    def act(app: App, values: forms.Values) -> list[Delivery]:
        deliver.check_text(values["Message"])
        return [_deliver(app, conversation, values["Message"]) for conversation in recipients]

    paper = forms.Paper(f"Send to {names}", "send", [forms.Field("Message")])
    states = await forms.fill(program, paper, f"Sending to {names}", act)
    if not states or Delivery.FAILED in states:
        return
    queued = len(states) - states.count(Delivery.ARRIVED)
    later = f" {counted(queued, 'message')} will arrive when that is safe." if queued else ""
    program.say(f"{'Queued for' if queued == len(states) else 'Sent to'} {names}.{later}")


def _deliver(app: App, conversation: Conversation, text: str) -> Delivery:
    """A failure is reported and not raised, or trying again would send the others a second copy."""
    try:
        message = sending.send(app, finder(conversation)(app), text)
    except ForkmuxError as error:
        app.notice(f"{error.cause} {error.hint}")
        return Delivery.FAILED
    if message.state is Delivery.FAILED:
        retry = f"It is kept: `forkmux send {conversation.name} --retry`."
        app.warn(f"The message did not reach {conversation.name}. {message.problem} {retry}")
    return message.state
