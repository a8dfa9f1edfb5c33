"""Listing conversations, and talking to them."""

from forkmux.api.serving import Caller, serving
from forkmux.core.conversations import Snapshot, resolve, resolve_work
from forkmux.present import messages, shapes
from forkmux.present.shapes import Conversation


def conversations(*, open_only: bool = False, call: Caller = None) -> tuple[Conversation, ...]:
    """Every conversation, with the live agents that were never forked."""
    from forkmux.workflows.attend.inbox import look

    with serving(call) as app:
        snapshot = look(app)
        states = snapshot.open_anywhere() if open_only else snapshot.all()
        return tuple(map(shapes.conversation, states))


def inbox(*, seen: str | None = None, call: Caller = None) -> tuple[Conversation, ...]:
    """Those that need the user, most urgent first. `seen` is a REF to mark as seen before that."""
    from forkmux.workflows.attend import inbox as workflow

    with serving(call) as app:
        if seen is not None:
            workflow.dismiss(app, seen)
        items = workflow.items(app)
        return tuple(shapes.conversation(state)._replace(attention=why) for state, why in items)


def send(ref: str, text: str, *, call: Caller = None) -> messages.Message:
    """Send a message, or queue it until that is safe. A closed conversation is revived."""
    from forkmux.core.runs import sending

    with serving(call) as app:
        state = resolve_work(app, ref)
        message = sending.send(app, state, text)
        sending.require_not_failed(state, message)
        if state.remote:  # with the report that came with the answer
            state = Snapshot(app).of(state.conversation)
        return messages.message(state, message)


def wait(*refs: str, timeout: float | None = None, call: Caller = None) -> tuple[Conversation, ...]:
    """Wait until each has finished the turn that was asked of it.

    One that has been continued is followed to its successor, which is returned in its place.
    Raises NeedsUser if one is at a dialog, and TimedOut after `timeout` seconds.
    """
    from forkmux.core.delivery import await_turn

    with serving(call) as app:
        snapshot = Snapshot(app)
        watches = [await_turn.Watch(app, resolve(app, ref, snapshot)) for ref in refs]
        await_turn.follow(watches, timeout)
        return tuple(shapes.conversation(watch.state) for watch in watches)


def read(ref: str | None = None, *, turns: int = 1, call: Caller = None) -> messages.Reading:
    """A conversation with its last answer, and its last `turns` prompts and answers."""
    from forkmux.workflows.attend.messages import last_turns

    with serving(call) as app:
        return messages.reading(*last_turns(app, ref, turns))
