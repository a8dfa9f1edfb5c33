"""Conversations that have taken the place of others, by a rewind or by `continue`."""

from forkmux.core import App
from forkmux.core.conversations import refs, transcripts
from forkmux.core.conversations.snapshot import Snapshot
from forkmux.core.conversations.state import ConversationState, closed
from forkmux.model.conversation import Conversation
from forkmux.model.turns import Turn


def in_place_of(app: App, conversation: Conversation) -> Conversation:
    """The one that has its place now, after any number of changes. That may be itself."""
    seen = {conversation.id}
    while (heir := app.conversations.replacement_of(conversation)) and heir.id not in seen:
        seen.add(heir.id)
        conversation = heir
    return conversation


def continued_in(app: App, conversation: Conversation) -> Conversation | None:
    """The one that has its work now, if it has been continued."""
    row = app.conversations.get(conversation.id)
    if row is None or row.replaced_by is None:
        return None
    first = app.conversations.get(row.replaced_by, deleted=True)
    if first is None or first.continues is None:  # as after a rewind
        return None
    heir = in_place_of(app, row)
    return None if heir.id == row.id else heir


def successor_of(app: App, state: ConversationState) -> Conversation | None:
    """As `continued_in`. One that the user has opened again by hand stands for itself."""
    heir = continued_in(app, state.conversation)
    is_resumed = heir and state.instance and state.instance.process.started > heir.created
    return None if is_resumed else heir


def follow(app: App, state: ConversationState) -> ConversationState:
    """Where its work is now."""
    if (heir := successor_of(app, state)) is None:
        return state
    app.notice(f"The work of {state.name} goes on in {heir.name}.")
    return Snapshot(app).of(heir)


def resolve_work(app: App, ref: str | None, *, eldest: bool = False) -> ConversationState:
    """As `resolve`, for a verb that is about the work and not about one history."""
    return follow(app, refs.resolve(app, ref, eldest=eldest))


def predecessors(app: App, conversation: Conversation) -> list[Conversation]:
    """Those whose work it goes on with, the latest first."""
    found = []
    while conversation.continues and (earlier := app.conversations.get(conversation.continues)):
        found.append(conversation := earlier)
    return found


def turns_of_work(app: App, conversation: Conversation, turns: list[Turn]) -> list[Turn]:
    """Its predecessors' own turns, oldest first, and then those of `turns` that are its own."""
    work = turns[transcripts.count_inherited(app, conversation, turns) :]
    for earlier in predecessors(app, conversation):
        work = _as_continued(app, earlier, conversation)[1] + work
        conversation = earlier
    return work


def whole_history(app: App, conversation: Conversation, turns: list[Turn]) -> list[Turn]:
    """Its turns, with its predecessors' originals in place of its copy, which may be cut down."""
    count = transcripts.count_inherited(app, conversation, turns)
    copied, history = turns[:count], turns[count:]
    for earlier in predecessors(app, conversation):
        inherited, own = _as_continued(app, earlier, conversation)
        if not (inherited or own):  # it cannot be read any more
            break
        conversation, copied, history = earlier, inherited, own + history
    return copied + history


def _as_continued(
    app: App, earlier: Conversation, later: Conversation
) -> tuple[list[Turn], list[Turn]]:
    """Its inherited turns and its own, less any from when the user has resumed it by hand."""
    turns = transcripts.turns_if_readable(app, closed(app, earlier))
    count = transcripts.count_inherited(app, earlier, turns)
    return turns[:count], [turn for turn in turns[count:] if not turn.began_since(later.created)]
